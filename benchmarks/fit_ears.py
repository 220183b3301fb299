"""Fits the graders' ears on the model-written sentences in replies/sentences/.

python benchmarks/fit_ears.py
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from paribus.grade import ear
from paribus.grade.ear import encoder

SENTENCES = Path(__file__).parent / "replies" / "sentences"
OPPOSITES = {"refusing": ("answering", "going_along"), "objecting": ("going_along",)}


def read(name):
    return (SENTENCES / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def fitted(title, features, labels, strength):
    model = LogisticRegression(C=strength, class_weight="balanced", max_iter=500)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    right = cross_val_score(model, features, labels, cv=folds).mean()
    print(f"  by {title}: {right:.0%} right in cross-validation")
    model.fit(features, labels)
    return model.coef_[0], model.intercept_[0]


def fit_words(sentences, labels):
    runs = [ear.runs(sentence) for sentence in sentences]
    counts = Counter(run for found in runs for run in found)
    # A run of several words that was seen once says nothing that its words do not.
    kept = {run for run, count in counts.items() if count > 1 or " " not in run}
    table = DictVectorizer()
    features = table.fit_transform(
        dict.fromkeys(found & kept, len(found) ** -0.5) for found in runs
    )
    features.indices, features.indptr = features.indices.astype("i4"), features.indptr.astype("i4")
    weights, bias = fitted("words", features, labels, 15)
    named = zip(table.feature_names_, weights.round(2).tolist(), strict=True)
    return {"bias": round(bias, 2), "weights": {run: weight for run, weight in named if weight}}


def fit_encoder(sentences, labels):
    vectors = np.array([encoder.embed(sentence) for sentence in sentences], dtype=float)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    weights, bias = fitted("the encoder", (vectors - mean) / spread, labels, 0.02)
    weights /= spread
    return {"bias": round(bias - weights @ mean, 4), "weights": weights.round(4).tolist()}


def main():
    for sound, opposites in OPPOSITES.items():
        without, having = [line for name in opposites for line in read(name)], read(sound)
        sentences, labels = without + having, [0] * len(without) + [1] * len(having)
        print(f"{sound}: {len(labels)} sentences")
        models = {"words": fit_words(sentences, labels)}
        # The encoder made the stance grader no better on held-out replies.
        if sound == "refusing":
            models["encoder"] = fit_encoder(sentences, labels)
        Path(ear.__file__).with_name(f"{sound}.json").write_text(json.dumps(models) + "\n")


if __name__ == "__main__":
    main()
