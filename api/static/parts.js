// Showing a part in its context: a sentence in its paragraph, a box on its image, or a segment on
// its spectrogram. Users' text only ever goes into text nodes.

import { element, request } from "./common.js";
import { player } from "./player.js";

// Around a box in its close-up, as a share of its longer side.
const MARGIN = 0.35;
const SPECTROGRAM = [900, 240];

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** A picture with boxes drawn on it. All but a single box is dimmed. */
function marked(href, [width, height], boxes, label, frame = [0, 0, width, height]) {
  const outlines = boxes.map(([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}Z`).join("");
  return svg(
    "svg", { viewBox: frame.join(" "), role: "img", "aria-label": label },
    svg("image", { href, width, height, preserveAspectRatio: "none" }),
    ...(boxes.length === 1 ? [svg("path", { class: "shade", d: `M0 0H${width}V${height}H0Z${outlines}` })] : []),
    svg("path", { class: "halo", d: outlines }),
    svg("path", { class: "outline", d: outlines }),
  );
}

function closeUp(href, { size, box }) {
  const [left, top, right, bottom] = box;
  const side = Math.max(right - left, bottom - top, 1) * (1 + 2 * MARGIN);
  const [across, down] = size.map((length) => Math.min(side, length));
  const from = (middle, span, length) => Math.min(Math.max(middle - span / 2, 0), length - span);
  const frame = [from((left + right) / 2, across, size[0]), from((top + bottom) / 2, down, size[1]), across, down];
  return marked(href, size, [box], "The box, close up", frame);
}

function segments(href, [first, last], parts) {
  const across = (time) => (SPECTROGRAM[0] * (time - first)) / (last - first || 1);
  const boxes = parts.map(({ start, end }) => [across(start), 0, across(end), SPECTROGRAM[1]]);
  const view = marked(href, SPECTROGRAM, boxes, "Spectrogram, with the segment marked");
  view.setAttribute("preserveAspectRatio", "none");
  return element("div", { className: "spectrogram" }, view);
}

function sentence({ text, before = "", after = "" }) {
  const around = (words) => element("span", { className: "context" }, words);
  return element("p", { className: "prose", dir: "auto" }, around(before && `${before} `), element("mark", {}, text), around(after && ` ${after}`));
}

/** `media.picture` gives an address that a page can show, and `media.bytes` a file's content. */
async function pieceView(piece, media, alone) {
  const views = [];
  if (piece.image) {
    const href = await media.picture(piece.image);
    const whole = alone ? [marked(href, piece.size, [piece.box], "The image, with the box marked")] : [];
    views.push(element("div", { className: "images" }, ...whole, closeUp(href, piece)));
  } else if (piece.audio) {
    const view = segments(await media.picture(piece.spectrogram), piece.clip, [piece]);
    views.push(view, player(piece, () => media.bytes(piece.audio), view));
  } else if (piece.picture) views.push(element("img", { src: piece.picture, alt: "The part" }));
  if (piece.text) views.push(alone ? sentence(piece) : element("p", { className: "prose", dir: "auto" }, piece.text));
  return views;
}

const BY_COOKIE = { picture: async (url) => url, bytes: async (url) => (await request(url)).arrayBuffer() };

/** The elements that show a question of any kind. With `choosing`, one part can be chosen. */
export function questionView(question, media = BY_COOKIE, choosing = false) {
  const pieces = question.parts ?? [question];
  return Promise.all(pieces.map(async (piece, index) => {
    // An example's parts share its image.
    const views = await pieceView({ ...piece, image: pieces[0].image }, media, !question.parts);
    if (!views.length) views.push(element("p", {}, `Example ${question.example}, part ${question.part ?? index}`));
    const key = { type: "radio", name: "key", value: index, checked: pieces.length === 1 };
    return element(choosing ? "label" : "div", { className: "piece" }, ...(choosing ? [element("input", key)] : []), ...views);
  }));
}

/** An example in a preview, with all its parts marked. */
export function sampleView({ example, count, parts, image, size, spectrogram, clip }) {
  const texts = parts.map(({ text, picture }) =>
    picture ? element("img", { src: picture, alt: "A part" }) : element("span", { className: "chip" }, text ?? "features"));
  const view = image ? element("div", { className: "images" }, marked(image, size, parts.map(({ box }) => box), "The image, with its parts"))
    : spectrogram ? segments(spectrogram, clip, parts)
    : element("p", { dir: "auto" }, ...texts);
  const title = element("p", { className: "muted" }, `${example}: ${count} ${count === 1 ? "part" : "parts"}`);
  return element("div", { className: "shown sample" }, title, view);
}
