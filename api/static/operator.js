// What every operator's page shares.

import { $, address, attempt, post } from "./common.js";

const LISTS = {
  words: (text) => text.split(",").filter((word) => word.trim()),
  labels: (text) =>
    text.split("\n").filter((line) => line.trim()).map((line) => {
      const [name, ...description] = line.split(":");
      return { name, description: description.join(":") };
    }),
};

function valueOf({ type, value, checked, dataset }) {
  if (type === "checkbox") return checked;
  if (dataset.list) return LISTS[dataset.list](value);
  if (!value && (type === "number" || "empty" in dataset)) return null;
  return type === "number" ? Number(value) : value;
}

/** A form's fields as the API takes them. A name such as "panel.reward" nests. */
export function bodyOf(form) {
  const body = {};
  for (const input of form.querySelectorAll("[name]")) {
    const [outer, inner] = input.name.split(".");
    body[outer] = inner ? { ...body[outer], [inner]: valueOf(input) } : valueOf(input);
  }
  return body;
}

$("sign-out").addEventListener("click", () =>
  attempt(async () => {
    await post("sign-out");
    location.assign(address(""));
  }),
);
