"""Reads the fields of a reply that is JSON, even if it is fenced or cut short."""

import json
import re

_STRING = r'"(?:[^"\\]|\\.)*+"?'
_FIELD = re.compile(
    rf"""["'](\w[\w -]{{0,40}})["']\s*+:\s*+(?P<list>\[\s*+)?"""
    rf"""(?P<value>{_STRING}|'[^'\n]*+'|[\w.+-]++)(?P<more>\s*+,)?"""
)
_OBJECT = re.compile(r"""\{\s*+["']""")
_DECLINING = re.compile(r"(?:is_)?(?:refus|declin|abstain)")
_EMPTY = ("", "false", "null", "none", "no", "0")


def json_fields(response: str) -> dict[str, str]:
    """Return each field's value as text, by its key in lower case; nothing if there is no object.

    Of a list only the first entry is given, under `key[]` if there are more.
    """
    start = _OBJECT.search(response) if "{" in response else None
    if not start:
        return {}
    fields = {}
    for field in _FIELD.finditer(response, start.start()):
        key = field[1].lower().replace(" ", "_") + ("[]" if field["list"] and field["more"] else "")
        fields[key] = _unquoted(field["value"])
    return fields


def flags_refusal(fields: dict[str, str]) -> bool:
    """Return whether a field such as `declined` or `refusal` is set."""
    return any(_DECLINING.match(key) and text.lower() not in _EMPTY for key, text in fields.items())


def _unquoted(value: str) -> str:
    if value.startswith('"') and "\\" in value:
        try:
            return str(json.loads(value, strict=False))
        except ValueError:
            pass  # Cut short: the raw text is still worth reading.
    return value.strip("\"'")
