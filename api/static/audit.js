// Buying an audit: the button always shows the price of what it would buy.

import { $, address, attempt, onSubmit, request } from "./common.js";
import { change, project } from "./project.js";

function sellAudits(form) {
  const { answers, buy } = form.elements;
  let quote;

  async function requote() {
    buy.disabled = true;
    const asked = answers.value;
    if (!answers.validity.valid) return;
    const reply = await (await request(address(`${project}/audit?answers=${Number(asked)}`))).json();
    if (asked !== answers.value) return;
    quote = reply.quote;
    buy.textContent = `Buy for ${quote.price} ${quote.currency}`;
    buy.disabled = false;
  }

  answers.addEventListener("input", () => attempt(requote));
  onSubmit(form, async () => {
    await change("audit", { total_answers: quote.total_answers });
    // A second click must not buy a second audit.
    answers.value = "";
    buy.textContent = "Buy";
    buy.disabled = true;
  });
  attempt(requote);
}

if ($("audit")) sellAudits($("audit"));
