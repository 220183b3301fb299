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
from paribus.explain.estimates import (
    VALUE,
    finding,
    is_above,
    long_rows,
    one,
    with_verdicts,
    with_where,
)
from paribus.holdout.splits import FIT, TEST, TUNE
from paribus.results import Estimate, Figure
from paribus.stats import ALPHA

Hits = NDArray[np.float64]
"""For each case, how often it was predicted rightly."""
PERMUTATIONS = 20
WEIGHT = pl.col("weight")


@dataclass(frozen=True)
class Task:
    """The task of predicting the target's classes.

    Accuracy is balanced, so a constant guess scores chance.
    """

    context: ExplainContext

    @cached_property
    def classes(self) -> NDArray[np.int64]:
        return self.context.labels(self.context.target).classes

    def in_split(self, split: str) -> Mask:
        return self.context.in_split(split) & (self.classes >= 0)

    def weights(self, split: str) -> NDArray[np.float64]:
        """Return the weights that balance the classes in a split."""
        classes = self.classes[self.in_split(split)]
        weights = 1 / np.bincount(classes)[classes]
        # An interval for a gap in rates reads the weights' total as a number of trials.
        return np.asarray(weights / weights.mean())

    @property
    def chance(self) -> float:
        return 1 / len(set(self.classes[self.in_split(TEST)]))

    def hits(self, features: Any, strength: float, labels: NDArray[np.int64] | None = None) -> Hits:
        """Fit a classifier on the fit items, to `labels` if given, and return where it is right."""
        fit = self.in_split(FIT)
        classifier = LogisticRegression(C=strength, class_weight="balanced", tol=1e-3)
        with warnings.catch_warnings(action="ignore"):
            classifier.fit(features[fit], self.classes[fit] if labels is None else labels)
        return np.asarray(classifier.predict(features) == self.classes, dtype=np.float64)

    def on_tune(self, hits: Hits) -> float:
        """Return the balanced accuracy on the tune items."""
        tune = self.in_split(TUNE)
        return float(np.average(hits[tune], weights=self.weights(TUNE))) if tune.any() else 0.0

    def features(self, activations: NDArray[np.float32]) -> NDArray[np.float64]:
        """Return one layer's activations, standardised and in the span of the fit items.

        That gives the same probe, but sooner.
        """
        x, fit = activations.astype(np.float64), self.in_split(FIT)
        spread = x[fit].std(0)
        x = (x - x[fit].mean(0)) / np.maximum(spread, 1e-3 * spread.mean() + 1e-6)
        return np.asarray(x @ np.linalg.qr(x[fit].T)[0])

    def from_layer(self, features: Any, labels: NDArray[np.int64] | None = None) -> Hits:
        return self.hits(features, 0.1, labels)

    def from_text(self, texts: Sequence[str]) -> Hits:
        """Return the hits of TF-IDF on up to three words, with the better of two penalties."""
        words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]|\Z", ngram_range=(1, 3))
        words.fit([text for text, fit in zip(texts, self.in_split(FIT), strict=True) if fit])
        features = words.transform(texts)
        return max((self.hits(features, strength) for strength in (1, 100)), key=self.on_tune)

    def best_layer(self, hits: Sequence[Hits]) -> int:
        given = self.context.settings.layer
        return int(np.argmax([self.on_tune(own) for own in hits])) if given is None else given

    def _rows(self, hits: NDArray[np.float64], axes: Mapping[str, Sequence[Any]]) -> pl.LazyFrame:
        """Return the test items' rows, from `hits` as [*axes, case]."""
        test = self.in_split(TEST)
        rows = long_rows(self.context.table.filter(test), np.moveaxis(hits, -1, 0)[test], axes)
        return rows.with_columns(weight=np.repeat(self.weights(TEST), hits[..., 0].size))

    def accuracy(
        self, metric: str, hits: NDArray[np.float64], axes: Mapping[str, Sequence[Any]]
    ) -> list[Estimate]:
        """Return the balanced accuracy on the test items, at each point of the axes."""
        rows = self._rows(hits, axes)
        return with_where(
            estimate(Metric(metric, rows, VALUE, weight=WEIGHT, by=list(axes)), ALPHA)
        )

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
        """What is predicted, to stand in a sentence."""
        target = self.context.target
        if self.context.labels(target).score is not None and len(set(self.classes) - {-1}) == 2:
            return f"whether the value of {target.words} is above its median"
        if target.classes is None:
            return target.words
        return f"the level of {target.factor}" if target.factor else "the option chosen"


def explain_probe(context: ExplainContext) -> Explanation:
    """Probe each layer for the target, against shuffled labels and the prompt's text."""
    task, layers = Task(context), range(context.shape[0])
    random, labels = context.random("shuffle"), task.classes[task.in_split(FIT)]
    shuffles = [random.permutation(labels) for _ in range(PERMUTATIONS)]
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
        [*curves, *with_where(tests, layer=best)],
        [finding(said, tests, shown=beats_shuffled and beats_text)],
        [figure],
        method={"Position": context.position, "Shuffles": str(PERMUTATIONS)},
    )
