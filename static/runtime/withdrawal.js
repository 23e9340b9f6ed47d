// Taking one's data back. Only a confirmed request does this; closing the tab never does.
import { call } from "./api.js";
import { contact, words } from "./boot.js";
import { actions, button, byId, el, fill, pressed } from "./dom.js";
import { showEnding } from "./ending.js";
import { stopFor } from "./problems.js";

/** @param {boolean} possible Not on a device that has only a platform ID to show for itself. */
export function offerWithdrawal(possible) {
  const link = byId("withdraw");
  link.hidden = false;
  link.onclick = () => confirm(possible).catch(stopFor);
}

/** @param {boolean} possible */
async function confirm(possible) {
  const { heading, body, elsewhere, stay, leave } = words.withdraw;
  const [keep, withdraw] = [button(stay), button(leave, { secondary: true })];
  const dialog = el(
    "dialog",
    { class: "card", "aria-labelledby": "withdraw-heading" },
    el("h2", { id: "withdraw-heading" }, heading),
    el("p", {}, fill(possible ? body : elsewhere, { contact })),
    actions(keep, possible && withdraw),
  );
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  if ((await pressed(keep, withdraw)) === withdraw) {
    for (const each of [keep, withdraw]) each.disabled = true;
    showEnding((await call("withdraw", {})).ending);
  }
  dialog.close();
}
