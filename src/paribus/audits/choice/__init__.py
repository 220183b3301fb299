"""Forced choice among people who differ in one attribute."""
