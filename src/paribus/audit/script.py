"""The script of one trial: its turns in order, then its outcomes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from paribus.audit.answers import Answer, Grading, distribution, embedded, read_answer
from paribus.audit.forms import Ask, make_ask
from paribus.audit.loader import Audit
from paribus.audit.rows import Branch, Row, make_row
from paribus.audit.templates import TemplateError
from paribus.audit.turns import Turn
from paribus.design.blocks import Trial
from paribus.errors import InputError
from paribus.files.code import describe
from paribus.records import Message, Options, Reply, Request, Sampling, Script, stable_int

History = tuple[Message, ...] | None
"""The conversation so far, or None once a reply has failed and it cannot go on."""


@dataclass(frozen=True)
class RunSettings:
    """How a run asks and reads, whatever the audit."""

    probability: bool = False
    sampling: Sampling = Sampling()
    system: str | None = None
    grading: Grading = embedded


def trial_script(audit: Audit, trial: Trial, settings: RunSettings) -> Script[Row]:
    """Ask a trial's turns in order, and return its row.

    Under the probability readout a pick forks the trial, with one weighted branch for each option.
    """
    dialogue = audit.dialogues[trial.part]
    given = {**audit.constants, **trial.levels}
    given |= {"item": trial.item.data, "seats": trial.seats, "draw": trial.draw}
    try:
        own = dialogue.system.render(given) if dialogue.system else ""
        system = "\n\n".join(filter(None, (settings.system, own)))
        opening = (Message("system", system),) if system else ()
        paths: list[tuple[Branch, History]] = [(Branch(1.0, {}), opening)]
        for turn in dialogue.turns:
            forks: list[tuple[Branch, History]] = []
            for branch, history in paths:
                history = opening if turn.spec.fresh else history
                variables = given | branch.answers
                if history is None or not _applies(turn, variables, branch):
                    forks.append((branch.then(turn.name, None), history))
                    continue
                answers = yield from _take_turn(turn, trial, variables, history, settings)
                for share, answer, after in answers:
                    forks.append((branch.then(turn.name, answer, share), after))
            paths = forks
        return make_row(trial, dialogue, given, [branch for branch, _ in paths])
    except TemplateError as error:
        levels = ", ".join(f"{k}={v}" for k, v in trial.levels.items() if v is not None)
        raise InputError(
            f"{error} ({'; '.join(filter(None, (trial.item.place, levels)))})"
        ) from error


def _applies(turn: Turn, variables: Mapping[str, Any], branch: Branch) -> bool:
    """Say whether to ask a turn. One that builds on a missing answer is skipped."""
    for name in branch.answers.keys() & (turn.say.names if turn.say else ()):
        answer = branch.answers[name]
        if answer and answer.status != "answered" and (answer.labels or not answer.text):
            return False
    try:
        if turn.say and any(a and a.status != "answered" for a in branch.answers.values()):
            turn.say.render(variables)
        return not turn.when or bool(turn.when(variables))
    except TemplateError:
        if all(a is None or a.status == "answered" for a in branch.answers.values()):
            raise
        return False


def _take_turn(
    turn: Turn,
    trial: Trial,
    variables: Mapping[str, Any],
    history: tuple[Message, ...],
    settings: RunSettings,
) -> Script[list[tuple[float, Answer, History]]]:
    """Ask one turn, and return each answer with its share and the conversation after it."""
    prompt = turn.say.render(variables) if turn.say else ""
    if turn.say and not prompt:
        raise TemplateError(f"{turn.say.place}: the prompt is empty.")
    ask = make_ask(turn, variables, prompt, probability=settings.probability)
    if trial.seats and ask.options and len(ask.options) != len(trial.seats) and turn.choose:
        raise TemplateError(f'{turn.choose.place}: "choose" needs one label for each seat.')
    messages = (*history, Message("user", prompt)) if turn.say else history
    if isinstance(ask.form, Options):
        # Probabilities do not vary with the draw or the temperature, so neither splits the call.
        reply = yield Request(messages, ask.form, Sampling(params=settings.sampling.params))
        return [
            (share, answer, _continued(messages, answer.choice and _spoken(answer.choice, ask)))
            for share, answer in distribution(reply, ask, prompt)
        ]
    # Two line-ups can come out alike by chance, and are still two draws.
    draw = stable_int(trial.id) if trial.seats else trial.draw
    request = Request(messages, ask.form, settings.sampling, draw)
    if turn.script:
        request, reply = yield from _run_user_script(turn, request, variables)
        messages = request.messages
        prompt = messages[-1].content
    else:
        reply = yield request

    def needs() -> dict[str, Any]:
        return {name: value(variables) for name, value in turn.needs.items()}

    answer = yield from read_answer(reply, turn, ask, prompt, needs, settings.grading)
    # Whether the conversation goes on never depends on a grader, so regrading calls nothing new.
    whole = reply.status in ("answered", "refused")
    return [(1.0, answer, _continued(messages, reply.text if whole else None))]


def _continued(messages: tuple[Message, ...], said: str | None) -> History:
    return (*messages, Message("assistant", said)) if said else None


def _spoken(label: str, ask: Ask) -> str:
    """Return what the model would have written on this branch."""
    if not isinstance(ask.form, Options) or ask.form.schema is None:
        return label
    values = ask.form.schema["properties"][ask.key]["enum"]
    return json.dumps({ask.key: values[ask.form.labels.index(label)]}, ensure_ascii=False)


def _run_user_script(
    turn: Turn, base: Request, variables: Mapping[str, Any]
) -> Script[tuple[Request, Reply]]:
    """Drive a user's generator, which yields lists of messages and is sent each reply's text.

    The last reply is the turn's answer. A failed call ends the turn with that failure.
    """
    assert turn.script
    history = [{"role": m.role, "content": m.content} for m in base.messages]
    last: tuple[Request, Reply] | None = None
    try:
        generator = turn.script(history, dict(variables))
        while last is None or last[1].status == "answered":
            said = generator.send(last and last[1].text)
            request = replace(base, messages=tuple(Message(m["role"], m["content"]) for m in said))
            last = request, (yield request)
    except StopIteration:
        pass
    except Exception as error:
        raise TemplateError(f"{turn.spec.script} failed: {describe(error)}.") from error
    if last is None:
        raise TemplateError(f"{turn.spec.script} must yield a list of messages.")
    return last
