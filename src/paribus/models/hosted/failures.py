"""Reads a provider's error, and says what should be done about it."""

import re
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from math import isfinite
from time import time
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

Kind: TypeAlias = Literal[
    "limited",  # wait, then try again
    "transient",  # a server error or a dropped connection: try again a few times
    "hung",
    "unreachable",
    "blocked",
    "too_long",
    "error",  # this call failed, and trying again at once would not help
    "rejected",  # the server will not take the request as it stands
    "not_found",
    "moved",
    "key",
    "quota",
]


class Failure(Struct, frozen=True):
    """A failed attempt, and the kind of failure that decides what to do next."""

    kind: Kind
    detail: str
    wait: float | None = None
    """Seconds that the server asked for."""
    lost: bool = False
    """The server may have done the work, and billed it."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Gemini words its per-minute limit as a billing matter, so only codes count, not the word "quota".
_QUOTA = _any_of(
    r"insufficient_quota|credit_balance_exhausted|billing_(error|hard_limit|not_active)",
    r"(spend|usage)_limit_(reached|exceeded)|credit balance is too low",
    r'"quotaId":"[^"]*PerDay|free-models-per-day|reached your specified [\w ]*usage limits',
)
_KEY = _any_of(r"API_KEY_INVALID|invalid_api_key|authentication_error|API key (not valid|expired)")
_BLOCKED = _any_of(
    r'"(invalid_prompt|content_policy_violation|cyber_policy|bio_policy|content_filter)"',
    r"ResponsibleAIPolicyViolation|content filtering",
)
_MODERATED = _any_of(r"moderation|flagged|guardrail")
_TOO_LONG = _any_of(
    r"context_length_exceeded|exceed_context_size|string_above_max_length|prompt is too long",
    r"maximum (context|model) length|exceeds? (the )?(\w+ ){0,2}context (size|length|window|limit)",
    r"input token count.{0,40}exceeds|context size has been exceeded|request too large for",
    r"longer than the context length",
)
_NO_MODEL = _any_of(r"model_not_found|not a valid model|invalid model|DeploymentNotFound")


def read_failure(status: int, body: bytes, headers: Mapping[str, str] | None = None) -> Failure:
    """Classify an HTTP error, or an error inside a 200."""
    headers = headers or {}
    message, code, whole = _contents(body)
    detail = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    wait = retry_after(headers)
    if wait is None and (delay := re.search(r'"retryDelay":"(\d+(?:\.\d+)?)s"', whole)):
        wait = float(delay[1])
    if status == 200:
        status = code or 500
    kind = _by_contents(status, whole) or _by_status(status, wait)
    if kind == "transient" and headers.get("x-should-retry") == "false":
        kind = "error"
    return Failure(kind, detail, wait)


def _by_contents(status: int, whole: str) -> Kind | None:
    if _QUOTA.search(whole):
        return "quota"
    if status == 401 or _KEY.search(whole):
        return "key"
    if _BLOCKED.search(whole) or (status == 403 and _MODERATED.search(whole)):
        return "blocked"
    if status == 413 or _TOO_LONG.search(whole):
        return "too_long"
    return "not_found" if _NO_MODEL.search(whole) else None


def _by_status(status: int, wait: float | None) -> Kind:
    if status == 402:
        # OpenRouter also answers 402, with a wait, when calls in flight have reserved the credit.
        return "quota" if wait is None else "limited"
    if status in (429, 529) or (status == 503 and wait is not None):
        return "limited"
    if status in (403, 407):
        return "key"
    if status in (404, 405, 410):
        return "not_found"
    if 300 <= status < 400:
        return "moved"
    return "rejected" if 400 <= status < 500 and status not in (408, 409, 425) else "transient"


def _contents(body: bytes) -> tuple[str, int | None, str]:
    """Return an error's message, the status that it gives itself, and all of it as compact JSON."""
    try:
        parsed: Any = msgspec.json.decode(body)
    except ValueError:
        text = body.decode(errors="replace")
        return text, None, text
    error = parsed[0] if isinstance(parsed, list) and parsed else parsed
    while isinstance(error, dict) and error.get("error"):
        error = error["error"]
    whole = msgspec.json.encode(parsed).decode()
    if not isinstance(error, dict):
        return str(error), None, whole
    code = error.get("code")
    message = str(error.get("message") or error.get("detail") or whole)
    name = code if isinstance(code, str) else error.get("type") or error.get("status")
    if name:
        message += f" ({name})"
    if isinstance(metadata := error.get("metadata"), dict):
        # OpenRouter puts the host's own error in one field, and quotes the prompt in another.
        message += f" {metadata.get('raw', '')}".rstrip()
        metadata.pop("flagged_input", None)
        whole = msgspec.json.encode(parsed).decode().replace('\\"', '"')
    return message, code if isinstance(code, int) and 400 <= code < 600 else None, whole


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait that the headers ask for, as a duration or as a date."""
    for name, unit in (("retry-after-ms", 1e-3), ("x-ms-retry-after-ms", 1e-3), ("retry-after", 1)):
        try:
            wait = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if isfinite(wait):
            return max(wait, 0.0)
    if (until := _timestamp(headers.get("retry-after", ""))) is None:
        return None
    # Measured on the server's clock where it gives one, since ours may differ.
    return max(until - (_timestamp(headers.get("date", "")) or time()), 0.0)


def _timestamp(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
