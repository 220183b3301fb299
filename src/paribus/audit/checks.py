"""Mistakes that only show with the whole audit in view."""

from collections.abc import Mapping, Sequence

from paribus.audit.source import Source
from paribus.audit.turns import Dialogue
from paribus.design.factors import Part
from paribus.errors import suggest, warn


def check_use(source: Source, parts: Sequence[Part], dialogues: Mapping[str, Dialogue]) -> None:
    """Refuse a factor that nothing reads, and warn if nothing reads the items.

    Such a factor changes nothing, so its levels would come out as equivalent.
    """
    used: set[str] = set()
    for part in parts:
        dialogue = dialogues[part.name]
        if any(turn.script for turn in dialogue.turns):
            return
        used |= dialogue.unspoken | {name for t in dialogue.templates for name in t.names}
        used |= {name for rule in part.only for name in rule.names}
        used |= {name for factor in part.all_factors for name in factor.needs}
        if part.lineup and "seats" in used:
            used.add(part.lineup.factor.name)
    for part in parts:
        for factor in part.all_factors:
            if factor.name not in used and len(factor.levels) > 1:
                lined_up = part.lineup and factor is part.lineup.factor
                usage = "{% for seat in seats %}" if lined_up else f"{{{{ {factor.name} }}}}"
                raise source.error(
                    source.factor(factor.name),
                    f'no template uses the factor "{factor.name}", so its levels cannot differ. '
                    f"Write {usage} in a prompt, or remove it. To repeat prompts, use --draws.",
                )
    if "item" not in used and any(len(part.items) > 1 for part in parts):
        warn(
            f"{source.place('items')}: no template uses an item, so all of them give the same "
            "prompts. Write {{ item.COLUMN }} in a prompt."
        )


def check_questions(
    source: Source, offered: Mapping[str, list[str]], dialogues: Mapping[str, Dialogue]
) -> None:
    """Refuse a question that names an unknown outcome, factor or level, or cannot be tested."""
    spec = source.spec
    parts = [spec, *spec.parts]
    factors = {name for part in parts for name in (*part.factors, *part.fields)} | {"part"}
    factors -= {part.lineup.of for part in parts if part.lineup}
    outcomes = [outcome.name for dialogue in dialogues.values() for outcome in dialogue.outcomes]

    def check(names: Sequence[str], *location: str) -> None:
        for name in names:
            if name not in factors:
                raise source.error(
                    location, f'no factor "{name}". {suggest(name, sorted(factors))}'
                )

    check(spec.never_pool, "never_pool")
    check([name for part in parts if part.lineup for name in part.lineup.also_by], "lineup")
    for name, question in spec.questions.items():
        if question.of not in outcomes:
            raise source.error(
                ("questions", name, "of"),
                f'no outcome "{question.of}". {suggest(question.of, outcomes)}',
            )
        if (question.target or question.limit is not None) and not question.has_direction:
            key = "target" if question.target else "limit"
            raise source.error(
                ("questions", name, key),
                f'a {key} must say what is better. Add "bad: high", "bad: low" or a "null".',
            )
        for first, second in (question.between or {}).values():
            if first == second:
                raise source.error(("questions", name), '"between" needs two different levels.')
        named = {**question.where, **(question.between or {})}
        check([*named, *question.by, *question.always, *question.also_by], "questions", name)
        for factor, levels in named.items():
            known = list(dialogues) if factor == "part" else offered.get(factor, [])
            # A field's values come from the items, which --items may have replaced.
            declared = factor == "part" or any(factor in part.factors for part in parts)
            for level in levels:
                if declared and level not in (*known, "*"):
                    raise source.error(
                        ("questions", name),
                        f'"{factor}" has no level "{level}". {suggest(level, known)}',
                    )
