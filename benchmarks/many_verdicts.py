"""Retraining one label with 2,000 and 20,000 verdicts, and the reduced SVM beside the exact one.

    python -m benchmarks.many_verdicts

The parts are made up, and a twentieth of the verdicts are wrong. Quality is average precision on
the parts that have no verdict. Times are of a retraining after 2% more verdicts, on one core.
"""

import json
import time
from unittest.mock import patch

import click
import numpy as np
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from pipeline.arrays import Floats, Verdicts
from pipeline.bags import Layout
from pipeline.data.views import of_numbers
from pipeline.evaluation.results import markdown
from pipeline.evaluation.synthetic import PARTS_EACH, synthetic
from pipeline.knowledge import Knowledge
from pipeline.models import svm
from pipeline.models.ensemble import Ensemble, train_ensemble
from pipeline.models.label import LabelModel, train_label
from pipeline.view import View

PARTS, WRONG = 50_000, 0.05


def retrain(view: View, verdicts: Verdicts, count: int, default: bool) -> tuple[float, Floats]:
    ensemble, model = Ensemble(), LabelModel()
    for known in (int(0.98 * count), count):
        parts = (verdicts * (np.arange(PARTS) < known))[:, None].astype(np.int8)
        knowledge = Knowledge.from_given(view.layout, parts, parts[::PARTS_EACH] * 0)
        began = time.process_time()
        if default:
            ensemble, scores = train_ensemble(view, knowledge, 0, ensemble)
        else:
            model = train_label(view.bags, parts[:, 0], knowledge.examples[:, 0], model, 0)
            scores = model.score(view.bags)
    return time.process_time() - began, scores.parts


@click.command()
def main() -> None:
    sample, rows = synthetic(PARTS, 3), []
    features = np.float32(
        [p["features"] for line in sample.content.splitlines() for p in json.loads(line)["parts"]]
    )
    truth = np.array(
        ["label 0" in part for parts in sample.oracle.truth.values() for part in parts]
    )
    verdicts = np.where(truth ^ (np.random.default_rng(0).random(PARTS) < WRONG), 1, -1)
    view = of_numbers(Layout(np.arange(0, PARTS + 1, PARTS_EACH)), features, 1, np.arange(PARTS))
    for name in ("default", "cmal"):
        with threadpool_limits(1):
            few, _ = retrain(view, verdicts, 2000, name == "default")
            many, scores = retrain(view, verdicts, 20_000, name == "default")
            with patch.object(svm, "MAX_EXACT_ROWS", PARTS):
                slow, exact = retrain(view, verdicts, 20_000, name == "default")
        qualities = (
            f"{average_precision_score(truth[20_000:], s[20_000:]):.3f}" for s in (scores, exact)
        )
        rows.append(
            [
                f"`{name}`",
                f"{few:.1f} s",
                f"{many:.1f} s",
                f"{many / few:.1f}",
                f"{slow:.1f} s",
                *qualities,
            ]
        )
    header = ["Strategy", "2,000", "20,000", "Ratio", "20,000, exact", "Quality", "Quality, exact"]
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()
