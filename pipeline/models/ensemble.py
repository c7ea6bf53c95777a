"""One label's models under the default strategy: the two SVMs, and the process that they adjust.

An SVM's scores aren't probabilities, and actively chosen answers can't calibrate them. So the
process sets the scale, and each SVM adds what its scores say beyond the process's.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from pipeline.arrays import NO, UNKNOWN, YES, Floats, Ints, Mask, Verdicts
from pipeline.bags import Bags, Layout
from pipeline.fitted import Fitted
from pipeline.kernel import Kernel
from pipeline.knowledge import Knowledge
from pipeline.models.label import LabelModel
from pipeline.models.misvm import fit_misvm
from pipeline.models.process import Prior, Process, Sites, fit_process, log_odds
from pipeline.models.scores import Doubt, Scores
from pipeline.models.svm import Params, Svm, fit_svm
from pipeline.quorum import Quorum
from pipeline.view import View

SVM_C = 10.0
#: Log odds for a unit of each SVM's score.
PART_SVM, EXAMPLE_SVM = 1.0, 0.5
#: The parts whose covariance is kept for choosing questions.
FOCUS = 400
#: A label given for a whole example is evidence on this many of its parts, the likeliest.
WITNESSES = 3
#: The ballast's log likelihood ratio, and the greatest share of the unanswered parts that it takes.
BALLAST, BALLAST_SHARE = -2.0, 0.07
#: It takes this many parts for each "yes", after the first so many.
BALLAST_A_YES, FREE_YESES = 10, 20
#: It leaves out the parts whose score is above this, which may well have the label.
UNLIKELY = -0.5


@dataclass(frozen=True)
class Ensemble:
    svms: LabelModel = field(default_factory=LabelModel)
    sites: Sites = field(default_factory=Sites.none)
    #: The rest of what scoring a new example takes; see `portable.py`.
    fitted: Fitted = field(default_factory=Fitted)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        sites = {f"site_{name}": values for name, values in self.sites._asdict().items()}
        return self.svms.to_arrays() | sites | self.fitted.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Ensemble":
        if not arrays:
            return cls()
        sites = Sites(*(arrays[f"site_{name}"] for name in Sites._fields))
        return cls(LabelModel.from_arrays(arrays), sites, Fitted(arrays))


def train_ensemble(
    view: View, knowledge: Knowledge, label: int, previous: Ensemble
) -> tuple[Ensemble, Scores]:
    """Its scores for parts leave out each part's own evidence.

    In an experiment the view goes on past the knowledge, with the examples held out for testing.
    """
    layout, seen, everything = knowledge.layout, knowledge.layout.n_parts, len(view.parts)
    # Of several copies, only the first is learnt from and asked about.
    first = view.twins[:seen] == np.arange(seen)
    evidence = knowledge.weights(label)
    evidence = np.where(evidence == 0, knowledge.rivalry * knowledge.taken, evidence)
    fitted = Fitted()
    prior = Prior.of(view, label, knowledge.quorum, _padded(evidence * first, everything), fitted)
    size = int(np.count_nonzero(evidence * first))
    process = fit_process(prior, _padded(evidence * first, everything), previous.sites)
    if (ballast := _ballast(knowledge, label, process, first & (evidence == 0))).any():
        process = fit_process(
            prior, _padded(evidence * first + ballast, everything), process.sites, size
        )
    mean, variance = process.marginals()
    if (unexplained := knowledge.unexplained(label)).any():
        chance = expit(log_odds(mean, variance)[0][:seen] + evidence)
        evidence = evidence + _from_examples(knowledge, unexplained, chance)
        process = fit_process(prior, _padded(evidence * first + ballast, everything), process.sites)
        mean, variance = process.marginals()
    odds, steepness = log_odds(mean, variance)

    bags = replace(view.bags, layout=layout) if seen < everything else view.bags
    chance, given = expit(odds[:seen] + evidence), knowledge.given[:, label]
    example_chance, leverage = knowledge.quorum.chances(layout, chance)
    example_chance = np.where(given == UNKNOWN, example_chance, given == YES)
    bagged = bags, np.maximum(unexplained, UNKNOWN)
    part_svm = _fit(bags.part_kernel, chance, (evidence != 0) & first, previous.svms.part, bagged)
    touched = layout.highest(knowledge.weights(label) != 0) | (given != UNKNOWN)
    example_svm = _fit(bags.example_kernel, example_chance, touched, previous.svms.example)

    svms, evidence = LabelModel(example_svm, part_svm), _padded(evidence, everything)
    said = evidence, _padded(touched, len(view.examples))
    examples, odds = adjusted(odds, svms.score(bags), view.layout, knowledge.quorum, said, fitted)

    chance = expit(odds + evidence)[:seen]
    stake = np.bincount(view.twins[:seen], leverage * (given == UNKNOWN)[layout.owner], seen)
    stake *= np.sqrt(chance * (1 - chance))
    focus = np.argsort(-stake, kind="stable")[: min(FOCUS, np.count_nonzero(stake))]
    doubt = _doubt(process, focus, steepness[focus], variance[focus])
    fitted("basis", lambda: process.basis)
    fitted("weights", lambda: process.weights)
    ensemble = Ensemble(svms, process.sites, fitted)
    return ensemble, Scores(examples.astype(np.float32), odds.astype(np.float32), doubt=doubt)


def adjusted(
    odds: Floats,
    svms: Scores,
    layout: Layout,
    quorum: Quorum,
    said: tuple[Floats, Mask],
    fitted: Fitted,
) -> tuple[Floats, Floats]:
    """What the example SVM adds to each example's log odds, and the parts' with the mi-SVM's say.

    `said` is the evidence on each part, and whether each example has any.
    """
    evidence, touched = said
    examples: Floats = np.zeros(layout.n_examples)
    if svms.examples is not None:
        by_parts = logit(quorum.chances(layout, expit(odds + evidence))[0].clip(1e-4, 1 - 1e-4))
        examples = EXAMPLE_SVM * _beyond(svms.examples, by_parts, ~touched, fitted, "example_line")
    if svms.parts is not None:
        unseen = evidence == 0
        nudged = odds + PART_SVM * _beyond(svms.parts, odds, unseen, fitted, "part_line")
        odds = nudged + unseen * fitted("shift", lambda: _shift(odds[unseen], nudged[unseen]))
    return examples, odds


def _padded(values: NDArray[Any], length: int) -> NDArray[Any]:
    return np.pad(values, (0, length - len(values)))


def _ballast(knowledge: Knowledge, label: int, process: Process, unanswered: Mask) -> Floats:
    """Weak evidence against the label, on a fixed random sample of the unlikely parts.

    Questions go where the label is likely. As their "yes" answers mount, the process would come to
    expect the label throughout the parts that nobody looks at, and no question would correct that.
    """
    yeses = np.count_nonzero(knowledge.asked[:, label] & (knowledge.weights(label) > 0))
    share = BALLAST_A_YES * (yeses - FREE_YESES) / (np.count_nonzero(unanswered) + 1)
    lots = np.random.default_rng(label).random(len(unanswered))
    drawn = np.flatnonzero(unanswered & (lots < min(share, BALLAST_SHARE)))
    ballast = np.zeros(len(unanswered))
    if len(drawn):
        ballast[drawn[process.means(drawn) < UNLIKELY]] = BALLAST
    return ballast


def _from_examples(knowledge: Knowledge, verdicts: Verdicts, chance: Floats) -> Floats:
    """What an example's verdict says of each part, given the others: a log likelihood ratio."""
    layout = knowledge.layout
    total, leverage = knowledge.quorum.chances(layout, chance)
    without = total[layout.owner] - chance * leverage
    either = np.clip([without, without + leverage], 1e-4, 1 - 1e-4)
    verdict = verdicts[layout.owner]
    no, yes = np.log(np.where(verdict == YES, either, 1 - either))
    order = np.lexsort((-chance, layout.owner))
    rank = np.empty(len(order), dtype=int)
    rank[order] = np.arange(len(order)) - layout.starts[layout.owner]
    likeliest = rank < WITNESSES - 1 + knowledge.quorum.needed(layout.sizes)[layout.owner]
    return np.asarray((yes - no) * (likeliest & (verdict != UNKNOWN)))


def _fit(
    kernel: Kernel,
    chance: Floats,
    known: Mask,
    start: Svm | None,
    bagged: tuple[Bags, Verdicts] | None = None,
) -> Svm | None:
    """On the `known` rows, each weighted by its certainty. With `bagged`, an mi-SVM."""
    targets = np.where(known, np.where(chance > 0.5, YES, NO), UNKNOWN).astype(np.int8)
    params, certainty = Params(SVM_C, 2 * kernel.base_gamma), np.abs(2 * chance - 1) + 0.01
    if bagged:
        return fit_misvm(bagged[0], targets, bagged[1], params, start, certainty)
    both = YES in targets and NO in targets
    return fit_svm(kernel, targets, params, start, certainty) if both else None


def _beyond(scores: Floats, odds: Floats, unseen: Mask, fitted: Fitted, name: str) -> Floats:
    """For the rows that the SVM didn't train on: its scores, less what `odds` would predict.

    The line is fitted where the label is in doubt, so that the label's total chance stays.
    """

    def line() -> tuple[float, float]:
        weights = unseen * expit(odds) * expit(-odds) + 1e-12
        x, y = (np.average(values, weights=weights) for values in (odds, scores))
        spread = np.sum(weights * (odds - x) ** 2) + 1e-12
        slope = np.clip(np.sum(weights * (odds - x) * (scores - y)) / spread, 0, 0.5)
        return y - slope * x, slope

    height, slope = fitted(name, line)
    return np.asarray((scores - height - slope * odds) * unseen)


def _shift(odds: Floats, nudged: Floats) -> float:
    """What to add to `nudged` to expect as many positives as `odds` does, by Newton's method."""
    expected, shift = expit(odds).sum(), 0.0
    for _ in range(3):
        chance = expit(nudged + shift)
        shift -= np.clip((chance.sum() - expected) / (chance @ (1 - chance) + 1e-9), -1, 1)
    return shift


def _doubt(process: Process, focus: Ints, steepness: Floats, variance: Floats) -> Doubt:
    covariance = process.covariance(focus)
    reach = np.maximum(variance / np.maximum(np.diag(covariance), 1e-3), 1)
    in_log_odds = steepness[:, None] * covariance * steepness
    return Doubt(focus, in_log_odds.astype(np.float16), reach.astype(np.float32))
