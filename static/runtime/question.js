// One question with radio buttons, as questionnaires and quizzes ask it.
import { el } from "./dom.js";

let asked = 0;

export class Question {
  #radios;
  #remark;

  /**
   * @param {string} text
   * @param {string[]} options
   */
  constructor(text, options) {
    // Named by order alone, so that the page says nothing about what an item is.
    const name = `question-${++asked}`;
    this.#radios = options.map((_, value) => el("input", { type: "radio", name, value }));
    this.#remark = el("p", { class: "remark", id: `${name}-remark` });
    const labels = options.map((option, at) => el("label", {}, this.#radios[at], el("span", {}, option)));
    this.element = el(
      "fieldset",
      { class: "question", "aria-describedby": this.#remark.id },
      el("legend", {}, text),
      this.#remark,
      el("div", { class: "options" }, ...labels),
    );
    this.element.addEventListener("change", () => this.#remark.replaceChildren());
  }

  /** @returns {number | null} The position of the chosen option. */
  get option() {
    const position = this.#radios.findIndex((radio) => radio.checked);
    return position < 0 ? null : position;
  }

  set option(position) {
    this.#radios.forEach((radio, at) => (radio.checked = at === position));
  }

  /**
   * Marks the unanswered questions and takes the person to the first.
   * @param {Question[]} questions
   * @param {string} remark
   * @returns {boolean} Whether there were any.
   */
  static pointOutUnanswered(questions, remark) {
    const unanswered = questions.filter((question) => question.option === null);
    for (const question of unanswered) question.#remark.textContent = remark;
    if (!unanswered.length) return false;
    // Not a radio, which a second press of Space would choose.
    const { element } = unanswered[0];
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "center" });
    return true;
  }
}
