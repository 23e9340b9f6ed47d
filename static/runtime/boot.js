// What the server wrote into the page.
/** @import { Boot } from "./types.js" */
import { byId } from "./dom.js";

/** @type {Boot} */
export const boot = JSON.parse(byId("boot").textContent);
export const { words } = boot;
/** @type {string} */
export const contact = boot.contact ?? words.default_contact;
