// Keeps each event until the server has acknowledged it, and sends them in the background.
/** @import { StudyEvent } from "./types.js" */
import { call, Refusal } from "./api.js";
import * as storage from "./storage.js";

const BATCH_EVENTS = 500;
// A character can take three bytes, and the server takes 1 MB.
const BATCH_CHARACTERS = 300_000;

/** @param {StudyEvent} event One key each, so that two tabs never overwrite each other. */
const keyOf = ({ load, seq }) => `event/${load}/${seq}`;

export class Outbox {
  /** @type {StudyEvent[]} */
  #queue = storage
    .names("event/")
    .map(storage.read)
    .filter(Boolean)
    .sort((a, b) => a.load - b.load || a.seq - b.seq);
  /** @type {Promise<void> | null} */
  #sending = null;
  #listeners;

  /**
   * @param {object} listeners
   * @param {(owner: number) => void} listeners.onOwner Hears the newest page load with each acknowledgement.
   * @param {(event: StudyEvent, refusal: Refusal) => void} listeners.onRefused The server will never take this event.
   * @param {(error: unknown) => void} listeners.onFailure The server will take no event at all.
   */
  constructor(listeners) {
    this.#listeners = listeners;
    addEventListener("beforeunload", (leaving) => {
      if (this.#queue.length && !storage.isDurable()) leaving.preventDefault();
    });
  }

  /** @param {StudyEvent} event */
  add(event) {
    storage.write(keyOf(event), event);
    this.#queue.push(event);
    this.drain().catch(this.#listeners.onFailure);
  }

  /** Resolves once nothing is waiting. */
  async drain() {
    while (this.#queue.length) {
      this.#sending ??= this.#send(this.#nextBatch()).finally(() => (this.#sending = null));
      await this.#sending;
    }
  }

  #nextBatch() {
    const batch = [];
    let characters = 0;
    for (const event of this.#queue.slice(0, BATCH_EVENTS)) {
      characters += JSON.stringify(event).length;
      if (batch.length && characters > BATCH_CHARACTERS) break;
      batch.push(event);
    }
    return batch;
  }

  /** @param {StudyEvent[]} events The head of the queue. */
  async #send(events) {
    try {
      const { owner } = await call("events", { events });
      this.#release(events);
      this.#listeners.onOwner(owner);
    } catch (error) {
      if (!(error instanceof Refusal && [400, 413].includes(error.status))) throw error;
      if (events.length === 1) {
        this.#release(events);
        this.#listeners.onRefused(events[0], error);
      } else {
        // Halving finds the bad event and saves the good ones around it.
        const half = Math.ceil(events.length / 2);
        await this.#send(events.slice(0, half));
        await this.#send(events.slice(half));
      }
    }
  }

  /** @param {StudyEvent[]} events */
  #release(events) {
    this.#queue.splice(0, events.length);
    for (const event of events) storage.remove(keyOf(event));
  }
}
