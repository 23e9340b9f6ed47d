// Loads all that the steps need before the first begins, so that no trial waits for the network.
/** @import { Step, TaskModule } from "./types.js" */
import { el } from "./dom.js";

/** @typedef {{module: TaskModule, pictures: Map<string, HTMLImageElement>}} Assets */

/**
 * @param {Step[]} steps
 * @returns {Promise<Map<Step, Assets>>}
 */
export async function loadAssets(steps) {
  const styles = new Set(steps.map((step) => `${step.assets}style.css`));
  const [loaded] = await Promise.all([
    Promise.all(steps.map(async (step) => /** @type {const} */ ([step, await loadStep(step)]))),
    attach("script", { src: new URL("../vendor/jspsych.js", import.meta.url).href }),
    ...[...styles].map((href) => attach("link", { rel: "stylesheet", href })),
  ]);
  return new Map(loaded);
}

/** @param {Step} step */
async function loadStep(step) {
  /** @type {TaskModule} */
  const module = await import(`${step.assets}timeline.js`);
  const names = module.pictures?.(step) ?? [];
  const images = await Promise.all(names.map((name) => loadPicture(new URL(name, new URL(step.assets, location.href)))));
  return { module, pictures: new Map(names.map((name, at) => [name, images[at]])) };
}

/**
 * Held in memory, since a cache may drop a picture half way through a task.
 * @param {URL} url
 */
async function loadPicture(url) {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error(`Could not load ${url}`);
  const image = el("img", { src: URL.createObjectURL(await response.blob()), draggable: "false" });
  await image.decode();
  return image;
}

/**
 * @param {"script" | "link"} tag
 * @param {Record<string, string>} attributes
 */
const attach = (tag, attributes) =>
  new Promise((resolve, reject) => {
    const element = el(tag, attributes);
    element.onload = resolve;
    element.onerror = () => reject(new Error(`Could not load ${attributes.src ?? attributes.href}`));
    document.head.append(element);
  });
