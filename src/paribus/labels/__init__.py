"""Grades replies made elsewhere, and corrects a grader's rates with labels."""
