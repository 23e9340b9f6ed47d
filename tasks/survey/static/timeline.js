/** @import { Kit } from "../../../static/runtime/types.js" */
/** @import { Show } from "../../../static/runtime/screen.js" */
import { Sheet } from "./sheet.js";

/**
 * @typedef {{text: string, options: string[]}} Item
 * @typedef {{required: boolean, pages: {prompt: string, items: Item[]}[]}} View
 */

const MOST_GRID_COLUMNS = 9;

/** @param {Kit<View>} kit */
export const timeline = (kit) => kit.trials(kit.view.pages.length, (trial, show) => askPage(kit, trial, show));

/**
 * @param {Kit<View>} kit
 * @param {number} trial
 * @param {Show} show
 */
async function askPage(kit, trial, show) {
  const { el, words, Question } = kit;
  const { pages, required } = kit.view;
  const { prompt, items } = pages[trial - 1];
  const questions = items.map(({ text, options }) => new Question(text, options));
  const next = kit.button(words.next);
  const skippedNote = el("p", { class: "note warn", hidden: true }, words.skipped_note);
  const eyebrow = pages.length > 1 && kit.fill(words.page, { page: trial, pages: pages.length });
  const list = layOut(kit, items, questions.map(({ element }) => element));

  show(kit.card({ heading: words.heading, eyebrow, look: "survey" }, kit.html(prompt), list, skippedNote, kit.actions(next)));
  const sheet = new Sheet(kit, trial, questions);

  await kit.pressed(next);
  if (required) {
    while (Question.pointOutUnanswered(questions, words.missing)) await kit.pressed(next);
  } else if (Question.pointOutUnanswered(questions, words.skipped)) {
    const offerToSkip = () => {
      skippedNote.hidden = questions.every(({ option }) => option !== null);
      next.textContent = skippedNote.hidden ? words.next : words.skip;
    };
    offerToSkip();
    kit.announce(words.skipped_note);
    list.addEventListener("change", offerToSkip);
    await kit.pressed(next);
  }
  kit.answer(trial, sheet.handIn());
}

/**
 * Items that share their options become a grid, which the style sheet shows when there is room.
 * @param {Kit<View>} kit
 * @param {Item[]} items
 * @param {HTMLElement[]} fieldsets
 */
function layOut({ el }, items, fieldsets) {
  const { options } = items[0];
  const shared = items.every((item) => JSON.stringify(item.options) === JSON.stringify(options));
  if (!shared || options.length > MOST_GRID_COLUMNS) return el("div", {}, ...fieldsets);

  // Each radio has its own label, so screen readers do not need the header.
  const header = el("div", { class: "scale", "aria-hidden": "true" }, ...options.map((option) => el("span", {}, option)));
  const grid = el("div", { class: "rating-grid" }, header, ...fieldsets);
  grid.style.setProperty("--options", String(options.length));
  return grid;
}
