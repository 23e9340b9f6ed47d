// Where each question goes on the page. It depends on the questions' looks alone, so a check sits like any other.
/** @import { Kit } from "../../../static/runtime/types.js" */
/** @import { Item } from "./timeline.js" */
import { optionsShown } from "./fields.js";

const MOST_GRID_COLUMNS = 9;
const MOST_IN_A_ROW = 7;

/**
 * Neighbouring ratings that share their options become a grid, which the style sheet shows when there is room.
 * @param {Kit} kit
 * @param {Item[]} items
 * @param {HTMLElement[]} questions
 * @returns {{list: HTMLElement, rows: HTMLElement[]}} `rows` has what to hide for each question.
 */
export function layOut(kit, items, questions) {
  const { el } = kit;
  const scales = items.map((item) => {
    const options = optionsShown(kit, item);
    const plain = item.kind === "rating" && !item.part && !item.after && options.length <= MOST_GRID_COLUMNS;
    return plain && JSON.stringify(options);
  });
  const list = el("div");
  let grid = list;

  const rows = items.map((item, at) => {
    const continues = scales[at] && scales[at] === scales[at - 1];
    if (continues || (scales[at] && scales[at] === scales[at + 1])) {
      if (!continues) grid = list.appendChild(emptyGrid(kit, optionsShown(kit, item)));
      return grid.appendChild(questions[at]);
    }
    const heads = item.part && item.text !== items[at - 1]?.text;
    const inRow = item.kind === "rating" && optionsShown(kit, item).length <= MOST_IN_A_ROW;
    const looks = ["item", item.part && "part", item.after && !heads && "follow-up", inRow && "in-row"];
    const stem = heads && el("p", { class: "stem", "aria-hidden": "true" }, item.text);
    return list.appendChild(el("div", { class: looks.filter(Boolean).join(" ") }, stem, questions[at]));
  });
  return { list, rows };
}

/**
 * @param {Kit} kit
 * @param {string[]} options
 */
function emptyGrid({ el }, options) {
  // Each radio has its own label, so screen readers do not need the header.
  const header = el("div", { class: "scale", "aria-hidden": "true" }, ...options.map((option) => el("span", {}, option)));
  const grid = el("div", { class: "rating-grid" }, header);
  grid.style.setProperty("--options", String(options.length));
  return grid;
}
