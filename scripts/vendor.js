// Copies the pinned browser libraries into static/vendor/, each beside its licence.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

const libraries = {
  jspsych: "jspsych/dist/index.browser.min.js",
  htmx: "htmx.org/dist/htmx.min.js",
};
const read = (path) => readFileSync(path, "utf8");

rmSync("static/vendor", { recursive: true, force: true });
mkdirSync("static/vendor");
for (const [name, path] of Object.entries(libraries)) {
  // The source-map comments point at another host.
  writeFileSync(`static/vendor/${name}.js`, read(`node_modules/${path}`).replace(/^\/\/# sourceMappingURL=.*$/gm, ""));
}
writeFileSync("static/vendor/htmx.LICENSE.txt", read("node_modules/htmx.org/LICENSE"));
// jsPsych's packages ship no licence file; they are MIT, like this project.
writeFileSync(
  "static/vendor/jspsych.LICENSE.txt",
  read("LICENSE").replace(/^Copyright .*$/m, "Copyright (c) Joshua R. de Leeuw and the jsPsych contributors"),
);
