"""Audit language models by controlled experiment."""
