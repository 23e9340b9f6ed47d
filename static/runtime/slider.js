// A rating on a line. It is a real range input, so keys and screen readers work as they do anywhere.
/** @import { Child, Device } from "./types.js" */
import { words } from "./boot.js";
import { el } from "./dom.js";
import { deviceOf } from "./input.js";

let made = 0;

/**
 * @typedef {object} SliderOptions
 * @property {Child[]} labels Spread along the line, the first and last at its ends.
 * @property {number} [min]
 * @property {number} [max]
 * @property {number} [step]
 * @property {number | null} [start] Counts as the answer until it is moved. Without it there is no handle and no answer.
 * @property {(value: number) => string} [describe] The value in words, for the eye and for screen readers.
 */

export class Slider {
  /** Drags, taps and runs of key presses that set the value. */
  moves = 0;
  /** @type {Device | null} What last moved it. */
  device = null;
  /** @type {(() => void) | null} Called after each drag, tap or key. Some taps fire no `change`. */
  onmove = null;
  #answered = false;
  #describe;
  #reading;

  /**
   * @param {string | Node} text
   * @param {SliderOptions} options
   */
  constructor(text, { labels, min = 0, max = 100, step = 1, start = null, describe = String }) {
    const id = `slider-${++made}`;
    this.#describe = describe;
    this.#reading = el("p", { class: "reading", dir: "auto", "aria-hidden": "true" });
    /** For the caller to say that an answer is missing. Moving the slider clears it. */
    this.remark = el("p", { class: "remark", id: `${id}-remark` });
    this.input = el("input", { type: "range", id, min, max, step, "aria-describedby": `${id}-remark ${id}-labels` });
    this.element = el(
      "div",
      { class: "question slider" },
      el("label", { for: id, dir: "auto" }, text),
      this.remark,
      this.input,
      el("div", { class: "labels", id: `${id}-labels` }, ...labels.map((label) => el("span", { dir: "auto" }, label))),
      this.#reading,
    );
    this.value = start;
    this.#listen();
  }

  /** @returns {number | null} */
  get value() {
    return this.#answered ? this.input.valueAsNumber : null;
  }

  set value(value) {
    this.#answered = value !== null;
    // An empty range input rests at its middle.
    this.input.value = String(value ?? "");
    this.#reading.textContent = value === null ? words.slider.unset : this.#describe(this.input.valueAsNumber);
    this.input.setAttribute("aria-valuetext", this.#reading.textContent ?? "");
    this.element.classList.toggle("unset", value === null);
  }

  #listen() {
    const { input } = this;
    let keying = false;
    let idlePress = false;
    let beforePress = this.value;

    /** @param {Event} event */
    const moved = (event) => {
      this.value = input.valueAsNumber;
      this.device = deviceOf(event);
      if (!keying || this.device !== "keyboard") this.moves++;
      keying = this.device === "keyboard";
      idlePress = false;
      this.remark.replaceChildren();
      this.onmove?.();
    };
    input.addEventListener("input", () => {
      idlePress = false;
      this.value = input.valueAsNumber;
    });
    input.addEventListener("change", moved);
    input.addEventListener("blur", () => (keying = false));

    input.addEventListener("pointerdown", ({ button }) => {
      idlePress = button === 0;
      beforePress = this.value;
    });
    // A finger that lands on the line and scrolls the page has answered nothing.
    input.addEventListener("pointercancel", () => (this.value = beforePress));
    // A browser reports nothing for a press on the spot where the value rests, and iOS for any tap off the handle.
    input.addEventListener("pointerup", (event) => {
      if (!idlePress || input.disabled) return;
      input.valueAsNumber = this.#valueAt(event.clientX);
      moved(event);
    });
  }

  /** @param {number} x */
  #valueAt(x) {
    const { left, width } = this.input.getBoundingClientRect();
    // The handle is one em wide.
    const { direction, fontSize } = getComputedStyle(this.input);
    const handle = parseFloat(fontSize);
    const share = (x - left - handle / 2) / (width - handle);
    const [min, max] = [Number(this.input.min), Number(this.input.max)];
    return min + (max - min) * (direction === "rtl" ? 1 - share : share);
  }
}
