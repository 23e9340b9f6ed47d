/** @import { Device, Kit } from "../../../static/runtime/types.js" */
/** @import { Show } from "../../../static/runtime/screen.js" */
import { lengthOf, Typing } from "./typing.js";

/** @typedef {{prompts: string[], max_characters: number, required: boolean}} View */

/** @param {Kit<View>} kit */
export const timeline = (kit) => kit.trials(kit.view.prompts.length, (trial, show) => ask(kit, trial, show));

/**
 * @param {Kit<View>} kit
 * @param {number} trial
 * @param {Show} show
 */
async function ask(kit, trial, show) {
  const { el, fill, words } = kit;
  const { prompts, max_characters: limit, required } = kit.view;
  // No `maxlength`: it would cut off pasted or dictated text without a word.
  const box = el("textarea", { id: "writing", dir: "auto", autocomplete: "off", "aria-describedby": "writing-length" });
  const length = el("p", { id: "writing-length", class: "muted length" });
  const remark = el("p", { class: "note warn", role: "alert" });
  const next = kit.button(words.next);
  const eyebrow = prompts.length > 1 && fill(words.page, { page: trial, pages: prompts.length });
  const prompt = el("label", { for: "writing" }, prompts[trial - 1]);
  const privacy = el("p", { class: "muted" }, words.privacy);
  show(kit.card({ heading: words.heading, eyebrow, look: "writing" }, prompt, privacy, box, length, remark, kit.actions(next)));

  const typing = new Typing(kit, trial, box);
  let maySkip = false;
  const fits = () => {
    const count = lengthOf(box.value);
    length.textContent = fill(words.length, { count, limit });
    remark.textContent = count > limit ? fill(words.too_long, { over: count - limit }) : "";
    box.setAttribute("aria-invalid", String(count > limit));
    return count <= limit;
  };
  fits();
  box.addEventListener("input", () => {
    maySkip = false;
    next.textContent = words.next;
    fits();
  });
  /** @type {Device} */
  let device = "other";
  next.addEventListener("click", (event) => (device = kit.deviceOf(event)));

  for (;;) {
    await kit.pressed(next);
    if (!fits()) box.focus();
    else if (maySkip || box.value.trim()) return kit.answer(trial, { ...typing.handIn(), device });
    else {
      maySkip = !required;
      remark.textContent = required ? words.missing : words.skipped;
      next.textContent = required ? words.next : words.skip;
    }
  }
}
