"""Audit files, and the scripts that carry out their turns."""
