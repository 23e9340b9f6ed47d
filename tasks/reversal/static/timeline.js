/** @import { InstructionPage, Kit } from "../../../static/runtime/types.js" */

/** @typedef {{beaches: number[], rewards: number[][], feedback_ms: number, points: number}} View */

const BEACHES = ["starfish.svg", "shell.svg", "palm.svg"];
const KEYS = ["ArrowLeft", "ArrowUp", "ArrowRight"];
const ARROWS = ["←", "↑", "→"];
/** By reward. Each names a picture and a sentence. */
const CATCHES = ["rubbish", "fish"];

export const pictures = () => [...BEACHES, "shoal.svg", ...CATCHES.map((name) => `${name}.svg`)];

/** @param {Kit<View>} kit */
export function timeline(kit) {
  const { el, view, words } = kit;
  const pages = instructionPages(kit);
  let { points } = view;

  const trials = kit.trials(view.rewards.length, async (trial, show) => {
    const beaches = drawBeaches(kit, "button");
    const score = el("p", { class: "score" }, kit.fill(words.points, { points }));
    const outcome = el("p", { class: "outcome" });
    show(el("section", { class: "fishing" }, score, el("h1", {}, words.prompt), shore(kit, beaches), outcome));

    const response = await kit.respond(beaches.map((button, at) => ({ button, key: KEYS[at] })));
    kit.answer(trial, response);

    const reward = view.rewards[trial - 1][response.choice];
    const caught = CATCHES[reward];
    points += reward;
    beaches[response.choice].append(el("span", { class: `catch ${caught}` }, kit.picture(`${caught}.svg`)));
    beaches[response.choice].classList.add("chosen");
    score.textContent = kit.fill(words.points, { points });
    outcome.textContent = words[caught];
    kit.announce(words[caught]);
    await kit.hold(view.feedback_ms);
  });

  return [
    ...(kit.resumed ? [] : [kit.instructions(pages), kit.quiz(pages)]),
    kit.ready(kit.html(words.reminder_md), shore(kit, drawBeaches(kit, "div"))),
    ...trials,
  ];
}

/**
 * @param {Kit<View>} kit
 * @param {"button" | "div"} tag
 */
const drawBeaches = ({ el, picture, view, words }, tag) =>
  view.beaches.map((look, at) =>
    el(
      tag,
      { class: "beach" },
      picture(BEACHES[look]),
      el("span", { class: "name", dir: "auto" }, words.beaches[look]),
      el("kbd", { "aria-hidden": "true" }, ARROWS[at]),
    ),
  );

/**
 * The left key must mean the left beach in right-to-left languages too.
 * @param {Kit<View>} kit
 * @param {HTMLElement[]} beaches
 */
const shore = ({ el }, beaches) => el("div", { class: "shore", dir: "ltr" }, ...beaches);

/**
 * @param {Kit<View>} kit
 * @returns {InstructionPage[]}
 */
function instructionPages(kit) {
  const { bonus, el, html, words } = kit;
  const { choosing, catching, changing } = words;
  /** @param {string} name */
  const example = (name) => el("figure", {}, kit.picture(`${name}.svg`), el("figcaption", {}, words[name]));
  return [
    { heading: choosing.heading, content: () => [html(choosing.body_md), shore(kit, drawBeaches(kit, "div"))] },
    {
      heading: catching.heading,
      content: () => [html(catching.body_md), el("div", { class: "catches" }, example("fish"), example("rubbish"))],
    },
    {
      heading: changing.heading,
      content: () => [html(changing.body_md), bonus && html(changing.bonus_md, { bonus }), kit.picture("shoal.svg")],
    },
  ];
}
