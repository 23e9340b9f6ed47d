// The last page: the code, the bonus, the debrief and the way back, all together.
/** @import { Ending } from "./types.js" */
import { call, Refusal } from "./api.js";
import { boot, contact, words } from "./boot.js";
import { actions, button, byId, card, el, fill, html, turnPage } from "./dom.js";
import { drain } from "./log.js";
import { announce, halt, showWaiting } from "./page.js";
import * as storage from "./storage.js";

/** @returns {Promise<Ending | null>} `null` when the server finds that the run is not over. */
export async function finish() {
  showWaiting("saving");
  await drain();
  try {
    return (await call("finish", {})).ending;
  } catch (error) {
    if (error instanceof Refusal && error.code === "incomplete") return null;
    throw error;
  }
}

/** From inside a step, which then never goes on. If the server disagrees, the page resumes from what it has stored. */
export async function leaveEarly() {
  const ending = await finish();
  if (ending) showEnding(ending);
  else location.reload();
  await new Promise(() => {});
}

/** @param {Ending} ending */
export function showEnding({ status, code, bonus, debrief, return_url, form, credit }) {
  if (storage.shared.read("unfinished")?.scope === boot.scope) storage.shared.write("unfinished", null);
  if (status === "replaced") return offerNewStart();
  const { heading, body } = words.ending[status] ?? words.ending;
  const receipt = [
    code && codeBox(code),
    code && !return_url && !credit && el("p", {}, fill(words.ending.keep_code, { contact })),
    bonus && el("p", { class: "bonus" }, fill(words.ending.bonus, { bonus })),
    credit && el("p", {}, fill(words.ending.credit, { contact })),
    return_url && actions(wayBack(return_url, form)),
  ];
  halt();
  // Not through halt, since a withdrawal replaces an ending that is already showing.
  turnPage(
    byId("main"),
    card(
      { heading, look: "ending" },
      el("p", {}, fill(body, { contact })),
      html(debrief),
      receipt.some(Boolean) && el("div", { class: "receipt" }, ...receipt),
    ),
  );
  if (status === "withdrawn" || boot.preview) byId("withdraw").hidden = true;
  if (boot.preview) storage.remove("token"); // so that the link can be tried again
}

/**
 * @param {string} url
 * @param {Ending["form"]} fields MTurk takes a post from inside its frame.
 */
function wayBack(url, fields) {
  if (!fields) return el("a", { class: "button", href: url }, words.way_back);
  const inputs = Object.entries(fields).map(([name, value]) => el("input", { type: "hidden", name, value }));
  return el("form", { method: "post", action: url }, ...inputs, el("button", { class: "button" }, words.ending.submit));
}

function offerNewStart() {
  const { heading, body, action } = words.ending.replaced;
  const again = button(action);
  again.onclick = () => {
    storage.names().forEach(storage.remove);
    location.reload();
  };
  halt(card({ heading, look: "notice" }, el("p", {}, body), actions(again)));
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
