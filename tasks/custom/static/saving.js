// Hooks into each jsPsych that the study's script makes, and reports its trials, its end and its errors.

// The server takes 1 MB, and a character can take three bytes.
const MOST_CHARACTERS = 250_000;

/** @param {(report: object) => void} post */
export function saving(post) {
  /** @type {any[]} */
  const instances = [];
  /** @type {Map<object, {row: number, json: string}>} */
  const sent = new Map();
  let begun = false;
  let running = 0;
  let ending = "finished";
  let farewell = "";

  /** @type {(error: unknown, harm: "none" | "unknown" | "stopped") => void} */
  const report = (error, harm) => {
    const place = error instanceof Error && error.stack?.match(/([^/\s]+\.js):(\d+)/);
    post({ type: "error", harm, message: place ? `${error} (${place[1]}, line ${place[2]})` : String(error) });
  };

  /**
   * @param {any} jsPsych
   * @param {object} data A row that is new, or that the script may have changed since it was sent.
   */
  function save(jsPsych, data) {
    const { values, dropped } = flatten(data);
    const json = JSON.stringify(values);
    const { row = sent.size, json: before } = sent.get(data) ?? {};
    if (json === before) return;
    sent.set(data, { row, json });
    post({ type: "trial", row, values, progress: jsPsych.getProgress().percent_complete / 100 });
    for (const name of dropped) report(`The value of ${name} was too large to store, or refers to itself`, "none");
  }

  /** `addProperties` and `addDataToLastTrial` change rows without a word, and an error skips the usual hook. */
  function saveAll() {
    for (const jsPsych of instances) for (const data of jsPsych.data.get().values()) save(jsPsych, data);
  }

  function end() {
    if (running) return;
    saveAll();
    const message = new DOMParser().parseFromString(farewell, "text/html").body.textContent?.trim();
    post({ type: "end", ending, message });
  }

  return {
    /** @param {string} message For the researcher only. */
    note: (message) => report(message, "none"),

    /** @param {unknown} error Uncaught. Once the timeline has begun, it may well survive one. */
    fault(error) {
      saveAll();
      report(error, begun ? "unknown" : "stopped");
    },

    /**
     * @param {(options: object) => any} init
     * @param {any} [options] The script's own.
     */
    watch(init, options = {}) {
      const { display_element: display } = options;
      const jsPsych = init({
        ...options,
        // The page that held this element is not here.
        display_element: (typeof display === "string" ? document.getElementById(display) : display) ?? undefined,
        /** @param {object} data */
        on_data_update(data) {
          options.on_data_update?.(data);
          save(jsPsych, data);
        },
        /** @param {unknown} data */
        on_finish(data) {
          running--;
          // This is where a script sends its data or its participant elsewhere. Failing at that must not undo the run.
          (async () => options.on_finish?.(data))().catch((error) => report(error, "none"));
          addEventListener("pagehide", end);
          setTimeout(end); // unless the script goes straight on to another timeline
        },
      });
      const { abortExperiment, run } = jsPsych;
      instances.push(jsPsych);
      jsPsych.abortExperiment = (message = "", data = {}) => {
        [ending, farewell] = ["aborted", message ?? ""];
        abortExperiment(message, data);
      };
      /** @param {unknown} timeline */
      jsPsych.run = (timeline) => {
        begun = true;
        running++;
        return run(timeline).catch((/** @type {unknown} */ error) => {
          saveAll();
          report(error, "stopped");
        });
      };
      return jsPsych;
    },
  };
}

/** @param {object} data Nested values become JSON text. */
function flatten(data) {
  /** @type {string[]} */
  const dropped = [];
  const cells = Object.entries(data).map(([name, value]) => {
    try {
      const json = JSON.stringify(value) ?? "null";
      return { name, size: json.length, value: /^[[{]/.test(json) ? json : JSON.parse(json) };
    } catch {
      dropped.push(name);
      return { name, size: 0, value: null };
    }
  });
  let room = MOST_CHARACTERS;
  for (const cell of [...cells].sort((a, b) => a.size - b.size)) {
    room -= cell.size;
    if (room >= 0) continue;
    dropped.push(cell.name);
    cell.value = null;
  }
  return { values: Object.fromEntries(cells.map(({ name, value }) => [name, value])), dropped };
}
