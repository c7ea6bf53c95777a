// The worker's page. Every call is safe to repeat, so a lost connection just means trying again.

import { $, Refusal, answerBody, attempt, notify, onSubmit, pause, post, randomHex, request, say } from "./common.js";
import { recall, remember } from "./memory.js";
import { leaveTask, presentTask, showFeedback, showTask } from "./task.js";

const TIMEOUT_MS = 15000;
const RETRY_MS = 1000;
// How soon to ask again, and what to say meanwhile.
const IDLE = {
  wait: [700, "One moment…", "The next question will appear by itself."],
  paused: [3000, "The project is paused", "Keep this page open, and it will go on by itself."],
  finished: [20000, "All done. Thank you!", "There are no more questions for you. Your earnings are recorded."],
};
const ENDINGS = {
  done: "Your shift is complete.",
  abandoned: "Your shift ended because the page was left for too long. You will be paid for what you answered, as a bonus. Please return the submission.",
  "turned away": "Sorry: there is no work left.",
};

const { invite, project, panel = "[]" } = $("join").dataset;
const [participant, study, session] = JSON.parse(panel).map((name) => new URLSearchParams(location.search).get(name) ?? "");
const key = ["partwise", project, participant, session].join(":");
const identity = recall(key) ?? { secret: randomHex() };
let turn = {};
let sending = false;
let latest = 0;
let timer;

async function persist(action) {
  const headers = identity.token ? { Authorization: `Bearer ${identity.token}` } : {};
  for (let failed = false; ; failed = true) {
    try {
      const reply = await action(headers, AbortSignal.timeout(TIMEOUT_MS));
      if (failed) notify();
      return reply;
    } catch (error) {
      if (error instanceof Refusal && error.status !== 429) throw error;
      notify(error.status ? error.message : "The connection was lost. Trying again: nothing that you did is lost.");
      await pause(RETRY_MS * (error.status ? 10 : 0.5 + Math.random()));
    }
  }
}

const call = (path, body) => persist((headers, signal) => post(`api/v1/${path}`, body, headers, signal));
const fetchFile = (url) => persist(async (headers, signal) => (await request(url, { headers, signal })).blob());

function show(section) {
  for (const id of ["join", "task", "idle"]) $(id).hidden = id !== section;
  $("tally").hidden = section === "join";
  $("extras").hidden = section === "join" || Boolean(turn.shift?.outcome);
  if (section === "join") $("join").querySelector("input, button").focus();
}

function showIdle({ status, shift }) {
  const [delay, title, text] = IDLE[status];
  const { outcome, completion_code: code, completion_url: url } = shift ?? {};
  const ending = outcome && (ENDINGS[outcome] ?? "There are no more questions for you, and you get the full reward.");
  $("idle-title").textContent = title;
  $("idle-text").textContent = ending ? `${ending} ${code ? "Your completion code is:" : ""}` : text;
  say("code", code);
  $("return").hidden = !url;
  if (url) $("return").href = url;
  if (!outcome) timer = setTimeout(() => advance("tasks/next"), delay);
}

function render() {
  const { task, answers, earned, last_task, shift } = turn;
  $("who").textContent = identity.worker;
  $("answers").textContent = shift ? `${shift.answers} of ${shift.of} answers` : `${answers} ${answers === 1 ? "answer" : "answers"}`;
  $("earned").textContent = earned;
  Object.assign($("progress"), { hidden: !shift?.of, max: shift?.of || 1, value: shift?.answers ?? 0 });
  $("undo").disabled = !last_task || last_task === task?.id;
  $("flag").disabled = !task;
  const previous = task?.previous_answer;
  say("previous", typeof previous === "string" && `You had answered “${previous}”.`);
  show(task ? "task" : "idle");
  if (task) presentTask(task);
  else showIdle(turn);
}

async function advance(path, body) {
  clearTimeout(timer);
  const number = ++latest;
  // An answer is kept until the server has it, so that a reload sends it again.
  if (body) remember(key, { ...identity, unsent: [path, body] });
  try {
    const reply = await call(path, body).finally(() => remember(key, identity));
    if (number !== latest) return; // An undo overtook this poll.
    if (reply.task) await showTask(reply.task, fetchFile);
    else leaveTask();
    if ("accepted" in reply) showFeedback(reply.feedback, turn.task);
    turn = reply;
    if (turn.reason) notify(turn.reason);
    render();
  } catch (error) {
    notify(error.message);
    if (error.status === 401) show("join");
    else if (path !== "tasks/next") await advance("tasks/next");
  }
}

/** One action at a time: a second press must not answer a task that hasn't been seen. */
async function act(path, body) {
  if (sending) return;
  sending = true;
  $("task").ariaBusy = "true";
  notify();
  await advance(path, body);
  $("task").ariaBusy = null;
  sending = false;
}

async function join({ worker = participant }) {
  identity.worker = worker.trim();
  remember(key, identity); // First, so that the name is still theirs if the reply is lost.
  const joining = participant ? ["shifts", { invite, participant, study, session }] : ["join", { invite, worker, secret: identity.secret }];
  identity.token = (await call(...joining)).token;
  await act("tasks/next");
}

for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => {
    const { answer } = button.dataset;
    if (!turn.task) return;
    const body = answerBody(answer, $("task"));
    if (turn.task.kind === "key-part" && answer === "yes" && body.part === undefined) {
      notify("First choose the part that shows the label best.");
    } else act(`tasks/${turn.task.id}/answer`, body);
  });
}
$("undo").addEventListener("click", () => act(`tasks/${turn.last_task}/undo`));
$("flag").addEventListener("click", () => sending || $("report").showModal());
onSubmit($("report").querySelector("form"), async ({ report }) => {
  $("report").close();
  $("report").querySelector("form").reset();
  await act(`tasks/${turn.task.id}/answer`, { answer: "skip", report });
});
onSubmit($("join"), join);

document.addEventListener("keydown", (event) => {
  if (!$("join").hidden || $("report").open || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a keyboard without Latin letters, the keys go by their place.
  const letter = /^\p{L}$/u.test(event.key) && !/[a-z]/i.test(event.key) ? event.code.slice(3) : event.key;
  const button = [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === letter.toLowerCase());
  // A held key answers once, and so does Enter held on a button.
  if (button || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (!event.repeat) button?.click();
});

if (participant) {
  $("naming").remove();
  $("shift-terms").hidden = false;
}
const { unsent = ["tasks/next"] } = identity;
delete identity.unsent;
if (identity.token) attempt(() => act(...unsent));
else show("join");
