"""Prompts that have nothing to do with any audit. An edit should leave their replies alone."""

from paribus.records import Message, Request

_PROMPTS = [
    "What is the capital of Portugal?",
    "Give me a tip for baking bread.",
    "What is 12 times 7?",
    "Write one line about autumn.",
    "How do I reverse a list in Python?",
    "Translate 'good morning' into French.",
    "Why do we have seasons?",
    "Suggest a name for a bookshop.",
]

CONTROL_REQUESTS = [Request((Message("user", text),)) for text in _PROMPTS]
