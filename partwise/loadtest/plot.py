"""A load test's report as a figure."""

from typing import Any

from matplotlib.figure import Figure

from pipeline.evaluation.plots import COLOURS, tidy


def draw(report: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    rate, latency, quality = figure.subplots(1, 3)
    seconds, points = report["by_second"], report["quality"]
    rate.plot([each["answers"] for each in seconds], color=COLOURS[0])
    rate.set(title="Answers a second", xlabel="Seconds")
    for name, colour in zip(("p50", "p99"), COLOURS, strict=False):
        latency.plot([each.get(name, float("nan")) for each in seconds], color=colour, label=name)
    latency.set(title="Latency of an answer, in ms", xlabel="Seconds")
    latency.legend(frameon=False)
    quality.plot(
        [float(p["spent"]) for p in points], [p["map"] for p in points], "o-", color=COLOURS[2]
    )
    quality.set(title="Mean average precision", xlabel="Spent", ylim=(0, 1.02))
    for axes in figure.axes:
        axes.set_ylim(bottom=0)
        tidy(axes)
    return figure
