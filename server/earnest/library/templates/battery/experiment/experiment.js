// An ordinary jsPsych experiment, to replace with your own. It needs no code for saving.
/* global initJsPsych, jsPsychAudioButtonResponse, jsPsychAudioKeyboardResponse, jsPsychHtmlButtonResponse,
   jsPsychHtmlKeyboardResponse, jsPsychPreload, matchMedia */

const jsPsych = initJsPsych();

const touch = matchMedia("(hover: none)").matches;
const directions = ["up", "down"];
const keys = ["arrowup", "arrowdown"];
const pictures = { up: "pictures/up.svg", down: "pictures/down.svg" };
const sounds = { up: "sounds/up.wav", down: "sounds/down.wav" };
const how = touch ? "Tap Up or Down." : "Press the up or down arrow key.";

const preload = { type: jsPsychPreload, images: Object.values(pictures), audio: Object.values(sounds) };

const instructions = {
  type: touch ? jsPsychHtmlButtonResponse : jsPsychHtmlKeyboardResponse,
  stimulus: `<h1>Up or down?</h1>
    <p>You will see an arrow and hear a short sound, so please turn your sound on.</p>
    <p>Say which way <strong>the arrow</strong> points, whatever the sound does. ${how}</p>
    ${touch ? "" : "<p>Press <kbd>space</kbd> to begin.</p>"}`,
  choices: touch ? ["Begin"] : [" "],
};

const trial = {
  type: touch ? jsPsychAudioButtonResponse : jsPsychAudioKeyboardResponse,
  stimulus: () => sounds[jsPsych.evaluateTimelineVariable("sound")],
  prompt() {
    const arrow = jsPsych.evaluateTimelineVariable("arrow");
    return `<img src="${pictures[arrow]}" alt="An arrow pointing ${arrow}"><p>${how}</p>`;
  },
  choices: touch ? ["Up", "Down"] : keys,
  post_trial_gap: 250,
  data: { phase: "test", arrow: jsPsych.timelineVariable("arrow"), sound: jsPsych.timelineVariable("sound") },
  on_finish(data) {
    data.answer = directions[touch ? data.response : keys.indexOf(data.response.toLowerCase())];
    data.correct = data.answer === data.arrow;
    data.congruent = data.sound === data.arrow;
  },
};

const pairs = jsPsych.randomization.factorial({ arrow: directions, sound: directions }, 2);

jsPsych.run([preload, instructions, { timeline: [trial], timeline_variables: pairs }]);
