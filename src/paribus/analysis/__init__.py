"""From trial rows to estimates and findings."""
