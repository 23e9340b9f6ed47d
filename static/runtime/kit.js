// Everything that a task's timeline.js gets. docs/runtime.md describes it.
/** @import { Child, InstructionPage, Step } from "./types.js" */
/** @import { Show } from "./screen.js" */
import { addBehaviour } from "./behaviour.js";
import { contact } from "./boot.js";
import { getReady, passQuiz, readInstructions, takeBreak } from "./briefing.js";
import { actions, button, card, el, fill, html, pressed } from "./dom.js";
import { hold, painted } from "./frames.js";
import { deviceOf } from "./input.js";
import { currentLoad, record, recordError } from "./log.js";
import { announce } from "./page.js";
import { Question } from "./question.js";
import { respond } from "./respond.js";
import { screen } from "./screen.js";
import { Slider } from "./slider.js";
import * as storage from "./storage.js";

const shared = { actions, announce, button, card, deviceOf, el, fill, hold, html, painted, pressed, Question, respond, screen, Slider };

/**
 * @template View
 * @param {Step<View>} step
 * @param {Map<string, HTMLImageElement>} pictures
 * @param {(share: number) => void} progress
 */
export function makeKit(step, pictures, progress) {
  const resumed = step.quiz.passed || step.answered.length > 0;
  /** @param {number} trial */
  const draftName = (trial) => `draft/${step.name}/${trial}`;

  return {
    ...shared,
    condition: step.condition,
    contact,
    files: step.files,
    version: step.version,
    view: step.view,
    words: step.words,
    bonus: step.bonus,
    answered: step.answered,
    resumed,
    progress,

    /** @param {InstructionPage[]} pages */
    instructions: (pages) => screen((show) => readInstructions(show, pages)),
    /** @param {InstructionPage[]} pages */
    quiz: (pages) => screen((show) => passQuiz(show, step.words.quiz, pages, step.quiz.limit - step.quiz.tries)),
    /** @type {(show: Show, ...content: Child[]) => Promise<void>} */
    rest: takeBreak,
    /** @param {Child[]} reminder */
    ready: (...reminder) => screen((show) => getReady(show, resumed, reminder)),

    /**
     * @param {number} count
     * @param {(trial: number, show: Show) => Promise<unknown>} play
     */
    trials(count, play) {
      progress(step.answered.length / count);
      return Array.from({ length: count }, (_, at) => at + 1)
        .filter((trial) => !step.answered.includes(trial))
        .map((trial) => screen((show) => play(trial, show).then(() => progress(trial / count))));
    },

    /**
     * @param {number} trial
     * @param {object} data
     */
    answer(trial, data) {
      record("trial", data, trial);
      storage.remove(draftName(trial));
    },

    /** @type {(kind: "practice" | "screen", data: object) => void} */
    record,
    recordError,
    addBehaviour,
    load: currentLoad,

    /** @param {number} trial */
    draft: (trial) => storage.read(draftName(trial)),
    /**
     * @param {number} trial
     * @param {unknown} draft
     */
    keepDraft: (trial, draft) => storage.write(draftName(trial), draft),

    /** @param {string} name */
    picture(name, alt = "") {
      const image = pictures.get(name);
      if (!image) throw new Error(`${name} is not among the pictures that the ${step.task} task lists`);
      return Object.assign(/** @type {HTMLImageElement} */ (image.cloneNode()), { alt, decoding: "sync" });
    },
  };
}
