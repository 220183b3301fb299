"""Paired differences between two runs of one audit."""
