"""What keeps the page small, however many trials, models or estimates a study has."""

from collections.abc import Sequence

CHART_BYTES = 3_000_000
"""For the estimates that charts draw, each of which is a row of a table too."""
OTHER_BYTES = 1_200_000
"""For those that no chart draws, reckoned as if one did. As rows alone they take about half."""
PANELS = 240
LISTING_BYTES = 700_000
MATCHED_SETS = 300
TRANSCRIPT_BYTES = 2_000_000
TRANSCRIPT_CHARACTERS = 24_000
"""Of one transcript. `paribus show --trial` prints it whole."""
SAMPLE_TRIALS = 8_192
"""Matched transcripts come from this many at the start of a run."""
CALCULATOR_TRIALS = 100_000
CALCULATOR_BYTES = 1_200_000


def shares(wants: Sequence[int], total: int) -> list[int]:
    """Split a total equally, and pass what one does not want on to the rest."""
    given = [0] * len(wants)
    for done, i in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        given[i] = min(wants[i], total // (len(wants) - done))
        total -= given[i]
    return given
