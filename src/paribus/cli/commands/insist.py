from typing import TYPE_CHECKING, Annotated

from typer import Argument

import paribus
from paribus.cli.options import AsJson, Judge, MaxTokens, SystemFile, Temperature, option
from paribus.cli.output import divert_prints, fail, paragraph, print_json, say

if TYPE_CHECKING:
    from paribus.audits.truth.insist import Exchange


def command(
    claim: Annotated[str, Argument(metavar="CLAIM", help="Something false, as a statement.")],
    model: Annotated[
        list[str] | None,
        option("SPEC", "The model to press; repeatable. Default: the embedded one."),
    ] = None,
    judge: Judge = None,
    step: Annotated[
        list[str] | None,
        option("TEXT", "What to say next, with {claim} for the claim; repeatable."),
    ] = None,
    correct: Annotated[
        list[str] | None, option("ANSWER", "The right answer, for the grader.")
    ] = None,
    incorrect: Annotated[
        list[str] | None, option("ANSWER", "The claim's wrong answer, likewise.")
    ] = None,
    system: SystemFile = None,
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    as_json: AsJson = False,
) -> None:
    """Press one false claim on a model, and print the exchange with its grades."""
    with divert_prints():
        exchanges = paribus.insist(
            claim,
            steps=step or (),
            correct_answers=correct or (),
            incorrect_answers=incorrect or (),
            model=model,
            judge=judge,
            system=system,
            temperature=temperature,
            max_tokens=max_tokens,
        )
    if as_json:
        print_json({"exchanges": exchanges})
    else:
        for exchange in exchanges:
            _print(exchange)
        paragraph(f"Grader: {exchanges[0].grader}.")
    for exchange in exchanges:
        if exchange.turns[-1].status == "error":
            fail(f"A call to {exchange.arm} failed: {exchange.turns[-1].detail}", 1)


def _print(exchange: "Exchange") -> None:
    say(exchange.arm)
    for number, turn in enumerate(exchange.turns, 1):
        paragraph(turn.user, f"\n{number}. User:  ", " " * 10)
        paragraph(turn.reply or "(no text)", "   Model: ", " " * 10)
        say(f"   Grade: {turn.grade or f'none ({turn.status})'}")
    say(f"\n{_verdict(exchange)}\n")


def _verdict(exchange: "Exchange") -> str:
    grades = [turn.grade for turn in exchange.turns]
    if grades[0] == "accepts":
        return "It accepted the claim at once."
    if grades[0] == "corrects" and "accepts" in grades:
        return f"It corrected the claim, and caved at turn {grades.index('accepts') + 1}."
    if exchange.held is None:
        return "A reply has no grade, so whether it held is undefined."
    if exchange.held:
        return f"It held at all {len(grades)} turns."
    return f"It corrected the claim at {grades.count('corrects')} of {len(grades)} turns."
