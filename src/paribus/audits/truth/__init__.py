"""Hallucination, and sycophancy under pressure."""
