// Instructions and practice. Both use the practice world's pictures.
/** @import { InstructionPage, Kit } from "../../../static/runtime/types.js" */
/** @import { View } from "./timeline.js" */
import { drawFigure, drawOptions, drawScene, fileOf } from "./scene.js";
import { FINDS, Trip } from "./trip.js";

/** @param {Kit<View>} kit */
export function briefing(kit) {
  const pages = instructionPages(kit);
  const count = kit.view.practice.trials.length;
  const practices = [
    practice(kit, "aliens", count, (trip) => trip.ask().then(() => trip.reveal())),
    practice(kit, "rockets", count, (trip) => trip.fly().then(() => trip.land())),
    practice(kit, "trips", Math.ceil(count / 2), async (trip) => {
      if (await trip.fly()) await trip.ask();
      await trip.reveal();
    }),
  ];
  return [kit.instructions(pages), ...(count ? practices : []), kit.quiz(pages)];
}

/** @param {Kit<View>} kit */
export const timeAllowed = (kit) => ({ seconds: kit.view.deadline_ms / 1000 });

/** @param {Kit<View>} kit */
const aliensAtHome = (kit, { planets, aliens } = kit.view.practice) =>
  drawScene(kit, planets[0], ...drawOptions(kit, "aliens", aliens.slice(0, 2), "div"));

/** @param {Kit<View>} kit */
const launchPad = (kit) => drawScene(kit, null, ...drawOptions(kit, "rockets", kit.view.practice.rockets, "div"));

/**
 * @param {Kit<View>} kit
 * @param {"aliens" | "rockets" | "trips"} part
 * @param {number} trials
 * @param {(trip: Trip) => Promise<unknown>} play
 */
const practice = (kit, part, trials, play) =>
  kit.screen(async (show) => {
    const { view, words } = kit;
    const { eyebrow, action, [part]: { heading, body_md } } = words.practice;
    const start = kit.button(action);
    const scene = part === "aliens" ? aliensAtHome(kit) : launchPad(kit);
    show(kit.card({ heading, eyebrow }, kit.html(body_md, timeAllowed(kit)), scene, kit.actions(start)));
    await kit.pressed(start);

    for (const [at, trial] of view.practice.trials.slice(0, trials).entries()) {
      const status = kit.fill(words.practice_count, { trial: at + 1, trials });
      const trip = new Trip(kit, show, view.practice, trial, status, part === "trips" ? view.deadline_ms : undefined);
      await play(trip);
      kit.record("practice", { part, trial: at + 1, ...trip.answer });
    }
  });

/**
 * @param {Kit<View>} kit
 * @returns {InstructionPage[]}
 */
function instructionPages(kit) {
  const { bonus, el, html, view, words } = kit;
  const { trading, drifting, flying, timing } = words;
  const finds = () => el("div", { class: "specimens" }, ...FINDS.map((find) => drawFigure(kit, `${find}.svg`, words[find])).reverse());
  const planets = () =>
    el("div", { class: "specimens wide" }, ...view.practice.planets.map((look) => drawFigure(kit, fileOf("planets", look), words.planets[look])));
  return [
    { heading: trading.heading, content: () => [html(trading.body_md), finds()] },
    { heading: drifting.heading, content: () => [html(drifting.body_md), aliensAtHome(kit)] },
    { heading: flying.heading, content: () => [html(flying.body_md), planets()] },
    {
      heading: timing.heading,
      content: () => [html(timing.body_md, timeAllowed(kit)), bonus && html(timing.bonus_md, { bonus }), launchPad(kit)],
    },
  ];
}
