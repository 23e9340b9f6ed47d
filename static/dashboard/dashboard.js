// htmx asks for the page's content again and again. This puts each answer in place, or says why there was none.
import { morph } from "./morph.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let askedAt = 0;

/** @param {number} status */
function troubleOf(status) {
  if (status === 200) return "";
  if (status === 401) return "signed-out";
  return [0, 502, 504].includes(status) ? "unreachable" : "failing";
}

main.addEventListener("htmx:beforeRequest", (event) => {
  const restMs = Number(main.querySelector("[data-rest-ms]")?.getAttribute("data-rest-ms"));
  if (document.hidden || performance.now() < askedAt + restMs) event.preventDefault();
  else askedAt = performance.now();
});

main.addEventListener("htmx:afterRequest", (event) => {
  const { status, responseText } = /** @type {CustomEvent<{xhr: XMLHttpRequest}>} */ (event).detail.xhr;
  const trouble = troubleOf(status);
  for (const note of document.querySelectorAll("[data-trouble]")) {
    note.toggleAttribute("hidden", note.getAttribute("data-trouble") !== trouble);
  }
  document.body.classList.toggle("stale", trouble !== "");
  if (!trouble) morph(main, new DOMParser().parseFromString(responseText, "text/html").body);
});
