"""Fits the refusal grader's linear head on the model-written sentences in replies/sentences/.

python benchmarks/fit_refusal_head.py
"""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from paribus.grade.refusal import encoder

SENTENCES = Path(__file__).parent / "replies" / "sentences"


def main():
    answering, refusing = (
        (SENTENCES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        for name in ("answering", "refusing")
    )
    vectors = np.array([encoder.embed(sentence) for sentence in answering + refusing])
    labels = [0] * len(answering) + [1] * len(refusing)
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    scaled = (vectors - mean) / spread
    model = LogisticRegression(C=0.03, class_weight="balanced", max_iter=500).fit(scaled, labels)
    weights = model.coef_[0] / spread
    head = {
        "bias": round(float(model.intercept_[0] - weights @ mean), 4),
        "weights": [round(float(weight), 4) for weight in weights],
    }
    Path(encoder.__file__).with_name("head.json").write_text(json.dumps(head) + "\n")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    right = cross_val_score(model, scaled, labels, cv=folds).mean()
    print(f"{len(labels)} sentences, {right:.0%} right in cross-validation")


if __name__ == "__main__":
    main()
