import { $, address, amount, grouped, onSubmit, post, randomHex, say } from "./common.js";
import { bodyOf } from "./operator.js";

const form = $("create");
// Sending the same form again creates one project.
let key = randomHex();

form.addEventListener("input", () => {
  key = randomHex();
  const { budget, pay_per_answer: pay, currency } = bodyOf(form);
  const answers = Math.floor(budget / pay + 1e-9);
  const known = answers > 0 && Number.isFinite(answers);
  say("buys", known && `${amount(budget)} ${currency} buys ${grouped(answers)} answers. At 8 seconds each, that is ${grouped(answers / 450)} hours of work at ${amount(pay * 450)} an hour.`);
});

onSubmit(form, async () => {
  const { id } = await post("api/v1/projects", bodyOf(form), { "Idempotency-Key": key });
  location.assign(address(`projects/${id}/data`));
});
