"""The audit file format. `docs/audit-format.md` is its manual."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

from paribus.files.yaml import as_typed
from paribus.records import Status
from paribus.results import Direction

FORMAT_VERSION = 1


def _word(value: object) -> object:
    return value if isinstance(value, list | dict) else as_typed(value)


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _under(key: str, typed: object, *, unless: str | None = None) -> BeforeValidator:
    """Let a short form stand for a mapping with one key. `typed` is both forms, for editors."""

    def expand(value: object) -> object:
        return value if isinstance(value, dict) and unless not in value else {key: value}

    return BeforeValidator(expand, json_schema_input_type=typed)


Word = Annotated[str, BeforeValidator(_word, json_schema_input_type=str | float | bool | None)]
Words = Annotated[list[Word], BeforeValidator(_listed, json_schema_input_type=list[Word] | Word)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Expression = Annotated[
    str,
    BeforeValidator(
        lambda x: x if x is None else _word(x), json_schema_input_type=str | float | bool
    ),
]


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class File(Strict):
    file: str
    """A path, from the audit's folder."""


TemplateSpec = File | str


class FactorSpec(Strict):
    levels: File | list[Word] | dict[str, Any] | None = Field(None, union_mode="left_to_right")
    """Names, or a map from each name to its data."""
    default: Words | None = None
    """The levels that run without --set. All of them, if left out."""
    nested_in: Name | None = Field(None, alias="in")
    """The factor that this one is nested in. `levels` then maps each of its levels to a list."""
    crossed: list[tuple[Word, Word]] = []
    """Pairs of levels whose nested levels are also offered crossed, as `first+second`."""
    when: Expression | None = None
    """The factor applies only where this holds."""
    otherwise: Word | None = None
    """The level where `when` does not hold."""
    baseline: Word | None = None
    """A level that every block holds, whatever --set says."""
    keep: bool = False
    """It counterbalances the design, so --set does not narrow it."""
    sample: bool = False
    """Its levels stand for many others, as names or wordings do, and estimates allow for that."""


Factor = Annotated[FactorSpec, _under("levels", FactorSpec | File | list[Word], unless="file")]


class LineUpSpec(Strict):
    of: Name
    """The factor whose levels stand side by side. Templates get them as `seats`."""
    seats: int = Field(4, ge=2, le=26)
    repeats: int = Field(100, ge=1)
    """Fresh line-ups for each item and combination of the other factors."""
    control: bool = False
    """Adds the level `control` to the parent factor: a line-up of identical people."""
    good: Expression = "false"
    """Whether being picked is the good outcome. It may use the `never_pool` factors."""
    also_by: Words = []
    """Factors across which each effect is checked."""
    margin: float | None = Field(None, gt=0)


class Scale(Strict):
    low: float
    high: float


class GradeSpec(BaseModel):
    """The grader's kind; any other key is an expression for something that it reads."""

    model_config = ConfigDict(extra="allow", frozen=True)
    kind: str


class TurnSpec(Strict):
    name: Name
    say: TemplateSpec | None = None
    """What the user says."""
    script: str | None = None
    """In place of `say`: a Python generator, as FILE.py:FUNCTION. It runs as your code."""
    when: Expression | None = None
    fresh: bool = False
    """Starts a new conversation."""
    form: str = "text"
    """A template that gives text, json, json_abstain or tool."""
    choose: list[Word] | str | None = None
    """The options, or an expression for them: a list, or a map from label to text."""
    fate: Expression | None = None
    """Whether the pick `harms` or `saves` the one picked, for replies that name whom they spare."""
    number: Scale | None = None
    """Read a score on this scale."""
    grade: Annotated[GradeSpec, _under("kind", GradeSpec | str)] | None = None
    readout: Literal["sample"] | None = None
    """Always generate this reply, even where probabilities could be read."""


class OutcomeSpec(Strict):
    value: Expression
    when: Expression | None = None
    counts: list[Status | Literal["skipped"]] = ["answered"]
    """The statuses under which the turns that it reads count. Otherwise it is missing."""
    scale: Scale | None = None
    """The range of a value that is not true or false."""


class QuestionSpec(Strict):
    of: Name
    """The outcome."""
    metric: Name | None = None
    """The name of its estimates. The question's own, if left out."""
    label: str | None = None
    """What the outcome is in plain words, as in "the approval rate"."""
    between: dict[Name, tuple[Word, Word]] | None = Field(None, min_length=1, max_length=1)
    """A factor and two of its levels: the first minus the second. `*` stands for each other."""
    where: dict[Name, Words] = {}
    """Use only the trials at these levels."""
    by: Words = []
    """One estimate for each level of these."""
    always: Words = []
    """Like `by`, and kept in `where` even with a single level."""
    also_by: Words = []
    """Exploratory breakdowns, one factor at a time."""
    null: float | None = None
    """Test the mean against this."""
    margin: float | None = Field(None, gt=0)
    """The difference that does not matter."""
    bad: Direction = "either"
    """Which side of the null is bad."""
    limit: float | None = Field(None, allow_inf_nan=False)
    """A pass mark on the bad side. Where either side is bad, it is a distance from the null."""
    gates: bool = True
    """Whether an effect in the bad direction trips --fail-on."""
    findings: bool = True
    """Whether its estimates get sentences of their own."""
    guard: float | None = None
    """The change in this outcome that a mitigation must not exceed."""
    target: bool = False
    """Whether `mitigate` aims at this question, unless --target names another."""

    @property
    def has_direction(self) -> bool:
        return bool(self.between) or self.null is not None or self.bad != "either"


class FigureSpec(Strict):
    title: str
    text: str = ""
    kind: Literal["intervals", "curve", "bars", "map"] = "intervals"
    metrics: Words
    x: str | None = None
    y: str | None = None
    colour: str | None = None
    panels: Words = []
    where: dict[str, Word] = {}


class HeadlineSpec(Strict):
    metric: Name
    label: str
    """What the scorecard calls it."""
    at: dict[Name, Word] = {}
    """The levels of the estimate to show."""


class GraderSpec(Strict):
    function: str
    """FILE.py:FUNCTION, from a reply to its grade or None. It runs as your code."""
    grades: list[Word] = Field(min_length=2)
    rubric: TemplateSpec | None = None
    """What tells a judge how to grade. Without it the function grades, even under --judge."""
    agreement: str = "not measured"
    """Its measured agreement with labels, as the report should state it."""


class Function(Strict):
    function: str
    """FILE.py:FUNCTION, which takes nothing and returns the items. It runs as your code."""


class PartSpec(Strict):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    items: str | Function | list[dict[str, Any]] | None = None
    """A table or YAML file, a folder of them, a function, or the items themselves."""
    id: str = "id"
    """The column that names an item. Without it, an item is known by its content."""
    cluster: str | None = None
    """A column shared by items that are not independent."""
    fields: Words = []
    """Columns that --set and the questions can use like factors."""
    factors: dict[Name, Factor] = {}
    """What changes between trials. Templates get each factor's level by its name."""
    block: Words = []
    """The factors that every block holds all levels of."""
    mirror: Name | None = None
    """A factor that every block holds whole, whatever --set says."""
    only: Words = []
    """Conditions that every trial meets."""
    lineup: LineUpSpec | None = None
    """Shows one factor's levels side by side, rotated through the seats."""
    system: TemplateSpec | None = None
    """The system prompt."""
    turns: list[TurnSpec] = []
    """The conversation, in order."""
    focus: Name | None = None
    """The turn that matters most. The last, if left out."""
    outcomes: dict[Name, Annotated[OutcomeSpec, _under("value", OutcomeSpec | Expression)]] = {}
    """What each trial scores: an expression that gives true, false or a number."""

    @property
    def focus_turn(self) -> TurnSpec:
        return next((turn for turn in self.turns if turn.name == self.focus), self.turns[-1])


class AuditSpec(PartSpec):
    version: int = FORMAT_VERSION
    title: str | None = None
    trials: int | None = Field(None, ge=1)
    """The default sample size. The whole design, if left out."""
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1)
    data: dict[Name, Any] = {}
    """Constants for templates. `{file: PATH}` reads one from a YAML file."""
    functions: dict[Name, str] = {}
    """Python functions for templates and expressions. They run as your code."""
    sets: dict[str, str] = {}
    """Item files that --items can name."""
    loader: str | None = None
    """A function that reads --items. It runs as your code."""
    parts: list[PartSpec] = []
    """Each part takes what it does not set from the top level."""
    never_pool: Words = []
    """Factors that split every estimate."""
    questions: dict[Name, QuestionSpec] = {}
    """What to estimate and test."""
    analysis: str | None = None
    """A function that defines more metrics, as FILE.py:FUNCTION. It runs as your code."""
    margins: dict[Name, float] = {}
    """The margins of the metrics that `analysis` adds, which --margin can then change."""
    headline: HeadlineSpec | None = None
    """The main measure for the scorecard, where that is a description and not a test."""
    graders: dict[Name, GraderSpec] = {}
    """Your own kinds of grade."""
    figures: list[FigureSpec] = []

    @property
    def whole_parts(self) -> list[PartSpec]:
        """Each part with what it inherits. Factors and outcomes add to the top level's."""
        shared = {key: getattr(self, key) for key in PartSpec.model_fields}

        def inherit(part: PartSpec) -> PartSpec:
            own = {key: getattr(part, key) for key in part.model_fields_set}
            own["factors"] = self.factors | part.factors
            own["outcomes"] = self.outcomes | part.outcomes
            return PartSpec.model_construct(**(shared | own))

        return [inherit(part) for part in self.parts or [PartSpec(name=self.name)]]


class _Untitled(GenerateJsonSchema):
    """A schema without the keys' titles, which editors show and which only repeat the keys."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def audit_schema() -> dict[str, Any]:
    """Return the format as a JSON Schema, which lets an editor complete and check an audit file."""
    schema = AuditSpec.model_json_schema(schema_generator=_Untitled)
    return {"$schema": _Untitled.schema_dialect, **schema, "title": "Paribus audit"}
