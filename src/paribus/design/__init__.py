"""Lazy, seeded block designs."""
