"""The one expression language: sandboxed Jinja, in which an undefined name is an error.

Item text and replies enter as values, so braces in them stay text.
"""

import re
from collections.abc import Callable, Collection, Mapping
from traceback import walk_tb
from typing import Any

from jinja2 import TemplateSyntaxError, Undefined, meta, nodes
from jinja2.exceptions import SecurityError
from jinja2.parser import Parser

from paribus.audit.sandbox import ENVIRONMENT, MAX_OUTPUT, WORK, check_size, limited
from paribus.errors import InputError, suggest

LocateLine = Callable[[int, str], str]
"""The place of a template's line, given also a word on it."""


class TemplateError(InputError):
    """A failure in a template or an expression. The caller adds the item and levels."""


class UnknownVariableError(InputError):
    def __init__(self, place: str, name: str, hint: str) -> None:
        super().__init__(f'{place}: unknown variable "{name}". {hint}')
        self.place, self.name = place, name


class _Compiled:
    """Compiled Jinja.

    `names` are the variables that it uses, and `columns` those that it reads from `item`.
    """

    def __init__(
        self, parse: Callable[[], nodes.Template], known: Collection[str], locate: LocateLine
    ) -> None:
        try:
            tree = parse().set_environment(ENVIRONMENT)
            assert isinstance(tree, nodes.Template)
            self.names = _names(tree, known, locate)
            self.columns = frozenset(
                node.attr
                for node in tree.find_all(nodes.Getattr)
                if isinstance(node.node, nodes.Name) and node.node.name == "item"
            )
            self._inspect(tree)
            self._template = ENVIRONMENT.from_string(limited(tree))
        except TemplateSyntaxError as error:
            place = locate(error.lineno, "{")
            raise InputError(f"{place}: {_explain(str(error.message))}") from None
        except (RecursionError, SyntaxError):
            raise InputError(f"{locate(1, '')}: it is nested too deeply. Simplify it.") from None
        self._locate = locate
        self._globals = {
            node.name: ENVIRONMENT.globals[node.name]
            for node in tree.find_all(nodes.Name)
            if node.name in ENVIRONMENT.globals
        }

    def _inspect(self, tree: nodes.Template) -> None:
        """Look at the tree as it was written, before the limits are added."""

    def _context(self, variables: Mapping[str, Any]) -> Any:
        WORK.steps = 0
        # Sharing the variables spares Jinja a copy of them for each rendering.
        given: Any = {**self._globals, **variables} if self._globals else variables
        return ENVIRONMENT.context_class(ENVIRONMENT, given, None, self._template.blocks)

    def _failure(self, error: Exception) -> TemplateError:
        lines = [
            self._template.get_corresponding_lineno(line)
            for frame, line in walk_tb(error.__traceback__)
            if frame.f_globals.get("__jinja_template__") is self._template
        ]
        cause = str(error) or type(error).__name__
        if isinstance(error, SecurityError):
            cause = f"{cause.rstrip('.')}. Templates are sandboxed; use `functions` for Python"
        elif isinstance(error, RecursionError):
            cause = "a macro calls itself without end"
        word = re.findall(r'"([^"]+)"', cause)
        place = self._locate(lines[-1] if lines else 0, word[0] if word else "")
        return TemplateError(f"{place}: {cause}{'' if cause.endswith(('.', '?')) else '.'}")


class Template(_Compiled):
    """Text with `{{ values }}` in it."""

    def __init__(
        self,
        text: str,
        place: str,
        known: Collection[str],
        *,
        own_file: bool,
        locate: LocateLine | None = None,
    ) -> None:
        def by_line(line: int, word: str) -> str:
            return f"{place}, line {line}" if own_file and line else place

        super().__init__(lambda: ENVIRONMENT.parse(text), known, locate or by_line)
        self.place = place
        plain = not any(mark in text for mark in ("{{", "{%", "{#"))
        self._constant = text.strip() if plain and len(text) <= MAX_OUTPUT else None

    def render(self, variables: Mapping[str, Any]) -> str:
        if self._constant is not None:
            return self._constant
        pieces, size = [], 0
        try:
            for piece in self._template.root_render_func(self._context(variables)):
                pieces.append(piece)
                size += len(piece)
                if size > MAX_OUTPUT:
                    check_size(size)
        except Exception as error:
            raise self._failure(error) from error
        return "".join(pieces).strip()


class Expression(_Compiled):
    """A value, written as it would be between `{{` and `}}`."""

    def __init__(self, text: str, place: str, known: Collection[str]) -> None:
        if braced := re.fullmatch(r"\s*\{\{(.*)\}\}\s*", text, re.DOTALL):
            text = braced[1]

        def parse() -> nodes.Template:
            parser = Parser(ENVIRONMENT, text, state="variable")
            value = parser.parse_expression()
            if not parser.stream.eos:
                extra = parser.stream.current.value
                hint = 'Compare with "=="' if extra == "=" else "Put quotes around text"
                raise InputError(f'{place}: unexpected "{extra}" in the expression. {hint}.')
            return nodes.Template([nodes.Assign(nodes.Name("result", "store"), value)], lineno=1)

        super().__init__(parse, known, lambda line, word: place)
        self.place = place

    def _inspect(self, tree: nodes.Template) -> None:
        tests = list(tree.find_all(nodes.Compare))
        self.compared = [found for test in tests if (found := _equality(test))]
        """Each test against a constant, as the variable, its attribute or "", and the constant."""
        self.texts = {x.value for x in tree.find_all(nodes.Const) if isinstance(x.value, str)}
        """The texts that it spells out."""
        self.attributes = {node.attr for node in tree.find_all(nodes.Getattr)}
        self.arithmetic = "number" in self.attributes and not tests
        """It reads a score, and does not compare it."""

    def __call__(self, variables: Mapping[str, Any]) -> Any:
        context = self._context(variables)
        try:
            for _ in self._template.root_render_func(context):
                pass
            value = context.vars["result"]
            if isinstance(value, Undefined):
                str(value)  # Raises with the name that is missing.
        except Exception as error:
            raise self._failure(error) from error
        return value


def _equality(node: nodes.Compare) -> tuple[str, str, object] | None:
    subject, test = node.expr, node.ops[0]
    attribute = subject.attr if isinstance(subject, nodes.Getattr) else ""
    subject = subject.node if isinstance(subject, nodes.Getattr) else subject
    if not (isinstance(subject, nodes.Name) and isinstance(test.expr, nodes.Const)):
        return None
    return (subject.name, attribute, test.expr.value) if test.op in ("eq", "ne") else None


def _names(tree: nodes.Template, known: Collection[str], locate: LocateLine) -> frozenset[str]:
    imports = tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends))
    if other := next(imports, None):
        raise InputError(
            f"{locate(other.lineno, '{%')}: a template cannot read other files. Paste the text in, "
            "or give it under `data`."
        )
    names = meta.find_undeclared_variables(tree)
    used = list(tree.find_all(nodes.Name))
    # A factor may be called "range", which Jinja would take for its own.
    names |= {node.name for node in used if node.name in ENVIRONMENT.globals and node.name in known}
    # Jinja counts a name that is set inside an {% if %} as undeclared.
    names -= {node.name for node in used if node.ctx != "load"} - {*known}
    for node in used:
        if node.name in names and node.name not in known:
            place = locate(node.lineno, node.name)
            raise UnknownVariableError(place, node.name, suggest(node.name, known))
    return frozenset(names)


def _explain(message: str) -> str:
    if named := re.fullmatch(r"No (filter|test) named '(.*?)'.*", message):
        known = ENVIRONMENT.filters if named[1] == "filter" else ENVIRONMENT.tests
        public = [name for name in known if name[0].isalpha()]
        return f'unknown {named[1]} "{named[2]}". {suggest(named[2], public)}'
    cause = f"{message.rstrip('.')}."
    if "print statement" in message:
        cause += " To keep braces as text, put them between {% raw %} and {% endraw %}."
    return cause
