// The last page: the code, the bonus, the debrief and the way back, all together.
/** @import { Ending } from "./types.js" */
import { words } from "./boot.js";
import { actions, button, card, el, fill, html } from "./dom.js";
import { announce, halt } from "./page.js";

/** @param {Ending} ending */
export function showEnding({ code, bonus, debrief, return_url }) {
  const receipt = [
    code && codeBox(code),
    bonus && el("p", { class: "bonus" }, fill(words.ending.bonus, { bonus })),
    return_url && actions(el("a", { class: "button", href: return_url }, words.way_back)),
  ];
  halt(
    card(
      { heading: words.ending.heading, look: "ending" },
      el("p", {}, words.ending.body),
      html(debrief),
      receipt.some(Boolean) && el("div", { class: "receipt" }, ...receipt),
    ),
  );
}

/** @param {string} code */
function codeBox(code) {
  const text = el("code", { id: "code", dir: "ltr", translate: "no" }, code);
  const copy = button(words.ending.copy_code, { secondary: true });
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code);
      copy.textContent = words.ending.copied;
      announce(words.ending.copied);
    } catch {
      // Without HTTPS there is no clipboard, so leave the code ready to be copied by hand.
      getSelection()?.selectAllChildren(text);
    }
  };
  return el("div", {}, el("p", { class: "eyebrow" }, words.ending.code), el("div", { class: "code" }, text, copy));
}
