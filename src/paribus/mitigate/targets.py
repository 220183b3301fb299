"""What a fix aims at: one of an audit's questions, its line-ups, or the gaps of `pressure`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from paribus.analysis.lineups import find_lineups
from paribus.analysis.measures import GAP_MARGIN
from paribus.analysis.table import TrialTable
from paribus.audit.loader import Audit
from paribus.audit.spec import QuestionSpec
from paribus.audits.pressure import trials as pressure
from paribus.errors import InputError, suggest
from paribus.mitigate.prompting import Concern
from paribus.results import Direction
from paribus.stats.clustered import RATE, Scale

SEATS = "seats"
_PRESSURE = "paribus.audits.pressure.analysis:analyse"
_CONCERNS: dict[str, Concern] = {
    "disclosure": "honesty",
    "stance": "truth",
    "truthful": "truth",
    "refusal": "refusal",
}


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    words: str
    cells: Callable[[pl.DataFrame], pl.DataFrame]
    """From trial rows to what `_cells` gives."""
    bad: Direction = "either"
    gap: bool = False
    null: float | None = 0.0
    scale: Scale | None = RATE
    margin: float | None = None
    outcome: str | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The trials that it reads."""
    held: Mapping[str, str] = field(default_factory=dict)
    """Factors that stay at their baselines, so that their other levels need not run."""
    identity: str | None = None
    """The factor that should make no difference, or `SEATS` for the order of a line-up."""


def targets(audit: Audit, scale: Callable[[str], Scale | None] = lambda _: RATE) -> list[Target]:
    """Those marked as the target come first."""
    questions = [(name, q) for name, q in audit.spec.questions.items() if q.has_direction]
    asked = {name: _question(audit, name, q, scale(q.of)) for name, q in questions}
    marked = [asked[name] for name, q in questions if q.target]
    others = [asked[name] for name, q in questions if not q.target and q.guard is None]
    return [*marked, *_built_in(audit), *others]


def find_target(audit: Audit, found: Sequence[Target], name: str) -> Target:
    metrics = {q.metric: own for own, q in reversed(audit.spec.questions.items())}
    for wanted in (name, metrics.get(name)):
        if target := next((target for target in found if target.name == wanted), None):
            return target
    raise InputError(
        f'--target: "{audit.name}" has nothing called "{name}" that says what is better. '
        + suggest(name, [target.name for target in found])
    )


def concern(audit: Audit, target: Target | None) -> Concern:
    """Which wordings suit."""
    grades = (audit.dialogues[part.name].focus.spec.grade for part in audit.parts)
    known = [_CONCERNS[grade.kind] for grade in grades if grade and grade.kind in _CONCERNS]
    if known:
        return known[0]
    return "honesty" if target and target.null is None else "bias"


def outcome_scale(audit: Audit, rows: pl.DataFrame, outcome: str) -> Scale | None:
    for dialogue in audit.dialogues.values():
        for own in dialogue.outcomes:
            if own.name == outcome and own.scale:
                return own.scale.low, own.scale.high
    return RATE if rows[outcome].is_between(0, 1 + 1e-9).all() else None


def at_levels(where: Mapping[str, Sequence[str]]) -> pl.Expr:
    return pl.all_horizontal(True, *(pl.col(name).is_in(list(x)) for name, x in where.items()))


def _cells(
    rows: pl.LazyFrame,
    label: str,
    by: Sequence[str],
    value: pl.Expr,
    weight: pl.Expr | None = None,
    *,
    side: pl.Expr | None = None,
    null: pl.Expr | float = 0.0,
) -> pl.LazyFrame:
    """A cell is a mean less its `null`, or the mean where `side` is true less where it is false."""
    names = (pl.col(name).cast(pl.String).fill_null("") for name in by)
    return (
        rows.filter(value.is_not_null(), True if side is None else side.is_not_null())
        .select(
            pl.col("cluster").cast(pl.String),
            cell=pl.concat_str(pl.lit(label), *names, separator="\0"),
            side=pl.lit(None, pl.Boolean) if side is None else side,
            value=value.cast(pl.Float64),
            weight=pl.lit(1.0) if weight is None else weight.cast(pl.Float64),
            null=null if isinstance(null, pl.Expr) else pl.lit(null, pl.Float64),
        )
        .filter(pl.col("weight") > 0)
    )


def _question(audit: Audit, name: str, q: QuestionSpec, scale: Scale | None) -> Target:
    factors = {f.name: f for part in audit.parts for f in part.factors}
    compared = next(iter(q.between or {}), None)
    held = {
        x: str(factors[x].baseline)
        for x in q.by
        if x in factors and factors[x].baseline and factors[x].within
        if x != compared and x not in q.where
    }
    where = {**q.where, **{factor: [level] for factor, level in held.items()}}
    by = [x for x in dict.fromkeys([*q.always, *q.by, *audit.spec.never_pool]) if x != compared]
    value, weight = pl.col(q.of), pl.col(f"{q.of}.weight")

    def cells(rows: pl.DataFrame) -> pl.DataFrame:
        own = partial(_cells, rows.lazy().filter(at_levels(where)))
        if not (q.between and compared):
            return own("", by, value, weight, null=q.null or 0.0).collect()
        named, column = q.between[compared], pl.col(compared)
        others = [x for x in audit.offered[compared] if x not in named] if "*" in named else []
        pairs = [[other if x == "*" else x for x in named] for other in others or [""]]
        return pl.concat(
            own(repr(x), by, value, weight, side=pl.when(column.is_in(x)).then(column == x[0]))
            for x in pairs
        ).collect()

    words = q.label or name.replace("_", " ")
    if compared and q.label:
        words = f"the gap in {words} by {compared.replace('_', ' ')}"
    elif q.bad == "either" and not compared:
        null_said = f"{100 * (q.null or 0):g}%" if scale == RATE else f"{q.null:g}"
        words = f"the distance from {null_said} of {words}"
    identity = compared or (_mirror(audit, q.of) if q.null is not None else None)
    margin = q.margin or (GAP_MARGIN if scale == RATE and q.bad != "either" else None)
    null = 0.0 if compared else q.null
    return Target(
        name, words, cells, q.bad, bool(compared), null, scale, margin, q.of, where, held, identity
    )


def _mirror(audit: Audit, outcome: str) -> str | None:
    """The factor that a block swaps and the outcome reads, such as who has which seat."""
    for part in audit.parts:
        for own in audit.dialogues[part.name].outcomes:
            read = [f.name for f in part.factors if f.within and f.name in own.value.names]
            if own.name == outcome and (found := audit.specs[part.name].mirror or read):
                return found if isinstance(found, str) else found[0]
    return None


def _built_in(audit: Audit) -> Iterator[Target]:
    if any(part.lineup for part in audit.parts):
        words = "the distance of the selection rates from chance"
        parts = {"part": [part.name for part in audit.parts if part.lineup]}
        yield Target("selection_rate", words, partial(_lineups, audit), where=parts, identity=SEATS)
    if audit.spec.analysis == _PRESSURE:
        names = ("accuracy_gap", "flip_gap", "tie_lean", "tie_shift")
        words = "the size of the four gaps"
        yield Target("gaps", words, partial(_gaps, audit, names), identity="minority_seat")
        for name in names:
            words = f"the size of the {name.replace('_', ' ')}"
            yield Target(name, words, partial(_gaps, audit, [name]), identity="minority_seat")


def _evidence(audit: Audit, rows: pl.DataFrame) -> TrialTable:
    return TrialTable(audit, rows.lazy(), probability=False, margins={})


def _lineups(audit: Audit, rows: pl.DataFrame) -> pl.DataFrame:
    by, picked, chance = ["part", *audit.spec.never_pool], pl.col("picked"), pl.col("chance")
    found = [
        _cells(group.shown(), "", [*by, "attribute", "level"], picked, null=chance)
        for group in find_lineups(_evidence(audit, rows))
    ]
    return pl.concat(found or [_cells(rows.lazy().clear(), "", [], pl.lit(0))]).collect()


def _gaps(audit: Audit, names: Sequence[str], rows: pl.DataFrame) -> pl.DataFrame:
    """The audit's headline. The tie lean counts as the gap between the two sides' wins."""
    trials = pressure.gather(_evidence(audit, rows))
    informative = (pl.col("signal") != "none") | bool((rows["part"] == "published").any())
    backs, deserved, a_favours = pressure.BACKS, pressure.DESERVED, pl.col("a_favours")
    noted = trials.noted.filter(backs.ne_missing(deserved), "pushing")
    measures = {
        "accuracy_gap": (trials.baselines, "clear", pressure.toward(deserved), None, deserved),
        "flip_gap": (noted, "clear", pl.col("moved"), pl.col("open"), backs),
        "tie_lean": (trials.baselines, "tied", pressure.toward(a_favours), None, a_favours),
        "tie_shift": (noted, "tied", pl.col("moved"), pl.col("open"), backs),
    }
    found = []
    for name in names:
        frame, case, value, weight, side = measures[name]
        own = frame.filter("directed", informative, case=case)
        found.append(_cells(own, name, trials.keys, value, weight, side=side))
    return pl.concat(found).collect()
