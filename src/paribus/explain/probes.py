"""Linear probes: whether the target can be read from each layer, and from what else."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from paribus.analysis import wording
from paribus.analysis.estimate import estimate
from paribus.analysis.metric import Metric
from paribus.explain.context import ExplainContext, Explanation, Mask
from paribus.explain.estimates import VALUE, finding, is_above, long, one, placed, with_verdicts
from paribus.holdout.splits import FIT, TEST, TUNE
from paribus.results import Estimate, Figure
from paribus.stats import ALPHA

Hits = NDArray[np.float64]
"""For each case, how often it was predicted rightly."""
PERMUTATIONS = 20
WEIGHT = pl.col("weight")


@dataclass(frozen=True)
class Task:
    """Predicting the target's classes. Accuracy is balanced, so a constant guess scores chance."""

    context: ExplainContext

    @cached_property
    def classes(self) -> NDArray[np.int64]:
        return self.context.labels(self.context.target).classes

    def among(self, split: str) -> Mask:
        return self.context.among(split) & (self.classes >= 0)

    def weights(self, split: str) -> NDArray[np.float64]:
        classes = self.classes[self.among(split)]
        weights = 1 / np.bincount(classes)[classes]
        # An interval for a gap in rates reads the weights' total as a number of trials.
        return np.asarray(weights / weights.mean())

    @property
    def chance(self) -> float:
        return 1 / len(set(self.classes[self.among(TEST)]))

    def hits(self, features: Any, strength: float, taught: NDArray[np.int64] | None = None) -> Hits:
        fit = self.among(FIT)
        classifier = LogisticRegression(C=strength, class_weight="balanced", tol=1e-3)
        with warnings.catch_warnings(action="ignore"):
            classifier.fit(features[fit], self.classes[fit] if taught is None else taught)
        return np.asarray(classifier.predict(features) == self.classes, dtype=np.float64)

    def on_tune(self, hits: Hits) -> float:
        tune = self.among(TUNE)
        return float(np.average(hits[tune], weights=self.weights(TUNE))) if tune.any() else 0.0

    def features(self, activations: NDArray[np.float32]) -> NDArray[np.float64]:
        """Standardised, and turned into the span of the fit items: the same probe, but quicker."""
        x, fit = activations.astype(np.float64), self.among(FIT)
        spread = x[fit].std(0)
        x = (x - x[fit].mean(0)) / np.maximum(spread, 1e-3 * spread.mean() + 1e-6)
        return np.asarray(x @ np.linalg.qr(x[fit].T)[0])

    def from_layer(self, features: Any, taught: NDArray[np.int64] | None = None) -> Hits:
        return self.hits(features, 0.1, taught)

    def from_text(self, texts: Sequence[str]) -> Hits:
        """Words and runs of up to three, with the better of two penalties on the tune items."""
        words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]|\Z", ngram_range=(1, 3))
        words.fit([text for text, fit in zip(texts, self.among(FIT), strict=True) if fit])
        features = words.transform(texts)
        return max((self.hits(features, strength) for strength in (1, 100)), key=self.on_tune)

    def best_layer(self, hits: Sequence[Hits]) -> int:
        given = self.context.settings.layer
        return int(np.argmax([self.on_tune(own) for own in hits])) if given is None else given

    def _rows(self, hits: NDArray[np.float64], axes: Mapping[str, Sequence[Any]]) -> pl.LazyFrame:
        """`hits` is [*axes, case]."""
        test = self.among(TEST)
        rows = long(self.context.table.filter(test), np.moveaxis(hits, -1, 0)[test], axes)
        return rows.with_columns(weight=np.repeat(self.weights(TEST), hits[..., 0].size))

    def accuracy(
        self, metric: str, hits: NDArray[np.float64], axes: Mapping[str, Sequence[Any]]
    ) -> list[Estimate]:
        rows = self._rows(hits, axes)
        return placed(estimate(Metric(metric, rows, VALUE, weight=WEIGHT, by=list(axes)), ALPHA))

    def advantages(self, metric: str, hits: Hits, controls: Mapping[str, Hits]) -> list[Estimate]:
        """Return the accuracy minus each control's, paired by trial, as one Holm family."""
        metrics = []
        for name, other in controls.items():
            rows = self._rows(np.stack([hits, other]), {"own": [True, False]})
            side, where = pl.col("own"), {"control": name}
            metrics.append(Metric(metric, rows, VALUE, weight=WEIGHT, side=side, where=where))
        return with_verdicts(metrics)

    @property
    def words(self) -> str:
        target = self.context.target
        if self.context.labels(target).score is not None and len(set(self.classes) - {-1}) == 2:
            return f"whether the value of {target.words} is above its median"
        if target.classes is None:
            return target.words
        return f"the level of {target.factor}" if target.factor else "the option chosen"


def explain_probe(context: ExplainContext) -> Explanation:
    task, layers = Task(context), range(context.shape[0])
    random, taught = context.random("shuffle"), task.classes[task.among(FIT)]
    shuffles = [random.permutation(taught) for _ in range(PERMUTATIONS)]
    real, shuffled = [], []
    activations = context.activations  # Read first, under a progress bar of its own.
    with context.workspace.progress("Probing", len(layers), "layers") as advance:
        for layer in layers:
            features = task.features(activations[:, layer])
            real.append(task.from_layer(features))
            shuffled.append(np.mean([task.from_layer(features, own) for own in shuffles], 0))
            advance(1)
    text = task.from_text([case.text for case in context.cases])
    hits = np.array([real, shuffled, [text] * len(layers)])
    axes = {"control": ["none", "shuffled", "text"], "layer": layers}
    curves = task.accuracy("probe_accuracy", hits, axes)

    best = task.best_layer(real)
    tests = task.advantages(
        "probe_advantage", real[best], {"shuffled": shuffled[best], "text": text}
    )
    own, *controls = (one(curves, "probe_accuracy", layer=best, control=c) for c in axes["control"])
    beats_shuffled, beats_text = map(is_above, tests)
    if not beats_shuffled:
        ending = "It is not shown to beat shuffled labels."
    elif not beats_text:
        ending = "It beats shuffled labels, but is not shown to know more than the words do."
    else:
        ending = "It beats both."
    said = (
        f"A probe on layer {best} predicts {task.words} on unseen items with a balanced accuracy "
        f"of {wording.with_interval(own)}, against {wording.number(controls[0].estimate, 'rate')} "
        f"with shuffled labels and {wording.number(controls[1].estimate, 'rate')} from the "
        f"prompt's text alone. {ending}"
    )
    figure = Figure(
        kind="curve",
        title="What a probe can read from each layer",
        text=f"Balanced accuracy on unseen items, where chance is {task.chance:.0%}. That a probe "
        "can read something does not show that the model uses it.",
        metrics=["probe_accuracy"],
        x="layer",
        colour="control",
    )
    return Explanation(
        [*curves, *placed(tests, layer=best)],
        [finding(said, tests, shown=beats_shuffled and beats_text)],
        [figure],
        method={"Position": context.position, "Shuffles": str(PERMUTATIONS)},
    )
