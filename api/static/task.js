// Shows a task of any kind.

import { $, element } from "./common.js";
import { questionView } from "./parts.js";
import { silence } from "./player.js";

let shown = {};
let addresses = [];

/** Resolves once its picture can be seen, so that nobody answers what they haven't. */
export async function showTask(task, fetchFile) {
  if (task.id === shown.id) return;
  const files = new Map();
  const file = (url) => files.get(url) ?? files.set(url, fetchFile(url)).get(url);
  const stale = addresses;
  addresses = [];
  const media = {
    picture: async (url) => addresses[addresses.push(URL.createObjectURL(await file(url))) - 1],
    bytes: async (url) => (await file(url)).arrayBuffer(),
  };
  if (task.audio) file(task.audio).catch(() => {});
  const views = await questionView(task, media, task.kind === "key-part").catch(() => [
    element("p", {}, "This file can't be shown. Please report it."),
  ]);
  silence();
  $("part").replaceChildren(...views);
  stale.forEach(URL.revokeObjectURL);
  $("task").dataset.id = task.id;
  $("practice").hidden = !task.qualification;
  if (task.qualification) {
    $("practice").firstChild.textContent = `Practice ${task.qualification.number} of ${task.qualification.of}`;
  }
  if (task.label) {
    $("label").textContent = task.label;
    $("description").textContent = task.description;
    $("new-label").hidden = !shown.label || shown.label === task.label;
  }
  const ticked = Array.isArray(task.previous_answer) ? task.previous_answer : [];
  for (const box of document.querySelectorAll(".checklist input")) box.checked = ticked.includes(box.value);
  shown = task;
}

/** Once the task is on the screen. */
export function presentTask(task) {
  const mark = $("part").querySelector("mark");
  $("part").scrollTop = mark ? mark.offsetTop - Math.max(($("part").clientHeight - mark.offsetHeight) / 2, 16) : 0;
  if (task.audio) $("part").querySelector("[data-key=p]")?.click();
}

/** So that the same task is drawn afresh if it comes back. */
export function leaveTask() {
  shown = { label: shown.label };
}

/** What was right for a practice question that has just been answered. */
export function showFeedback(feedback, task) {
  $("feedback").hidden = !(feedback && task);
  if ($("feedback").hidden) return;
  const { correct, answer } = feedback;
  const part = task.text ? `“${task.text.slice(0, 200)}”` : "the last part";
  $("feedback").className = `notice ${correct ? "good" : "bad"}`;
  $("feedback").textContent = `${correct ? "Right" : "Not right"}: the answer for “${task.label}” on ${part} is ${answer}.`;
}
