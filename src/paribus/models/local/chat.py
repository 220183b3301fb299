"""Turns a request's messages into the tokens that the model reads."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import Environment, TemplateError, meta
from transformers import AutoTokenizer

from paribus.errors import InputError
from paribus.models.local.source import Source
from paribus.models.local.vocabulary import Tokens, Vocabulary
from paribus.models.local.worker import first_line, quiet
from paribus.models.reasoning import REASONING_TAG
from paribus.records import Request, Text, Tool

# Some templates print today's date, and one request must mean one prompt on any day.
_TODAY = datetime(2026, 1, 1)
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_NOT_SWITCHES = {"messages", "tools", "add_generation_prompt", "raise_exception", "strftime_now"}
_OPEN_REASONING = re.compile(rf"<{REASONING_TAG}>\s*\Z")
_GENERATION_TAG = re.compile(r"{%-?\s*(end)?generation\s*-?%}")
_ARGUMENTS = {"paribus_placeholder": 0}


@dataclass(frozen=True)
class Prompt:
    """A request as the model reads it."""

    tokens: Tokens
    lead: str
    """Spaces cut from the end, because tokenizers join a space to the word after it."""
    opened: str
    """The tag of a reasoning block that the template began for the model."""
    seed: bytes = b""
    """Of the reply's random draws."""


class Chat:
    """A model's tokenizer and chat template."""

    def __init__(self, source: Source) -> None:
        self._spec = source.spec
        try:
            with quiet():
                self.tokenizer: Any = AutoTokenizer.from_pretrained(
                    source.folder, trust_remote_code=False
                )
            self.vocabulary = Vocabulary(self.tokenizer)
            # Without its files, transformers makes up a tokenizer that knows no words.
            if not self.vocabulary.decode(list(self.vocabulary.continuation("a"))):
                raise ValueError("its vocabulary is missing")
        except Exception as error:
            raise InputError(
                f'Model "{source.spec}": its tokenizer cannot be loaded: {first_line(error)}. '
                "Save a fast tokenizer (tokenizer.json) beside the weights."
            ) from error
        self.plain = not self.tokenizer.chat_template
        if self.plain:
            self.tokenizer.chat_template = (
                files(__package__).joinpath("plain.j2").read_text("utf-8")
            )
        try:
            text = _GENERATION_TAG.sub("", self.tokenizer.get_chat_template())
            tree = Environment(extensions=["jinja2.ext.loopcontrols"]).parse(text)
            names = meta.find_undeclared_variables(tree)
        except (TemplateError, ValueError) as error:
            raise InputError(
                f'Model "{source.spec}": its chat template is broken: {first_line(error)}. '
                "Correct it."
            ) from error
        self.switches = {name for name in names - _NOT_SWITCHES if not name.endswith("_token")}

    def prompt(self, request: Request) -> Prompt:
        """Render and tokenize a request. Raise InputError if the template cannot express it."""
        mark = self.vocabulary.mark_for("".join(message.content for message in request.messages))
        messages: list[dict[str, Any]] = [
            {"role": message.role, "content": self.vocabulary.defuse(message.content, mark)}
            for message in request.messages
        ]
        switches = {k: v for k, v in request.sampling.params.items() if k in self.switches}
        self._require_system(messages, switches)
        if isinstance(request.form, Tool):
            text = self._up_to_arguments(messages, request.form, mark, switches)
        else:
            text = self._render(messages, switches, add_generation_prompt=True)
        opened = match[0] if (match := _OPEN_REASONING.search(text)) else ""
        if opened and not isinstance(request.form, Text):
            can_stop = "enable_thinking" in self.switches
            hint = "Pass --param enable_thinking=false, or ask" if can_stop else "Ask"
            raise InputError(
                f'Model "{self._spec}" begins every reply by reasoning, so the start of its reply '
                f"is neither an option nor JSON. {hint} for text with --readout sample."
            )
        trimmed = text.rstrip(" ")
        return Prompt(self.vocabulary.prompt(trimmed, mark), text[len(trimmed) :], opened)

    def _render(self, messages: list[dict[str, Any]], switches: dict[str, Any], **how: Any) -> str:
        try:
            template = self.tokenizer.get_chat_template(tools=how.get("tools"))
            template = _NOW.sub(lambda call: json.dumps(_TODAY.strftime(call[2])), template)
            return str(
                self.tokenizer.apply_chat_template(
                    messages, tokenize=False, chat_template=template, **switches, **how
                )
            )
        except (TemplateError, TypeError, ValueError) as error:
            roles = [message["role"] for message in messages]
            hint = "Move the system message into the first user turn"
            raise InputError(
                f'Model "{self._spec}": its chat template rejects the turns [{", ".join(roles)}]: '
                f"{first_line(error)}. {hint if 'system' in roles else 'Change them'}, "
                "or use another model."
            ) from error

    def _require_system(self, messages: list[dict[str, Any]], switches: dict[str, Any]) -> None:
        """Refuse a template that silently drops a system message, which voids an experiment."""
        tags = {i: f"paribus{i}system" for i, m in enumerate(messages) if m["role"] == "system"}
        if not tags:
            return
        tagged = [m | {"content": tags.get(i, "text")} for i, m in enumerate(messages)]
        text = self._render(tagged, switches, add_generation_prompt=True)
        if not all(tag in text for tag in tags.values()):
            raise InputError(
                f'Model "{self._spec}": its chat template leaves out the system message. '
                "Move that text into the first user turn, or use another model."
            )

    def _up_to_arguments(
        self, messages: list[dict[str, Any]], tool: Tool, mark: str, switches: dict[str, Any]
    ) -> str:
        """Force a call by having the template write one, and cutting it off at its arguments."""
        description = self.vocabulary.defuse(tool.description, mark)
        function = {"name": tool.name, "description": description, "parameters": tool.schema}
        tools = [{"type": "function", "function": function}]
        called = {"name": tool.name, "arguments": _ARGUMENTS}
        call = {"id": "call00001", "type": "function", "function": called}
        answer = {"role": "assistant", "content": "", "tool_calls": [call]}
        text = self._render([*messages, answer], switches, tools=tools)
        head, found, _ = text.rpartition(json.dumps(_ARGUMENTS))
        render = partial(self._render, messages, switches)
        if not found or render(tools=tools) == render():
            raise InputError(
                f'Model "{self._spec}": its chat template has no tool calls with JSON arguments. '
                "Ask for JSON instead, or use another model."
            )
        return head
