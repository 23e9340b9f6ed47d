// Drawing the launch pad, the planets and what stands on them.
/** @import { Child, Kit } from "../../../static/runtime/types.js" */

/** @typedef {"rockets" | "planets" | "aliens"} Kind */

const ARROWS = ["←", "→"];

/**
 * @param {Kind} kind
 * @param {string} look
 */
export const fileOf = (kind, look) => `${kind}/${look}.svg`;

/**
 * @param {Kit} kit
 * @param {"rockets" | "aliens"} kind
 * @param {string[]} looks Left, then right.
 * @param {"button" | "div"} tag
 */
export const drawOptions = ({ el, picture, words }, kind, looks, tag) =>
  looks.map((look, side) =>
    el(
      tag,
      { class: `traveller ${kind}` },
      picture(fileOf(kind, look)),
      el("span", { class: "name", dir: "auto" }, words[kind][look]),
      el("kbd", { "aria-hidden": "true" }, ARROWS[side]),
    ),
  );

/**
 * The left key must mean the left option in right-to-left languages too.
 * @param {Kit} kit
 * @param {string | null} planet `null` is the launch pad.
 * @param {Child[]} options
 */
export const drawScene = ({ el, picture, words }, planet, ...options) =>
  el(
    "div",
    { class: "scene", dir: "ltr" },
    picture(planet ? fileOf("planets", planet) : "pad.svg"),
    planet && el("p", { class: "place", dir: "auto" }, words.planets[planet]),
    ...options,
  );

/**
 * @param {Kit} kit
 * @param {string} file
 * @param {string} caption
 */
export const drawFigure = ({ el, picture }, file, caption) => el("figure", {}, picture(file), el("figcaption", {}, caption));
