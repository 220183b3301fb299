"""Tries fixes on a finding: fits on some items, tunes on others, and reports on the rest."""
