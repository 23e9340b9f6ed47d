// Draws a box of dots. The same seed always gives the same picture.
import { GRID } from "./staircase.js";

const CELL_PX = 20;
const RADIUS_PX = 5;

/**
 * @param {number} count
 * @param {number} seed
 */
export function drawDots(count, seed) {
  const canvas = Object.assign(document.createElement("canvas"), { width: GRID * CELL_PX, height: GRID * CELL_PX });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "#fff";
  let left = count;
  for (let cell = 0; cell < GRID ** 2; cell++) {
    // Filling each cell with the chance (dots left / cells left) gives exactly `count`, evenly spread.
    if (uniform(seed, cell) * (GRID ** 2 - cell) >= left) continue;
    left--;
    pen.beginPath();
    pen.arc(((cell % GRID) + 0.5) * CELL_PX, (Math.floor(cell / GRID) + 0.5) * CELL_PX, RADIUS_PX, 0, 2 * Math.PI);
    pen.fill();
  }
  return canvas;
}

/**
 * A number from 0 to under 1, by MurmurHash3's mixing step.
 * @param {number} seed
 * @param {number} index
 */
function uniform(seed, index) {
  let bits = Math.imul(seed, GRID ** 2) + index;
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}
