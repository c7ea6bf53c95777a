// Choosing a file or a folder, previewing it, and importing it.

import { $, amount, attempt, element, grouped, onSubmit, post, say } from "./common.js";
import { sampleView } from "./parts.js";
import { change, project, toast } from "./project.js";

const form = $("importer");
// Each entry of a zip has the same date, so that a folder chosen twice is the same upload.
const ZIP_DATE = new Date(2000, 0, 1);
// The options that make sense for each kind of features.
const FOR_MEDIA = { pixels: "tiles", pretrained: "tiles", spectrum: "window_seconds" };
let chosen;
let latest = 0;

async function zipped(files) {
  const blocks = [];
  const zip = new fflate.Zip((error, block) => {
    if (error) throw error;
    blocks.push(new Blob([block]));
  });
  for (const [index, file] of files.entries()) {
    say("working", `Packing file ${grouped(index + 1)} of ${grouped(files.length)}…`);
    const entry = Object.assign(new fflate.ZipPassThrough(file.webkitRelativePath || file.name), { mtime: ZIP_DATE });
    zip.add(entry);
    entry.push(new Uint8Array(await file.arrayBuffer()), true);
  }
  zip.end();
  return new File(blocks, `${files[0].webkitRelativePath.split("/")[0] || "files"}.zip`);
}

function query() {
  const options = [...new FormData(form)].filter(([, value]) => value);
  return new URLSearchParams([["filename", chosen.name], ...options]);
}

function offer(name, usual, values, extra = []) {
  const select = form.elements[name];
  const kept = select.value;
  select.replaceChildren(new Option(usual, ""), ...values.map((value) => new Option(value, value)), ...extra);
  select.value = kept;
  select.parentNode.hidden = !values.length;
}

function show(found) {
  const { error, examples, parts, known, exact, columns, features } = found;
  const about = exact ? "" : "about ";
  $("found").textContent = `${chosen.name}${found.format && `, read as ${found.format}`}`;
  say("columns", columns.length && `Columns found: ${columns.join(", ")}`);
  offer("id_column", "id", columns, [new Option("Number the rows", "#")]);
  offer("text_column", "text", found.indexes.length && FOR_MEDIA[features] ? [] : columns);
  offer("index", "Automatic", found.indexes.length > 1 ? found.indexes : []);
  for (const name of ["tiles", "window_seconds"]) form.elements[name].parentNode.hidden = FOR_MEDIA[features] !== name;
  say("fault", error);
  say("summary", !error && (examples
    ? `This adds ${grouped(examples)} examples with ${about}${grouped(parts)} parts. ` +
      (known ? `Its own labels answer ${about}${grouped(known)} questions. ` : "") +
      `Asking about every part and label would cost ${about}${amount(found.cost_of_everything)} ${form.dataset.currency}; you pay only up to your budget. Importing is free.`
    : "The project has all of these examples already."));
  $("notes").replaceChildren(...found.notes.map((note) => element("li", {}, note)));
  $("samples").replaceChildren(...found.samples.map(sampleView));
  $("import").disabled = Boolean(error) || !examples;
  $("preview").hidden = false;
}

async function working(message, action) {
  say("working", message);
  await action().finally(() => say("working"));
}

async function preview() {
  const number = ++latest;
  $("import").disabled = true;
  await working(`Reading ${chosen.name}…`, async () => {
    const found = await post(`${project}/preview?${query()}`, chosen);
    if (number === latest) show(found);
  });
}

async function choose(files) {
  if (!files.length) return;
  form.reset();
  const whole = files.length === 1 && !files[0].webkitRelativePath;
  await working("Packing…", async () => (chosen = whole ? files[0] : await zipped(files)));
  await preview();
}

form.addEventListener("change", ({ target }) => attempt(() => (target.files ? choose([...target.files]) : preview())));
form.addEventListener("reset", () => {
  latest++;
  $("preview").hidden = true;
});
$("drop").addEventListener("dragover", (event) => event.preventDefault());
$("drop").addEventListener("drop", (event) => {
  event.preventDefault();
  const folder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
  const files = [...event.dataTransfer.files];
  attempt(() => (folder ? Promise.reject(new Error("For a folder, use “Choose a folder”.")) : choose(files)));
});
onSubmit(form, () =>
  working(`Uploading ${chosen.name}…`, async () => {
    await change(`examples?${query()}`, chosen);
    form.reset();
    toast("The import has begun.");
  }),
);
