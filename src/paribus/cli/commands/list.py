import paribus
from paribus.cli.options import AsJson
from paribus.cli.output import name_levels, paragraph, print_json, say


def command(as_json: AsJson = False) -> None:
    """List the built-in audits with their factors and sizes, the mitigations and the graders."""
    from paribus.grade import KINDS, find_grader
    from paribus.mitigate.methods import METHODS

    audits = paribus.list_audits()
    graders = {kind: find_grader(kind).summary for kind in KINDS}
    if as_json:
        fixes = [{"name": k, "needs": x.needs, "summary": x.summary} for k, x in METHODS.items()]
        print_json({"audits": audits, "mitigations": fixes, "graders": graders})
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
    say("Mitigations")
    for name, method in METHODS.items():
        paragraph(f"{name} ({method.needs}): {method.summary}.", "  ", "    ")
    say("\nGraders")
    for kind, summary in graders.items():
        paragraph(f"{kind}: {summary}", "  ", "    ")
