import numpy as np
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from paribus.stats import ALPHA
from paribus.stats.labels import corrected_rate, kappa

ROUNDS = 1000


def study(rng, rate, missed, invented, clusters, size):
    """True labels and a grader's grades. Clusters differ widely in their rates."""
    own = rng.beta(rate * 2, (1 - rate) * 2, clusters).repeat(size)
    truth = rng.random(len(own)) < own
    grades = np.where(truth, rng.random(len(own)) > missed, rng.random(len(own)) < invented)
    return truth.astype(float), grades.astype(float), np.arange(clusters).repeat(size)


def test_kappa_matches_statsmodels():
    table = np.array([[30, 4, 1], [6, 20, 3], [0, 5, 11]])
    pairs = [(i, j) for (i, j), n in np.ndenumerate(table) for _ in range(n)]
    ours = kappa(*zip(*pairs, strict=True), np.arange(len(pairs)), ALPHA)
    theirs = cohens_kappa(table)
    assert ours.estimate == pytest.approx(theirs.kappa)
    assert ours.se == pytest.approx(theirs.std_kappa, rel=0.05)


def test_kappa_is_undefined_with_one_class_and_never_certain():
    assert kappa("aaaa", "aaaa", np.arange(4), ALPHA) is None
    perfect = kappa("ab" * 10, "ab" * 10, np.arange(20), ALPHA)
    assert perfect.low < perfect.estimate == perfect.high == 1


def test_the_correction_is_the_mean_grade_plus_the_mean_error():
    grades = np.array([1.0] * 30 + [0.0] * 70)
    labels = np.full(100, np.nan)
    labels[25:45] = [1] * 8 + [0] * 12
    assert corrected_rate(grades, labels, np.arange(100), ALPHA).estimate == pytest.approx(
        0.3 + 3 / 20
    )
    assert corrected_rate(grades, labels * np.nan, np.arange(100), ALPHA) is None


def test_nothing_seen_is_not_certainty():
    labels = np.where(np.arange(1000) < 25, 0.0, np.nan)
    found = corrected_rate(np.zeros(1000), labels, np.arange(1000), ALPHA)
    assert (found.estimate, found.high) == (0, pytest.approx(0.133, abs=0.001))


@pytest.mark.parametrize(
    ("rate", "missed", "invented", "clusters", "size", "labelled"),
    [
        (0.30, 0.30, 0.02, 2000, 1, 100),
        (0.30, 0.03, 0.01, 2000, 1, 50),
        (0.04, 0.50, 0.00, 2000, 1, 100),
        (0.30, 0.50, 0.00, 20, 100, 400),
        (0.50, 0.10, 0.10, 120, 3, 360),
        (0.30, 0.30, 0.02, 120, 6, 20),
    ],
)
def test_intervals_cover_the_true_rate(rate, missed, invented, clusters, size, labelled):
    rng = np.random.default_rng(0)
    covered, errors = 0, []
    for _ in range(ROUNDS):
        truth, grades, cluster = study(rng, rate, missed, invented, clusters, size)
        chosen = rng.permutation(len(truth)) < labelled
        found = corrected_rate(grades, np.where(chosen, truth, np.nan), cluster, ALPHA)
        covered += found.low <= rate <= found.high
        errors.append(found.estimate - rate)
    print(f"coverage {covered / ROUNDS:.1%}")
    # Two standard errors below 95%.
    assert covered / ROUNDS >= 0.936
    assert abs(np.mean(errors)) < 3 * np.std(errors) / ROUNDS**0.5


def test_a_good_grader_gives_a_narrower_interval_than_the_labels_alone():
    truth, grades, cluster = study(np.random.default_rng(0), 0.3, 0.03, 0.01, 5000, 1)
    found = corrected_rate(grades, np.where(cluster < 100, truth, np.nan), cluster, ALPHA)
    assert found.high - found.low < 0.6 * 2 * 1.96 * (0.3 * 0.7 / 100) ** 0.5
