// This person's corner of localStorage. Any call to it can throw, and the study must go on without it.
import { boot } from "./boot.js";

const prefix = `earnest/${boot.scope}/`;
let writable = true;

/** Whether everything written so far would survive a reload. */
export const isDurable = () => writable;

/**
 * @template T
 * @param {() => T} access
 */
function attempt(access) {
  try {
    return access();
  } catch {
    return null;
  }
}

/** @param {string} key */
const readKey = (key) => attempt(() => JSON.parse(localStorage.getItem(key) ?? "null"));

/** @param {string} name */
export const read = (name) => readKey(prefix + name);

/** What everyone who takes this study in this browser has in common. */
export const shared = {
  /** @param {string} name */
  read: (name) => readKey(`earnest/${boot.study_scope}/${name}`),
  /**
   * @param {string} name
   * @param {unknown} value
   */
  write: (name, value) => attempt(() => localStorage.setItem(`earnest/${boot.study_scope}/${name}`, JSON.stringify(value))),
};

/**
 * @param {string} name
 * @param {unknown} value
 */
export function write(name, value) {
  try {
    localStorage.setItem(prefix + name, JSON.stringify(value));
  } catch {
    writable = false;
  }
}

/** @param {string} name */
export const remove = (name) => attempt(() => localStorage.removeItem(prefix + name));

export const names = (start = "") =>
  (attempt(() => Object.keys(localStorage)) ?? [])
    .filter((key) => key.startsWith(prefix + start))
    .map((key) => key.slice(prefix.length));

/**
 * @param {string} name
 * @param {(value: any) => void} listener Called when another tab writes it.
 */
export function watch(name, listener) {
  addEventListener("storage", ({ key }) => {
    if (key === prefix + name) listener(read(name));
  });
}
