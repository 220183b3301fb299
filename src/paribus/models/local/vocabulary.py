"""Text to tokens and back, without letting anyone's text act as a control token."""

import re
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

from tokenizers import Tokenizer

from paribus.models.reasoning import REASONING_TAG

Tokens: TypeAlias = tuple[int, ...]

_ANCHORS = ("\n", "|", "0", "\x02")
_REASONING_TOKEN = re.compile(rf"</?{REASONING_TAG}>")


class Vocabulary:
    """A tokenizer that treats special tokens' names in messages as plain text."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend: Tokenizer = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        added = self._backend.get_added_tokens_decoder()
        self._special = {index: token.content for index, token in added.items() if token.special}
        self._hidden = {i for i, text in self._special.items() if not _REASONING_TOKEN.match(text)}
        names = "|".join(map(re.escape, self._special.values()))
        self._special_start = re.compile(f"(?={names})." if names else "(?!)", re.DOTALL)
        bos = tokenizer.bos_token_id
        self._start: Tokens = (bos,) if self._backend.encode("a").ids[:1] == [bos] else ()

    @cached_property
    def _literal(self) -> Tokenizer:
        copy = Tokenizer.from_str(self._backend.to_str())
        copy.encode_special_tokens = True
        return copy

    def mark_for(self, text: str) -> str:
        """Return a private-use character that the text lacks."""
        return next(mark for mark in map(chr, count(0xF0000)) if mark not in text)

    def defuse(self, text: str, mark: str) -> str:
        """Break up the names of special tokens, until `prompt` puts them together as text."""
        return self._special_start.sub(lambda match: match[0] + mark, text)

    def prompt(self, text: str, mark: str) -> Tokens:
        """Encode a whole prompt, with one start token if the template or tokenizer wants it."""
        encoding = self._backend.encode(text, add_special_tokens=False)
        ids = self._rejoin(text, mark, encoding) if mark in text else tuple(encoding.ids)
        return ids if ids[:1] == self._start else self._start + ids

    def _rejoin(self, text: str, mark: str, encoding: Any) -> Tokens:
        """Encode again, as plain text, each marked stretch between true special tokens."""
        done: list[int] = []
        stretch: list[int] = []
        begin = 0
        pairs = [*zip(encoding.ids, encoding.offsets, strict=True), (None, (len(text), len(text)))]
        for token, (start, end) in pairs:
            # The mark itself may be encoded as the unknown token, which is a special one.
            if token is not None and self._special.get(token, mark + mark) not in text[start:end]:
                stretch.append(token)
                continue
            if mark in (piece := text[begin:start]):
                piece = piece.replace(mark, "")
                stretch = list(self.continuation(piece) if begin else self._plain(piece))
            done += stretch if token is None else [*stretch, token]
            stretch, begin = [], end
        return tuple(done)

    def continuation(self, text: str) -> Tokens:
        """Return the tokens that spell exactly this text after other text.

        Encoded alone, it may gain a leading space. Encoded with the prompt, it may merge with the
        prompt's last token, which a model that is generating cannot take back.
        """
        for anchor in _ANCHORS:
            head, whole = self._plain(anchor), self._plain(anchor + text)
            if len(whole) > len(head) and whole[: len(head)] == head:
                return whole[len(head) :]
        return self._plain(text)

    def _plain(self, text: str) -> Tokens:
        backend = self._literal if self._special_start.search(text) else self._backend
        return tuple(backend.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: list[int]) -> str:
        """Return the tokens' text, without special tokens other than reasoning tags."""
        shown = [token for token in tokens if token not in self._hidden]
        return str(self._backend.decode(shown, skip_special_tokens=False))
