/** @import { InstructionPage, Kit, Step } from "../../../static/runtime/types.js" */
import { playRound } from "./round.js";
import { drawJars, drawTray, makeSlider } from "./table.js";

/** @typedef {{ratio: number, replaced: boolean, side_a: number, colours: string[], beads: number[]}} Round */
/** @typedef {{rounds: Round[], practice: Round | null, decided: number[], slider_start: string, draw_ms: number}} View */

/** @type {Round} What the instructions show. */
const EXAMPLE = { ratio: 80, replaced: true, side_a: 0, colours: ["blue", "orange"], beads: [1, 1, 0, ...Array(17).fill(1)] };

/** @param {Step<View>} step */
export const pictures = ({ words }) => ["jar", ...Object.keys(words.colours)].map((name) => `${name}.svg`);

/** @param {Kit<View>} kit */
export function timeline(kit) {
  const { view, words } = kit;
  const { practice, rounds } = view;
  const pages = instructionPages(kit);
  /** @type {(bead: number, data: object) => void} */
  const answer = (bead, data) => kit.record("practice", { bead, ...data });
  const rehearsal = practice ? [kit.screen((show) => playRound(kit, show, practice, words.practice, { rated: 0, answer }))] : [];

  kit.progress(view.decided.length / rounds.length);
  return [
    ...(kit.resumed ? [] : [kit.instructions(pages), ...rehearsal, kit.quiz(pages)]),
    kit.ready(kit.html(words.reminder_md)),
    ...rounds.flatMap((round, at) => (view.decided.includes(at + 1) ? [] : [realRound(kit, round, at + 1)])),
  ];
}

/**
 * @param {Kit<View>} kit
 * @param {Round} round
 * @param {number} number
 */
const realRound = (kit, round, number) =>
  kit.screen(async (show) => {
    const rounds = kit.view.rounds.length;
    const before = (number - 1) * round.beads.length;
    await playRound(kit, show, round, kit.fill(kit.words.round, { round: number, rounds }), {
      rated: Math.max(0, ...kit.answered.map((trial) => trial - before).filter((bead) => bead <= round.beads.length)),
      answer: (bead, data) => kit.answer(before + bead, data),
      draft: (bead) => kit.draft(before + bead),
      keepDraft: (bead, draft) => kit.keepDraft(before + bead, draft),
    });
    kit.progress(number / rounds);
  });

/**
 * @param {Kit<View>} kit
 * @returns {InstructionPage[]}
 */
function instructionPages(kit) {
  const { html, words } = kit;
  const { jars, drawing, deciding } = words;
  return [
    { heading: jars.heading, content: () => [html(jars.body_md), drawJars(kit, EXAMPLE)] },
    { heading: drawing.heading, content: () => [html(drawing.body_md), drawTray(kit, EXAMPLE, 4).element] },
    { heading: deciding.heading, content: () => [html(deciding.body_md), makeSlider(kit, EXAMPLE).element] },
  ];
}
