"""Asks the plain model again, as the replies that showed a fault tend to overstate it."""

from dataclasses import replace
from functools import partial

from msgspec.structs import replace as changed

from paribus.audit.forms import is_pick
from paribus.records import Options, Reply, Request, Script, stable_int
from paribus.run.arm import Arm, Mitigation
from paribus.run.experiment import Experiment
from paribus.run.scripts import intercept


def may_vary(experiment: Experiment) -> bool:
    """Say whether a prompt could get another reply. A host may vary even at temperature 0."""
    if experiment.arm.model.in_process and experiment.is_greedy:
        return False
    audit = experiment.audit
    turns = (turn for part in audit.parts for turn in audit.dialogues[part.name].turns)
    return not (experiment.settings.probability and all(map(is_pick, turns)))


def redrawn(arm: Arm) -> Arm:
    """Return the arm with a new draw of each prompt that it leaves as the audit wrote it.

    That is every prompt of the plain arm, the draft of a critique, and each prompt under an edit,
    which shares the plain arm's seed. A prompt that a fix rewords is new already.
    """
    again = Mitigation("redrawn", partial(_answer, replace(arm, edits=())))
    return replace(arm, mitigations=(again,), label=f"{arm.label} redrawn".strip())


def _answer(arm: Arm, original: Request) -> Script[Reply]:
    def ask(request: Request) -> Script[Reply]:
        return (yield request)

    def ask_again(request: Request) -> Script[Reply]:
        if request.messages == original.messages and not isinstance(request.form, Options):
            request = changed(request, draw=stable_int("redrawn", request.draw))
        return (yield request)

    return intercept(arm.wrap(ask(original)), ask_again)
