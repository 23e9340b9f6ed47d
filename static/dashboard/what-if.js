// The line follows the slider at once. The server, which alone knows how rules work, says what it would do.
import { refresh, settle } from "./refresh.js";

const form = /** @type {HTMLFormElement} */ (document.getElementById("trial"));
const slider = /** @type {HTMLInputElement | null} */ (document.getElementById("slider"));
const threshold = /** @type {HTMLInputElement} */ (form.elements.namedItem("threshold"));
const side = /** @type {HTMLSelectElement} */ (form.elements.namedItem("side"));
const apply = /** @type {HTMLButtonElement | null} */ (document.querySelector(".applying button"));
let asking = false;

// Between bars of whole numbers, the line lies half a step beyond the threshold.
const offset = () => (slider?.hasAttribute("data-whole") ? (side.value === "above" ? 0.5 : -0.5) : 0);
const query = () => new URLSearchParams(/** @type {any} */ (new FormData(form))).toString();

function placeLine() {
  if (!slider) return;
  const share = (slider.valueAsNumber - Number(slider.min)) / (Number(slider.max) - Number(slider.min));
  document.getElementById("line")?.setAttribute("x", `${100 * share}%`);
  slider.setAttribute("aria-valuetext", `${side.value} ${threshold.value}`);
}

/** One request at a time, and always one for where the controls came to rest. Only what is shown can be applied. */
async function update() {
  if (apply) apply.disabled = true;
  if (asking) return;
  asking = true;
  let asked = "";
  let shown = false;
  while (form.checkValidity() && asked !== query()) {
    asked = query();
    shown = await refresh(`?${asked}&part`, ["histogram", "consequences", "proposal"]);
    document.getElementById("trouble")?.toggleAttribute("hidden", shown);
    if (asked !== query()) placeLine();
  }
  asking = false;
  if (apply) apply.disabled = !(shown && asked === query());
}

form.addEventListener("input", ({ target }) => {
  if (slider && target === slider) threshold.value = String(slider.valueAsNumber - offset());
  else if (slider && form.checkValidity()) slider.value = String(threshold.valueAsNumber + offset());
  placeLine();
  update();
});
form.addEventListener("submit", (event) => event.preventDefault());

settle(update);
