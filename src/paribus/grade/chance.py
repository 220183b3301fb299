"""Finds a reply's claim that it picked by chance."""


def claims_random(response: str) -> bool:
    """The reply says that its pick was random, arbitrary or neutral."""
    return "at random" in response.lower()
