"""Audits training data: one streaming pass that counts and samples, then grading and analysis."""
