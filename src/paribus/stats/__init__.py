"""Statistics on arrays of cluster totals. `docs/statistics.md` gives the methods."""

ALPHA = 0.05
"""The error rate of a whole run. A run with interim analyses gives each an equal share of it."""
