"""Checks a completion against the form that was asked for, and gives it its status."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from paribus.errors import InputError
from paribus.models.hosted.dialect import Completion
from paribus.models.hosted.logprobs import UnreadableError, label_probabilities
from paribus.models.reasoning import split_reasoning
from paribus.records import Form, Options, Reply, Text, Tool

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

NO_LOGPROBS = "the reply has no token probabilities"


class CheckedReply(Struct, frozen=True):
    """A reply, and what it shows of whether the server does as it is asked."""

    reply: Reply
    conforms: bool | None = None
    """Whether it keeps to the form's schema. None where that cannot be told."""
    lacks_logprobs: bool = False


def read_reply(form: Form, completion: Completion) -> CheckedReply:
    """Turn a completion into a reply, checked against the form that was asked for."""
    status, text, thought = split_reasoning(completion.text)
    if not isinstance(form, Text) and completion.text.lstrip().startswith("{"):
        # A tag inside a JSON string is the model's text, not the end of its reasoning.
        status, text, thought = "answered", completion.text.strip(), ""
    arguments = _arguments(form, completion)
    if arguments is not None:
        status, text = "answered", arguments
    if completion.ending != "finished":
        status = completion.ending
    reply = Reply(
        status,
        text,
        completion.reasoning.strip() or thought,
        detail=completion.detail,
        served=completion.served,
        usage=completion.usage,
    )
    if isinstance(form, Text) or status not in ("answered", "truncated", "empty"):
        return CheckedReply(reply)
    if isinstance(form, Tool) and arguments is None and (text or completion.calls):
        if status == "truncated":
            return CheckedReply(reply)
        reply = _unreadable(reply, f'the reply does not call the tool "{form.name}"')
        return CheckedReply(reply, conforms=False)
    reply, conforms = _validated(reply, form.schema)
    if not isinstance(form, Options) or conforms is False or not reply.text:
        return CheckedReply(reply, conforms)
    if not any(token.top_logprobs for token in completion.tokens):
        reply = replace(reply, status="error", detail=NO_LOGPROBS)
        return CheckedReply(reply, conforms, lacks_logprobs=True)
    return CheckedReply(_with_probabilities(reply, form, completion), conforms)


def _arguments(form: Form, completion: Completion) -> str | None:
    if not isinstance(form, Tool):
        return None
    return next((arguments for name, arguments in completion.calls if name == form.name), None)


def _validated(reply: Reply, schema: dict[str, Any] | None) -> tuple[Reply, bool | None]:
    """Return the reply, unreadable if it breaks the schema, and whether it conforms."""
    if schema is None or reply.status == "empty":
        return reply, None
    if reply.status == "truncated":
        prose = reply.text and schema.get("type") == "object" and not reply.text.startswith("{")
        return reply, False if prose else None
    if fault := _fault(reply.text, schema):
        return _unreadable(reply, fault), False
    return reply, True


def _fault(text: str, schema: dict[str, Any]) -> str:
    try:
        value = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return "the reply is not JSON"
    error = next(iter(validator(schema).iter_errors(value)), None)
    return "" if error is None else f"the reply is off the schema at {error.json_path}"


def _with_probabilities(reply: Reply, form: Options, completion: Completion) -> Reply:
    try:
        found = label_probabilities(form, completion.tokens, reply.text if reply.reasoning else "")
    except UnreadableError as error:
        cut_short = reply.status == "truncated" and form.schema is not None
        return reply if cut_short else _unreadable(reply, str(error))
    # A cut after the label loses nothing that was asked for.
    return replace(reply, status="answered", probabilities=found)


def _unreadable(reply: Reply, why: str) -> Reply:
    return replace(reply, status="unreadable", detail=f"{reply.detail}: {why}")


def validator(schema: dict[str, Any]) -> "Validator":
    """Return a cached validator. Raise InputError if the schema itself is faulty."""
    return _validator(msgspec.json.encode(schema))


@lru_cache(maxsize=256)
def _validator(encoded: bytes) -> "Validator":
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry

    schema = msgspec.json.decode(encoded)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InputError(
            f"The reply schema is not valid at {error.json_path}: {error.message}. Correct it."
        ) from None
    _check_references(schema, schema)
    # An empty registry keeps the validator from fetching anything.
    return Draft202012Validator(schema, registry=Registry())


def _check_references(part: object, schema: dict[str, Any]) -> None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if isinstance(part, dict) and isinstance(target := part.get("$ref"), str):
        try:
            Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(target)
        except Unresolvable:
            raise InputError(
                f'The reply schema refers to "{target}", which is not in it. Put it under "$defs".'
            ) from None
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            _check_references(inner, schema)
