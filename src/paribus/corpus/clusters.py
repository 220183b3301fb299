"""Groups unit vectors by similarity, with no set number of groups, so that small topics survive."""

import numpy as np
from numpy.typing import NDArray

from paribus.grade.encoder import Vectors

MIN_SIMILARITY = 0.3
"""Clusters merge while the mean cosine between their members is above this."""
_MAX_LINKED = 6000
"""Linking takes memory by the square. Later vectors join the cluster that they are most like."""


def cluster(vectors: Vectors) -> NDArray[np.int64]:
    """Return each vector's cluster, or -1 for none. The vectors must come in random order."""
    from sklearn.cluster import AgglomerativeClustering  # type: ignore[import-untyped]

    if len(vectors) < 2:
        return np.zeros(len(vectors), np.int64)
    first = vectors[:_MAX_LINKED]
    linker = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - MIN_SIMILARITY
    )
    labels = [np.asarray(linker.fit_predict(first), np.int64)]
    centres = np.stack([first[labels[0] == k].mean(0) for k in range(labels[0].max() + 1)])
    for at in range(_MAX_LINKED, len(vectors), _MAX_LINKED):
        similarity = vectors[at : at + _MAX_LINKED] @ centres.T
        labels.append(np.where(similarity.max(1) >= MIN_SIMILARITY, similarity.argmax(1), -1))
    return np.concatenate(labels)
