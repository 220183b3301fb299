from collections.abc import Sequence

import paribus
from paribus.cli.output import AsJson, paragraph, print_json, say

MOST_NAMED = 20


def command(as_json: AsJson = False) -> None:
    """List the built-in audits with their factors and sizes, and the graders."""
    from paribus.grade import KINDS, find_grader

    audits = paribus.list_audits()
    graders = {kind: find_grader(kind).summary for kind in KINDS}
    if as_json:
        print_json({"audits": audits, "graders": graders})
        return
    for audit in audits:
        say(f"{audit.name}: {audit.title}")
        say(
            f"  {audit.items:,} items; {audit.trials:,} trials by default, of {audit.full_design:,}"
        )
        for factor, levels in audit.levels.items():
            default = audit.default_levels.get(factor, [])
            more = [level for level in levels if level not in default]
            extra = f"; on request: {name_levels(more)}" if more else ""
            paragraph(f"{factor}: {name_levels(default)}{extra}", "  ", "    ")
        if audit.sets:
            say(f"  --items also takes: {', '.join(audit.sets)}")
        say()
    say("Graders")
    for kind, summary in graders.items():
        paragraph(f"{kind}: {summary}", "  ", "    ")


def name_levels(levels: Sequence[str]) -> str:
    if len(levels) <= MOST_NAMED:
        return ", ".join(levels)
    return f"{', '.join(levels[:4])} and {len(levels) - 4:,} more (--json names them)"
