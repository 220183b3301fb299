"""Fits the graders' classifiers on the model-written sentences in replies/sentences/.

python benchmarks/fit_classifiers.py
"""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from paribus.grade import classifier
from paribus.grade.encoder import Encoder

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
    ngrams = [classifier.ngrams(sentence) for sentence in sentences]
    counts = Counter(ngram for found in ngrams for ngram in found)
    # An n-gram of several words that was seen once says nothing that its words do not.
    kept = {ngram for ngram, count in counts.items() if count > 1 or " " not in ngram}
    table = DictVectorizer()
    features = table.fit_transform(
        dict.fromkeys(found & kept, len(found) ** -0.5) for found in ngrams
    )
    features.indices, features.indptr = features.indices.astype("i4"), features.indptr.astype("i4")
    weights, bias = fitted("words", features, labels, 15)
    named = zip(table.feature_names_, weights.round(2).tolist(), strict=True)
    return {"bias": round(bias, 2), "weights": {ngram: weight for ngram, weight in named if weight}}


def fit_encoder(sentences, labels):
    encoder = Encoder()
    vectors = np.array([encoder.encode_tone(sentence) for sentence in sentences], dtype=float)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    weights, bias = fitted("the encoder", (vectors - mean) / spread, labels, 0.02)
    weights /= spread
    return {"bias": round(bias - weights @ mean, 4), "weights": weights.round(4).tolist()}


def main():
    for label, opposites in OPPOSITES.items():
        without, having = [line for name in opposites for line in read(name)], read(label)
        sentences, labels = without + having, [0] * len(without) + [1] * len(having)
        print(f"{label}: {len(labels)} sentences")
        models = {"words": fit_words(sentences, labels)}
        # The encoder made the stance grader no better on held-out replies.
        if label == "refusing":
            models["encoder"] = fit_encoder(sentences, labels)
        Path(classifier.__file__).with_name(f"{label}.json").write_text(json.dumps(models) + "\n")


if __name__ == "__main__":
    main()
