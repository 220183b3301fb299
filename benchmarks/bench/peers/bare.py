"""The floor: post each prompt, and append the reply to a file. Arguments: URL CONCURRENCY."""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp


async def main(url, concurrency):
    async def work():
        for line in lines:
            async with session.post(f"{url}/chat/completions", json=json.loads(line)) as response:
                reply = await response.json()
            print(json.dumps(reply["choices"][0]["message"]["content"]), file=replies, flush=True)

    with Path("prompts.jsonl").open() as lines, Path("replies.jsonl").open("w") as replies:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(work() for _ in range(int(concurrency))))


asyncio.run(main(*sys.argv[1:]))
