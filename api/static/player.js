// Playing a segment, alone or with what is around it. Web Audio starts and stops on the sample.

import { attempt, element } from "./common.js";

let context;
let playing;

export function silence() {
  playing?.();
  playing = undefined;
}

export function player({ start, end, clip: [first, last] }, bytes, spectrogram) {
  const head = element("div", { className: "playhead" });
  let sound;

  async function play(from, to) {
    context ??= new AudioContext();
    sound ??= await context.decodeAudioData(await bytes());
    silence();
    // A browser keeps sound off until the first key or touch on the page.
    if (!(navigator.userActivation?.hasBeenActive ?? true) || !head.isConnected) return;
    context.resume();
    const source = new AudioBufferSourceNode(context, { buffer: sound });
    source.connect(context.destination);
    source.start(0, from - first, to - from);
    const place = (time) => ({ left: `${(100 * (time - first)) / (last - first)}%`, opacity: 1 });
    const moving = head.animate([place(from), place(to)], (to - from) * 1000);
    spectrogram.dataset.played = to - from;
    playing = () => (source.stop(), moving.cancel());
  }

  function button(text, key, from, to) {
    const made = element("button", { type: "button", className: "small", onclick: () => attempt(() => play(from, to)) }, text);
    made.append(element("kbd", { ariaHidden: "true" }, key.toUpperCase()));
    made.dataset.key = key;
    return made;
  }

  spectrogram.append(head);
  const length = element("span", { className: "muted" }, `${(end - start).toFixed(2)} s`);
  return element("div", { className: "row centred controls" }, button("Play", "p", start, end), button("In context", "c", first, last), length);
}
