// A project's pages: keeping them fresh, and sending what their buttons and forms say.

import { $, Refusal, answerBody, attempt, element, onSubmit, pause, post, request, send } from "./common.js";
import { bodyOf } from "./operator.js";
import { questionView } from "./parts.js";

const REFRESH_MS = 1500;
const TOAST_MS = 4000;
export const project = `api/v1/projects/${$("heading").dataset.project}`;
// Each live panel as the server sent it, so that one which hasn't changed is left alone.
const sent = new Map();
let pressing = false;
let latest = 0;
let toastTimer;

function take(panel) {
  sent.set(panel.id, panel.outerHTML);
  for (const time of panel.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const place of panel.querySelectorAll("[data-question]")) {
    questionView(JSON.parse(place.dataset.question)).then((view) => place.replaceChildren(...view));
  }
  return panel;
}

function replace(panel) {
  const [old, focused] = [$(panel.id), document.activeElement];
  const name = (control) => control.ariaLabel ?? control.textContent;
  const kept = old.contains(focused) && [...panel.querySelectorAll(focused.localName)].find((each) => name(each) === name(focused));
  const scrolled = [...old.querySelectorAll(".scroll, .tabs")].map((box) => box.scrollLeft);
  old.replaceWith(take(panel));
  panel.querySelectorAll(".scroll, .tabs").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
  if (kept) kept.focus({ preventScroll: true });
}

async function refresh() {
  const number = ++latest;
  const options = { headers: { "X-Refresh": "1" }, signal: AbortSignal.timeout(30000) };
  const response = await request(location.href, options).catch((error) => {
    if (error instanceof Refusal && error.status === 401) location.reload();
    throw error;
  });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (pressing || number !== latest) return; // Replacing a button that is held would lose the click.
  for (const panel of fresh.querySelectorAll("[data-live]")) {
    if ($(panel.id) && sent.get(panel.id) !== panel.outerHTML) replace(panel);
  }
  document.dispatchEvent(new Event("refreshed"));
}

export function toast(message = "") {
  $("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), TOAST_MS);
}

export async function change(action, body) {
  await post(`${project}/${action}`, body);
  await refresh();
}

async function press(button) {
  const { action, answer, body = "{}", confirm } = button.dataset;
  if (confirm && !window.confirm(confirm)) return;
  const item = button.closest(".item");
  const gold = item?.querySelector("[name=gold]")?.checked;
  button.disabled = true;
  await change(action, answer ? answerBody(answer, item) : { ...JSON.parse(body), ...(gold && { gold }) })
    .finally(() => (button.disabled = false));
  if (item) toast("Your answer is saved.");
}

async function save(response, name) {
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function upload(input) {
  const [file] = input.files;
  const { upload: path, saves } = input.dataset;
  input.value = "";
  toast(`Sending ${file.name}…`);
  if (saves) await save(await send(`${project}/${path}&${new URLSearchParams({ filename: file.name })}`, file), saves);
  else await change(path, file);
  toast("Done.");
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  const { action, open, values, copy, download } = control?.dataset ?? {};
  if (action) attempt(() => press(control));
  if (open) {
    for (const [name, value] of Object.entries(JSON.parse(values))) $(open).querySelector(`[name=${name}]`).value = value;
    $(open).showModal();
  }
  if (copy !== undefined) {
    // The clipboard API needs HTTPS, which a server on a trusted network may lack.
    control.parentNode.querySelector("input").select();
    if (document.execCommand("copy")) toast("Copied.");
  }
  if (download !== undefined) {
    // Fetched here, so that a refusal shows on this page.
    event.preventDefault();
    toast(`Preparing ${control.textContent}…`);
    attempt(async () => save(await request(control.href), control.textContent).then(() => toast()));
  }
});
document.addEventListener("change", ({ target }) => {
  if (target.dataset.upload && target.files.length) attempt(() => upload(target));
  if (target.matches("[data-instant] select")) target.form.submit();
});
for (const [kind, down] of [["pointerdown", true], ["pointerup", false], ["pointercancel", false]]) {
  document.addEventListener(kind, () => (pressing = down));
}
for (const form of document.querySelectorAll("form[data-action]")) {
  onSubmit(form, async () => {
    await change(form.dataset.action, bodyOf(form));
    form.closest("dialog")?.close();
    if ("reset" in form.dataset) form.reset();
    toast(form.dataset.done);
  });
}

async function keepFresh() {
  for (;;) {
    await pause(REFRESH_MS);
    if (!document.hidden) $("offline").hidden = await refresh().then(() => true, () => false);
  }
}

document.querySelectorAll("[data-live]").forEach(take);
// Lists that the operator is working through stay still.
if ($("heading").dataset.still === "0") keepFresh();
