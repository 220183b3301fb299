"""Writes replies: picks tokens, notices the end, and says how each reply ended."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import torch
from llguidance import LLMatcher
from torch import Tensor

from paribus.models.local.chat import Chat, Prompt
from paribus.models.local.decoding import Decoder
from paribus.models.local.sampling import Sampler
from paribus.models.reasoning import split_reasoning
from paribus.records import Reply, Usage

NOT_FINITE = "The model's output is not a number. Try PARIBUS_DTYPE=float32."
# Without a chat template there is no end-of-turn token, and the model writes the user's turn too.
_NEXT_TURN = "\nUser:"


@dataclass
class Draft:
    """A reply being written."""

    chat: Chat
    prompt: Prompt
    sampler: Sampler
    max_tokens: int
    stops: Collection[int]
    matcher: LLMatcher | None
    written: list[int] = field(default_factory=list)
    ending: str = ""
    """Empty while it goes on; then "stop", "length", or what went wrong."""

    def extend(self, logits: Tensor) -> None:
        """Add one token, chosen from these logits, and note whether the reply has ended."""
        if not math.isfinite(logits.max()):
            self.ending = NOT_FINITE
            return
        if self.matcher:
            # An output layer is often padded past the end of the vocabulary.
            bias = self.matcher.compute_logit_bias().ljust(len(logits), b"\0")[: len(logits)]
            allowed = torch.frombuffer(bytearray(bias), dtype=torch.uint8)
            logits = logits.masked_fill(allowed == 0, -math.inf)
        token = self.sampler.choose(logits, [*self.prompt.tokens, *self.written])
        self.written.append(token)
        if self.matcher and not self.matcher.consume_token(token):
            self.ending = f"The schema could not be enforced: {self.matcher.get_error()[:200]}"
        elif self._is_whole():
            self.ending = "stop"
        elif len(self.written) >= self.max_tokens:
            self.ending = "length"

    def _is_whole(self) -> bool:
        if self.matcher:
            return self.matcher.is_stopped()
        return self.written[-1] in self.stops or (
            self.chat.plain and _NEXT_TURN in self.chat.vocabulary.decode(self.written[-8:])
        )

    def reply(self) -> Reply:
        """Return the finished draft as a reply."""
        usage = Usage(input=len(self.prompt.tokens), output=len(self.written), cost=0.0)
        if self.ending not in ("stop", "length"):
            return Reply("error", detail=self.ending, usage=usage)
        raw = self.chat.vocabulary.decode([t for t in self.written if t not in self.stops])
        if self.matcher:
            # A tag inside a JSON string is the model's text, not the end of its reasoning.
            whole = self.ending == "stop"
            return Reply(
                "answered" if whole else "truncated", raw.strip(), detail=self.ending, usage=usage
            )
        if self.chat.plain:
            raw = raw.partition(_NEXT_TURN)[0]
        status, text, reasoning = split_reasoning(self.prompt.opened + raw)
        if self.ending == "length":
            status = "truncated"
        return Reply(status, text, reasoning, detail=self.ending, usage=usage)


def generate(decoder: Decoder, drafts: Sequence[Draft]) -> None:
    """Finish the drafts, one for each of the decoder's rows. A finished row leaves the batch."""
    while True:
        for draft, logits in zip(drafts, decoder.logits.cpu(), strict=True):
            draft.extend(logits)
        rows = [row for row, draft in enumerate(drafts) if not draft.ending]
        if not rows:
            return
        drafts = [drafts[row] for row in rows]
        decoder.step(rows, [draft.written[-1] for draft in drafts])
