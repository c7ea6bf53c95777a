// What a shift would cost, as its terms are typed.

import { $, amount, grouped, say } from "./common.js";
import { bodyOf } from "./operator.js";

function showCost() {
  const { price, currency, free } = $("panel").dataset;
  const { reward, answers, fee_percent: fee } = bodyOf($("panel")).panel;
  const pay = Number(reward) + answers * price;
  const cost = pay * (1 + fee / 100);
  const places = grouped(Math.floor(free / cost + 1e-9));
  say("shift-cost", reward && fee && cost > 0 && `A shift pays ${amount(pay)} ${currency}, and costs ${amount(cost)} with the fee. The budget covers ${places} places in the study.`);
}

if ($("panel")) {
  $("panel").addEventListener("input", showCost);
  showCost();
}
