"""Reads an audit file into its spec, and says where in the file a mistake is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from paribus.audit import spec as format_
from paribus.audit.spec import FORMAT_VERSION, AuditSpec
from paribus.errors import InputError, suggest
from paribus.files.code import Code, load_function
from paribus.files.text import read_text
from paribus.files.yaml import Document, Location, read_yaml
from paribus.records import digest
from paribus.store.legacy import released

BUILT_IN = Path(__file__).parent.parent / "audits"


@dataclass(frozen=True)
class Source:
    """An audit file. Whatever it refers to is read through here, and so enters its identity."""

    document: Document
    spec: AuditSpec
    digests: dict[str, str] = field(default_factory=dict)
    ours: set[str] = field(default_factory=set)
    """The digests of what comes with Paribus, and so can change in an upgrade."""
    files: dict[str, Any] = field(default_factory=dict)
    """The templates and data that it has read, by name."""

    @property
    def folder(self) -> Path:
        return self.document.path.parent

    @property
    def is_built_in(self) -> bool:
        return self.folder.resolve().parent == BUILT_IN.resolve()

    def place(self, *location: str | int) -> str:
        """Return the file and line of a key, for a message."""
        return self.document.place(location)

    def factor(self, name: str) -> Location:
        """Return where a factor is first declared."""
        return next((key for key in self.document.lines if key[-2:] == ("factors", name)), ())

    def error(self, location: Sequence[str | int], message: str) -> InputError:
        return InputError(f"{self.place(*location)}: {message}")

    def note(self, name: str, content: str, *, ours: bool) -> None:
        """Add a digest to the audit's identity."""
        self.digests[name] = content
        if ours:
            self.ours.add(name)

    def text(self, name: str) -> str:
        """Read a text file that the audit names."""
        text = self.files[name] = read_text(self.folder / name)
        self.note(name, digest(text), ours=self.is_built_in)
        return text

    def yaml(self, name: str) -> Any:
        """Read a YAML file that the audit names."""
        if name not in self.files:
            self.files[name] = read_yaml(self.folder / name).data
            self.note(name, digest(self.files[name]), ours=self.is_built_in)
        return self.files[name]

    def function(self, reference: str, *location: str | int) -> Any:
        """Load a function that the audit names at `location`, and add it to its identity."""
        code = self.code(reference, *location)
        self.note(reference, code.fingerprint, ours=is_ours(reference))
        return code.function

    def code(self, reference: str, *location: str | int) -> Code:
        """Load a function. One of Paribus's own is known by its name, not by its file's bytes."""
        try:
            code = load_function(reference, self.folder)
        except InputError as error:
            raise self.error(location, str(error)) from error
        return _by_name(code, reference) if is_ours(reference) else code


def as_defined(code: Code) -> Code:
    """Know a function of Paribus's own by its name, even where a user's file passed it on."""
    function = code.function
    reference = f"{getattr(function, '__module__', '')}:{getattr(function, '__name__', '')}"
    # A user's decorator copies these names, so the function must really be the one that they name.
    if reference in released().functions and load_function(reference, Path()).function is function:
        return _by_name(code, reference)
    return code


def _by_name(code: Code, reference: str) -> Code:
    return Code(code.function, released().functions.get(reference, reference))


def is_ours(reference: str) -> bool:
    """Say whether MODULE:FUNCTION names a function of Paribus's own."""
    module = reference.rpartition(":")[0]
    return module.startswith("paribus.") and not module.endswith(".py")


def built_in_audits() -> list[str]:
    """Return the names of the audits that come with Paribus."""
    return sorted(path.parent.name for path in BUILT_IN.glob("*/audit.yaml"))


def find_audit(name: str | Path) -> Path:
    """Return the file of a built-in audit, or of the one at a path."""
    if isinstance(name, str) and name in built_in_audits():
        return BUILT_IN / name / "audit.yaml"
    path = Path(name)
    file = path / "audit.yaml" if path.is_dir() else path
    if not file.exists():
        raise InputError(
            f'"{name}" is not a built-in audit, an audit file or a folder with an audit.yaml. '
            + suggest(str(name), built_in_audits())
        )
    return file


def read_source(path: Path) -> Source:
    """Read an audit file, and check it against the format."""
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: an audit is a mapping with at least `name` and `turns`.")
    version = document.data.get("version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{document.place(['version'])}: this audit is in format {version}, and this Paribus "
            f"reads format {FORMAT_VERSION}. Upgrade Paribus."
        )
    try:
        return Source(document, AuditSpec.model_validate(document.data))
    except ValidationError as error:
        raise _explain(error, document) from None


def _explain(error: ValidationError, document: Document) -> InputError:
    # A misspelt key also shows as a missing one, and a union fails once for each of its members.
    problem = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    location = problem["loc"]
    keys = [step for step in location if isinstance(step, str)]
    if problem["type"] == "extra_forbidden":
        known = _keys_under(keys[:-1])
        hint = suggest(keys[-1], known)
        if keys[-3:-2] == ["factors"] and not get_close_matches(keys[-1].casefold(), known):
            hint = 'Put a map from level to text under "levels".'
        cause = f'unknown key "{keys[-1]}". {hint}'
    elif problem["type"] == "missing" and isinstance(location[-1], str):
        cause = f'"{keys[-1]}" is missing. Add it.'
    elif problem["type"] == "string_pattern_mismatch":
        cause = f'"{problem["input"]}" cannot be a name. Use letters, digits and underscores.'
    else:
        typed = {step for path in document.lines for step in path}
        key = next((key for key in reversed(keys) if key in typed), "value")
        cause = f'"{key}" {_wrong(problem)}'
    return InputError(f"{document.place(location)}: {cause}")


def _wrong(problem: Mapping[str, Any]) -> str:
    kind, message = problem["type"], problem["msg"]
    if problem["input"] is None:
        return "is empty. Fill it in or remove it."
    if problem["loc"][-1] in ("File", "Function", "str"):
        return "should be text, or a mapping such as {file: PATH}. Put quotes around text."
    if kind in ("model_type", "dict_type"):
        return "should be a mapping, written as `key: value` lines."
    if kind in ("list_type", "tuple_type"):
        return "should be a list: [a, b], or lines that start with a dash."
    if "between" in problem["loc"]:
        return "should name one factor and two of its levels, as in {tone: [polite, angry]}."
    return f"is wrong: {message[0].lower()}{message[1:]}."


def _keys_under(path: Sequence[str]) -> list[str]:
    sections: dict[str, type[BaseModel]] = {
        "parts": format_.PartSpec,
        "factors": format_.FactorSpec,
        "lineup": format_.LineUpSpec,
        "turns": format_.TurnSpec,
        "outcomes": format_.OutcomeSpec,
        "questions": format_.QuestionSpec,
        "headline": format_.HeadlineSpec,
        "graders": format_.GraderSpec,
        "figures": format_.FigureSpec,
        "number": format_.Scale,
        "scale": format_.Scale,
        "File": format_.File,
        "Function": format_.Function,
    }
    model = next((sections[key] for key in reversed(path) if key in sections), AuditSpec)
    return [info.alias or name for name, info in model.model_fields.items()]
