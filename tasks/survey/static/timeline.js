/** @import { Kit } from "../../../static/runtime/types.js" */
/** @import { Show } from "../../../static/runtime/screen.js" */
import { layOut } from "./layout.js";
import { Sheet } from "./sheet.js";

/**
 * @typedef {{at: number, options: number[], below: number | null, above: number | null}} Trigger
 *   Some answers to the question at a place on the page.
 * @typedef {object} Item
 * @property {string} text
 * @property {"rating" | "choice" | "multiple" | "number" | "slider"} kind
 * @property {string[]} options
 * @property {string} [part]
 * @property {{min: number, max: number, step: number}} [range]
 * @property {number[]} [exclusive]
 * @property {boolean} [prefer_not]
 * @property {Trigger} [after]
 * @typedef {{prompt: string, items: Item[], support: Trigger[]}} Page
 * @typedef {{required: boolean, support_text: string | null, pages: Page[]}} View
 */

/** @param {Kit<View>} kit */
export const timeline = (kit) =>
  kit.trials(kit.view.pages.length, async (trial, show) => {
    const sheet = await askPage(kit, trial, show);
    kit.answer(trial, sheet.handIn());
    if (kit.view.pages[trial - 1].support.some((trigger) => sheet.meets(trigger))) await offerSupport(kit, trial, show);
  });

/**
 * @param {Kit<View>} kit
 * @param {number} trial
 * @param {Show} show
 */
async function askPage(kit, trial, show) {
  const { el, words, Question } = kit;
  const { pages, required } = kit.view;
  const { prompt, items } = pages[trial - 1];
  const sheet = new Sheet(kit, trial, items);
  const { list, rows } = layOut(kit, items, sheet.fields.map(({ element }) => element));
  const next = kit.button(words.next);
  const skippedNote = el("p", { class: "note warn" }, words.skipped_note);
  const eyebrow = pages.length > 1 && kit.fill(words.page, { page: trial, pages: pages.length });

  let maySkip = false;
  const refresh = () => {
    if (rows.some((row, at) => row.hidden && sheet.isAsked(at))) kit.announce(words.follow_ups);
    rows.forEach((row, at) => (row.hidden = !sheet.isAsked(at)));
    skippedNote.hidden = !maySkip || !sheet.unanswered().length;
    next.textContent = skippedNote.hidden ? words.next : words.skip;
  };
  sheet.onchange = refresh;
  refresh();
  show(kit.card({ heading: words.heading, eyebrow, look: "survey" }, kit.html(prompt), list, skippedNote, kit.actions(next)));

  for (;;) {
    await kit.pressed(next);
    if (Question.pointOut(sheet.faulty(), (field) => field.fault?.() || "")) continue;
    if (maySkip || !Question.pointOut(sheet.unanswered(), () => (required ? words.missing : words.skipped))) return sheet;
    if (required) continue;
    maySkip = true;
    refresh();
    kit.announce(words.skipped_note);
  }
}

/**
 * @param {Kit<View>} kit
 * @param {number} page
 * @param {Show} show
 */
async function offerSupport(kit, page, show) {
  const { heading, body_md, next } = kit.words.support;
  const onwards = kit.button(next);
  const body = kit.html(kit.view.support_text ?? body_md, { contact: kit.contact });
  show(kit.card({ heading, look: "support" }, body, kit.actions(onwards)));
  // Recorded now, since the person may well leave from here.
  kit.record("screen", { screen: "support", page });
  await kit.pressed(onwards);
}
