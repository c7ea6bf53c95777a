// What every page shares: calls to the server, and the notice at the top.

export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const address = (path) => new URL(`../${path}`, import.meta.url);
export const randomHex = () =>
  [...crypto.getRandomValues(new Uint32Array(6))].map((n) => n.toString(16)).join("");

export const grouped = (number) => Number(number).toLocaleString("en", { maximumFractionDigits: 2 });
export const amount = (number) => Number(number).toLocaleString("en", { minimumFractionDigits: 2 });

/** Users' text only ever goes into text nodes. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Show an element with this text, or hide it if there is none. */
export function say(id, text) {
  $(id).textContent = text || "";
  $(id).hidden = !text;
}

const notice = $("notice");

export function notify(message) {
  // An open dialog covers the page, so the notice goes into it.
  const place = (message && document.querySelector("dialog[open]")) || document.querySelector("main");
  if (notice.parentNode !== place) place.prepend(notice);
  say("notice", message);
}

/** The server said no. Other failures may pass, and are worth trying again. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(url, options = {}) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server can't be reached.");
  });
  if (response.ok) return response;
  const { error = `The server replied ${response.status}.` } = await response.json().catch(() => ({}));
  throw response.status < 500 ? new Refusal(error, response.status) : new Error(error);
}

export function send(path, body = {}, headers = {}, signal = undefined) {
  const isFile = body instanceof Blob;
  const csrf = document.querySelector('meta[name="csrf-token"]')?.content;
  return request(address(path), {
    method: "POST",
    body: isFile ? body : JSON.stringify(body),
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      ...(csrf && { "X-CSRF-Token": csrf }),
      ...headers,
    },
    signal,
  });
}

export const post = async (...args) => (await send(...args)).json();

/** Run an action, and show its failure as the notice. */
export async function attempt(action) {
  notify();
  try {
    await action();
  } catch (error) {
    notify(error.message);
  }
}

/** The action gets the form's fields. A second press is ignored while it runs. */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await attempt(() => action(Object.fromEntries(new FormData(form))));
    form.ariaBusy = null;
  });
}

document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());

/** The body for an answer. "done" sends the labels ticked within `scope`. */
export function answerBody(answer, scope) {
  const ticked = [...scope.querySelectorAll("input:checked")].map((input) => input.value);
  if (answer === "done") return { labels: ticked };
  return answer === "yes" && ticked.length ? { answer, part: Number(ticked[0]) } : { answer };
}

/** A dashboard link carries the token after "#", which is never sent. Take it off the address. */
export const linkedToken = new URLSearchParams(location.hash.slice(1)).get("token");
if (linkedToken) history.replaceState(null, "", location.pathname + location.search);
