import paribus
from paribus.cli.commands.show import StudyFolder
from paribus.cli.output import say


def command(study: StudyFolder) -> None:
    """Write a study's report.html again."""
    say(str(paribus.write_report(study).resolve()))
