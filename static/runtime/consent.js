// From the consent page, which the server drew, to a token.
import { call, Refusal } from "./api.js";
import { boot, words } from "./boot.js";
import { byId, el, fill, pressed } from "./dom.js";
import { halt, showWaiting } from "./page.js";
import { stopWith } from "./problems.js";
import * as storage from "./storage.js";

/** @param {"full" | "declined"} id */
const leave = (id) => halt(/** @type {HTMLTemplateElement} */ (byId(id)).content);

/** @returns {Promise<string | null>} `null` when this person is not taking part, and the page says why. */
export async function obtainToken() {
  const held = storage.read("token");
  if (held || !boot.open) return held;

  const [agree, decline] = [byId("agree"), byId("decline")];
  decline.removeAttribute("disabled");
  const admit = () => {
    const problem = deviceProblem();
    agree.toggleAttribute("disabled", Boolean(problem));
    byId("unsuitable")?.replaceChildren(problem ? el("p", { class: "note warn" }, problem) : "");
  };
  admit();
  addEventListener("resize", admit);
  if ((await pressed(agree, decline)) === decline) {
    leave("declined");
    return null;
  }
  showWaiting("loading");
  // Another tab may have entered while this one showed the consent page.
  return storage.read("token") ?? enter();
}

/** What the server cannot tell from the browser's description of itself. */
function deviceProblem() {
  const { allow, min_width } = boot.devices;
  // An iPad describes itself as a Mac.
  if (!allow.includes("tablet") && /Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1) {
    return fill(words.problems.wrong_device.body, { choices: allow.map((kind) => words.devices[kind]).join(words.devices.or) });
  }
  return innerWidth < min_width && words.consent.too_narrow;
}

async function enter() {
  try {
    const { token } = await call("enter", { ticket: boot.ticket });
    storage.write("token", token);
    return token;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.code === "full") leave("full");
    else if (error.status === 403) stopWith("expired");
    else throw error;
    return null;
  }
}
