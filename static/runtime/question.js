// One question with radio buttons or checkboxes, as questionnaires and quizzes ask it.
import { el } from "./dom.js";

let asked = 0;

export class Question {
  #inputs;

  /**
   * @param {string | Node} text
   * @param {string[]} options
   * @param {{multiple?: boolean}} [how]
   */
  constructor(text, options, { multiple = false } = {}) {
    // Named by order alone, so that the page says nothing about what an item is.
    const name = `question-${++asked}`;
    this.#inputs = options.map((_, value) => el("input", { type: multiple ? "checkbox" : "radio", name, value }));
    this.remark = el("p", { class: "remark", id: `${name}-remark` });
    const labels = options.map((option, at) => el("label", {}, this.#inputs[at], el("span", {}, option)));
    this.element = el(
      "fieldset",
      { class: "question", "aria-describedby": this.remark.id },
      el("legend", {}, text),
      this.remark,
      el("div", { class: "options" }, ...labels),
    );
    this.element.addEventListener("change", () => this.remark.replaceChildren());
  }

  /** @returns {number[]} The positions of the chosen options. */
  get chosen() {
    return this.#inputs.flatMap((input, at) => (input.checked ? [at] : []));
  }

  set chosen(positions) {
    this.#inputs.forEach((input, at) => (input.checked = positions.includes(at)));
  }

  /** @returns {number | null} The position of the one chosen option. */
  get option() {
    return this.chosen[0] ?? null;
  }

  /**
   * @param {Question[]} questions
   * @param {string} remark
   * @returns {boolean} Whether any was unanswered.
   */
  static pointOutUnanswered(questions, remark) {
    const unanswered = questions.filter((question) => question.option === null);
    return Question.pointOut(unanswered, () => remark);
  }

  /**
   * Marks these questions, of any kind, and takes the person to the first.
   * @template {{element: HTMLElement, remark: HTMLElement}} Marked
   * @param {Marked[]} questions
   * @param {(question: Marked) => string} remark
   * @returns {boolean} Whether there were any.
   */
  static pointOut(questions, remark) {
    for (const question of questions) question.remark.textContent = remark(question);
    if (!questions.length) return false;
    // Not a radio, which a second press of Space would choose.
    const { element } = questions[0];
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "center" });
    return true;
  }
}
