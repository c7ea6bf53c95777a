// The overview's charts, drawn by uPlot.

import { $ } from "./common.js";

const HEIGHT = 200;
// Throughput is averaged over this many points, since they can be a moment apart.
const SMOOTHING = 6;
const colour = (name, alpha = "") => () => getComputedStyle(document.body).getPropertyValue(`--${name}`) + alpha;
// The legend shows the point under the cursor, or else the newest.
const value = (plot, shown, series, index) => (index === null ? plot.data[series].at(-1) : shown)?.toLocaleString("en") ?? "";
const line = (label, more) => ({ label, value, stroke: colour("accent"), width: 2, points: { show: false }, ...more });
const TIME = { label: "At", value: (plot, time) => new Date(1000 * (time ?? plot.data[0].at(-1))).toLocaleTimeString() };
const plots = {};

const OPTIONS = {
  spend: {
    series: [TIME, line("Spent", { fill: colour("accent", "22") }), line("Budget", { stroke: colour("muted"), width: 1, dash: [5, 5] })],
  },
  quality: {
    series: [{ label: "Spent", value }, line("F1"), line("High", { width: 0 }), line("Low", { width: 0 })],
    bands: [{ series: [2, 3], fill: colour("accent", "2a") }],
    scales: { x: { time: false }, y: { range: [0, 1] } },
  },
  throughput: { series: [TIME, line("Answers a minute")] },
};

function draw(name, data) {
  const place = $(`chart-${name}`);
  if (!place || data[0].length < 2) return;
  if (plots[name]) return plots[name].setData(data);
  const lines = { stroke: colour("line"), width: 1 };
  const axis = { stroke: colour("muted"), grid: lines, ticks: lines };
  const size = () => ({ width: place.clientWidth, height: HEIGHT });
  const scales = { y: { range: (_, low, high) => [0, (high || 1) * 1.08] } };
  const axes = [{ ...axis, space: 80 }, axis];
  plots[name] = new uPlot({ ...size(), cursor: { drag: { x: false } }, scales, axes, ...OPTIONS[name] }, data, place);
  new ResizeObserver(() => plots[name].setSize(size())).observe(place);
}

function drawAll() {
  const { budget, spending } = $("series").dataset;
  const { points, quality } = JSON.parse(spending);
  const column = (rows, name) => rows.map((row) => Number(row[name]));
  const times = points.map(({ time }) => Date.parse(time) / 1000);
  const rates = points.map(({ answers }, index) => {
    const from = Math.max(index - SMOOTHING, 0);
    return index ? Math.round((60 * (answers - points[from].answers)) / Math.max(times[index] - times[from], 1)) : null;
  });
  draw("spend", [times, column(points, "spent"), points.map(() => Number(budget))]);
  draw("quality", ["spent", "estimate", "high", "low"].map((name) => column(quality, name)));
  draw("throughput", [times, rates]);
}

document.addEventListener("refreshed", drawAll);
drawAll();
