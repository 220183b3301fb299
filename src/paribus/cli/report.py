import paribus
from paribus.cli.output import say
from paribus.cli.show import StudyFolder


def command(study: StudyFolder) -> None:
    """Write a study's report.html again."""
    say(str(paribus.write_report(study).resolve()))
