"""Opens a hosted model on a mock server, and asks it things."""

import asyncio

from paribus.models.hosted import open_hosted
from paribus.models.hosted.transport import Patience
from paribus.records import Message, Request, Text


def model_on(server, provider="openai", url=None, concurrency=8, **limits):
    url = url or server.url(provider)
    model = open_hosted(
        provider, "mock", url, spec=f"{provider}:mock@{url}", concurrency=concurrency, **limits
    )
    model.transport.patience = Patience(first_wait=0.002, outage=0.1)
    return model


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
