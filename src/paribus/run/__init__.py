"""Carries out runs. The runner is the only code that talks to a model."""
