// The jsPsych plugin behind the kit's trials: it runs an async function that draws its own screens.
/** @import { Child, TimelineNode } from "./types.js" */
import { byId, turnPage } from "./dom.js";

/** @typedef {(...content: Child[]) => void} Show */

class ScreenPlugin {
  static info = { name: "screen", version: "1.0.0", parameters: {}, data: {} };

  /**
   * @param {HTMLElement} display
   * @param {{play: (show: Show) => Promise<unknown>}} trial
   */
  async trial(display, { play }) {
    // jsPsych makes its container a tab stop, which a keyboard user has no use for.
    byId("stage")?.setAttribute("tabindex", "-1");
    await play((...content) => turnPage(display, ...content));
  }
}

/**
 * @param {(show: Show) => Promise<unknown>} play
 * @returns {TimelineNode}
 */
export const screen = (play) => ({ type: ScreenPlugin, play, record_data: false });
