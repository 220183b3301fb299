"""Statistics on arrays of cluster totals. `docs/statistics.md` gives the methods."""
