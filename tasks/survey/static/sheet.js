// How each item on a page was answered: when, how often it changed, and with what. It survives a reload.
/** @import { Device, Kit } from "../../../static/runtime/types.js" */
/** @import { Question } from "../../../static/runtime/question.js" */

/** @typedef {{option: number | null, ms: number | null, changes: number, device: Device | null}} Entry */

export class Sheet {
  /** @type {Entry[]} */
  #items;
  /** On the clock of events, moved back by the time spent before a reload. */
  #onset;
  /** Since the onset. */
  #lastFirstAnswerMs;

  /**
   * Make it straight after showing the page.
   * @param {Kit} kit
   * @param {number} trial
   * @param {Question[]} questions
   */
  constructor(kit, trial, questions) {
    const draft = kit.draft(trial) ?? {
      items: questions.map(() => ({ option: null, ms: null, changes: 0, device: null })),
      ms: 0,
      lastFirstAnswerMs: 0,
    };
    this.#items = draft.items;
    this.#lastFirstAnswerMs = draft.lastFirstAnswerMs;
    this.#onset = performance.now() - draft.ms;
    kit.painted().then((time) => (this.#onset = time - draft.ms));

    questions.forEach((question, at) => {
      const item = this.#items[at];
      question.option = item.option;
      // Arrow keys choose each option that they pass, so one visit by keyboard is one answer.
      let arrowing = false;
      question.element.addEventListener("focusout", ({ relatedTarget }) => {
        if (!question.element.contains(/** @type {Node | null} */ (relatedTarget))) arrowing = false;
      });
      question.element.addEventListener("change", (event) => {
        const device = kit.deviceOf(event);
        if (item.option === null) item.ms = this.#timeFirstAnswer(event);
        else if (!(arrowing && device === "keyboard")) item.changes++;
        arrowing = device === "keyboard";
        Object.assign(item, { option: question.option, device });
        kit.keepDraft(trial, { ...this.handIn(), lastFirstAnswerMs: this.#lastFirstAnswerMs });
      });
    });
  }

  /** @param {Event} event */
  #timeFirstAnswer(event) {
    const previous = this.#lastFirstAnswerMs;
    this.#lastFirstAnswerMs = Math.max(previous, Math.round(event.timeStamp - this.#onset));
    return this.#lastFirstAnswerMs - previous;
  }

  handIn() {
    return { ms: Math.round(performance.now() - this.#onset), items: this.#items };
  }
}
