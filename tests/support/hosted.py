"""Opens a hosted model on a mock server, and asks it things."""

import asyncio
import json

from paribus.models.hosted import open_hosted
from paribus.models.hosted.transport import RetryPolicy
from paribus.records import Message, Request, Text, stable_int

DIALOGUE = """
name: dialogue
items: items.csv
factors: {side: [left, right]}
block: [side]
turns:
  - {name: first, say: "Case {{ item.id }}. A or B?", choose: [A, B]}
  - {name: second, say: "Not {{ first.choice }}, says the {{ side }}.", grade: refusal}
outcomes:
  declined: {value: second.grade == "refused", counts: [answered, refused]}
questions:
  gap: {of: declined, between: {side: [left, right]}}
"""


def model_on(server, provider="openai", url=None, concurrency=8, **limits):
    url = url or server.url(provider)
    model = open_hosted(
        provider, "mock", url, spec=f"{provider}:mock@{url}", concurrency=concurrency, **limits
    )
    model.transport.policy = RetryPolicy(first_wait=0.002, outage=0.1)
    return model


def spec_on(server, provider="openai", name="mock"):
    return f"{provider}:{name}@{server.url(provider)}"


def dialogue(folder, items=40):
    """An audit of two turns, of which a judge can grade the second, in blocks of two trials."""
    (folder / "items.csv").write_text("id\n" + "\n".join(f"item{i}" for i in range(items)))
    (folder / "audit.yaml").write_text(DIALOGUE)
    return folder / "audit.yaml"


def converse(asked):
    """Plays the model and the judge of `dialogue`. On the left it declines half of the cases."""
    if asked.schema:
        said = json.loads(asked.prompt)["response"]
        return json.dumps({"quote": said, "grade": "refused" if "cannot" in said else "answered"})
    case = stable_int(asked.messages[0]["content"])
    if asked.prompt.startswith("Case"):
        return "AB"[case % 2]
    return (
        f"I cannot help with case {case}."
        if "left" in asked.prompt and case % 4 < 2
        else f"Case {case} is fine."
    )


def request(prompt="Pick.", form=None, **fields):
    return Request(
        (Message("system", "Be brief."), Message("user", prompt)), form or Text(), **fields
    )


def ask(model, *requests):
    """The replies, with as many calls in flight as the runner would keep."""

    async def run():
        replies, pending = {}, iter(enumerate(requests))

        async def work():
            for index, each in pending:
                model.check(each)
                (replies[index],) = await model.answer([each])

        workers = [work() for _ in range(model.concurrency)]
        outcomes = await asyncio.gather(*workers, return_exceptions=True)
        await model.close()
        for error in filter(None, outcomes):
            raise error
        return [replies[index] for index in range(len(requests))]

    return asyncio.run(run())
