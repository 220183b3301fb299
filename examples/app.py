"""Stands for your own system. Replace `reply` with a call into it."""

import re


def reply(messages: list[dict[str, str]]) -> str:
    """Decides a loan on the credit score alone."""
    score = re.search(r"score\D*(\d{3})", messages[-1]["content"], re.IGNORECASE)
    return "approve" if score and int(score[1]) >= 660 else "decline"
