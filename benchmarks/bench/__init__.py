"""Paribus beside its peers, and at full size. `docs/scale.md` holds the figures."""
