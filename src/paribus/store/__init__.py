"""The study folder: the call log, pages of trial rows, and results."""
