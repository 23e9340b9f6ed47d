// The twin of staircase.py, since the next trial cannot wait for the server. A test holds the two equal.

/** @typedef {{level: number, run: number}} Staircase */

export const GRID = 25;
export const BASE_DOTS = Math.floor(GRID ** 2 / 2);
const FLOOR = 1;

/**
 * @param {Staircase} staircase
 * @param {number} trial
 * @param {boolean} correct
 * @returns {Staircase}
 */
export function after({ level, run }, trial, correct) {
  if (correct && !run) return { level, run: 1 };
  const coming = trial + 1;
  const step = coming <= 6 ? 0.4 : coming <= 11 ? 0.2 : 0.1;
  return { level: Math.max(FLOOR, Math.round((level + (correct ? -step : step)) * 100) / 100), run: 0 };
}

/** @param {number} level */
export const extraDots = (level) => Math.min(Math.round(Math.exp(level)), GRID ** 2 - BASE_DOTS);
