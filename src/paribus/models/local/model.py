"""The in-process model: checks requests, loads the weights once, and routes each by its form."""

import dataclasses
import gc
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache

import msgspec
import torch
from msgspec.structs import replace

from paribus.errors import InputError, RunError
from paribus.models.local import hardware
from paribus.models.local.activations import Inside
from paribus.models.local.chat import Chat, Prompt
from paribus.models.local.decoding import BatchDecoder, SingleDecoder, verified_tree
from paribus.models.local.edits import Tensors, parse
from paribus.models.local.generation import NOT_FINITE, Draft, generate
from paribus.models.local.grammar import Matchers, grammar_for
from paribus.models.local.network import Network
from paribus.models.local.prefixes import PrefixTree
from paribus.models.local.sampling import Sampler, check_sampling, resolve_settings
from paribus.models.local.source import locate
from paribus.models.local.spellings import Spellings, enforce, spell
from paribus.models.local.vocabulary import Tokens, Vocabulary
from paribus.models.local.worker import Worker, quiet
from paribus.records import Json, Options, Reply, Request, Sampling, Tool, Usage, call_key, digest

BACKEND_VERSION = 2
"""Raise it when the same request could get another reply: prompts, spellings or sampling."""

# A machine that runs out of main memory kills the process rather than raising, so stay well short.
_DECODING_BYTES = {"cpu": 4 << 30, "mps": 4 << 30, "cuda": 32 << 30}


class LocalModel:
    """A Hugging Face model that runs in this process."""

    in_process = True
    concurrency = 1

    def __init__(self, name: str, spec: str, commit: str | None = None) -> None:
        self.name = spec
        self.device = hardware.choose_device()
        self._dtype = hardware.choose_dtype(self.device)
        self._source = source = locate(name, spec, commit)
        self._chat = Chat(source)
        config = source.settings("config.json")
        self._config = source.settings("generation_config.json") or config
        ends = self._config.get("eos_token_id", config.get("eos_token_id"))
        ends = [*(ends if isinstance(ends, list) else [ends]), self._chat.tokenizer.eos_token_id]
        self._stops = {token for token in ends if token is not None}
        self.fingerprint = digest("hf", BACKEND_VERSION, source.identity(), str(self._dtype))
        self.greedy = resolve_settings(Sampling(), self._config).temperature == 0
        self.batch_size = hardware.batch_size(gpu=self.device.type == "cuda")
        self._max_rows = self.batch_size
        self._worker = Worker()
        self._network: Network | None = None
        self._tree: PrefixTree | None = None
        self._spell_cached = lru_cache(maxsize=1024)(self._spell)
        self._artifacts: Callable[[str, str], Tensors] | None = None
        self.supplied: dict[str, Tensors] = {}
        """Artifacts by id that come from outside any study."""

    def check(self, request: Request) -> None:
        self._prompt(request)

    def ready(self) -> None:
        """Do nothing, as opening checked all that can be checked without the weights."""

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        return await self._worker.run(lambda: self.answer_now(requests, self._seeds(requests)))

    async def close(self) -> None:
        if self._artifacts is None:
            await self._worker.run(self._release)

    @contextmanager
    def supplying(self, artifacts: Callable[[str, str], Tensors]) -> Iterator[None]:
        """Let edits name artifacts, and keep the weights, once loaded, across runs.

        `artifacts` is given an artifact's id and this model's fingerprint.
        """
        outer, self._artifacts = self._artifacts, artifacts
        try:
            yield
        finally:
            self._artifacts = outer
            if outer is None:
                self._release()

    @contextmanager
    def opened(self, artifacts: Callable[[str, str], Tensors]) -> Iterator[Inside]:
        """Load the weights now and give access to the activations, otherwise as `supplying`."""
        self._source.fetch_weights(self._worker.checkpoint)
        with self.supplying(artifacts):
            with quiet():
                network = self._load()
            yield self._inside(network)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._chat.vocabulary

    def before_answer(self, request: Request) -> tuple[Tokens, list[Tokens]]:
        """Return the tokens that the answer follows, and the first tokens of each option."""
        prompt = self._prompt(request)
        if not isinstance(request.form, Options):
            return prompt.tokens, []
        spellings = self._spellings(request.form, prompt)
        return prompt.tokens + spellings.given, [
            tuple({tokens[0] for tokens, owner in spellings.owners.items() if owner == label})
            for label in range(spellings.labels)
        ]

    def _inside(self, network: Network) -> Inside:
        return Inside(network, self._tree, self.name, self._fetch)

    def _fetch(self, artifact: str) -> Tensors:
        if artifact in self.supplied:
            return self.supplied[artifact]
        if self._artifacts is None:
            raise InputError(
                f'An edit of "{self.name}" names the artifact {artifact}, and no study is open to '
                "supply it. Remove the edit."
            )
        return self._artifacts(artifact, self.fingerprint)

    def _prompt(self, request: Request) -> Prompt:
        """Check a request, and return its prompt."""
        for edit in request.edits:
            parse(edit)
        check_sampling(request.sampling, self._chat.switches, self.name)
        prompt = self._chat.prompt(request)
        if isinstance(request.form, Options):
            self._spellings(request.form, prompt)
        elif isinstance(request.form, Json | Tool):
            grammar_for(request.form.schema, prompt.lead)
        return prompt

    def _spellings(self, form: Options, prompt: Prompt) -> Spellings:
        return self._spell_cached(msgspec.json.encode(form), prompt.lead)

    def _spell(self, form: bytes, lead: str) -> Spellings:
        options = msgspec.json.decode(form, type=Options)
        spellings = spell(options, self._chat.vocabulary, lead)
        return enforce(spellings, options, self._matchers, lead) if options.schema else spellings

    @cached_property
    def _matchers(self) -> Matchers:
        return Matchers(self._chat.tokenizer, self._stops, self.name)

    def _load(self) -> Network:
        if self._network is None:
            checkpoint = self._worker.checkpoint
            network = Network(self._source, self.device, self._dtype, checkpoint)
            with torch.inference_mode():
                self._tree = verified_tree(network)
            self._network = network
        return self._network

    def _release(self) -> None:
        """Free all that was held for calls. On a cluster that is more than the weights."""
        self._unload()

    def _unload(self) -> None:
        self._network = self._tree = None
        gc.collect()
        hardware.release_memory(self.device)

    def _seeds(self, requests: Sequence[Request]) -> list[bytes]:
        """Return each request's seed, which leaves edits out so that arms draw alike."""
        return [call_key(self.fingerprint, replace(request, edits=())) for request in requests]

    def answer_now(self, requests: Sequence[Request], seeds: Sequence[bytes]) -> list[Reply]:
        """Answer in this thread, halving the batch whenever memory runs out.

        The caller gives the seeds, as a request copied to another process can get another key.
        """
        calls = [
            (request, dataclasses.replace(self._prompt(request), seed=seed))
            for request, seed in zip(requests, seeds, strict=True)
        ]
        if calls and self._network is None:
            self._source.fetch_weights(self._worker.checkpoint)
        replies: list[Reply] = []
        while part := calls[len(replies) : len(replies) + self._max_rows]:
            try:
                with quiet():
                    replies += self._answer(self._load(), part)
                continue
            except Exception as error:
                if not hardware.is_out_of_memory(error):
                    raise
            # Outside the handler, whose traceback keeps the failed pass's tensors alive.
            self._shrink(len(part))
        return replies

    def _shrink(self, rows: int) -> None:
        if self._network is None or rows == 1:
            self._unload()
            raise RunError(
                f'Model "{self.name}" does not fit in the memory of {self.device}. Free some, or '
                "use a smaller model, another PARIBUS_DEVICE or PARIBUS_DTYPE=bfloat16."
            )
        self._max_rows = rows // 2
        if self._tree:
            self._tree.chunk = max(32, self._tree.chunk // 2)
            self._tree.reset(self._tree.capacity // 2)
        hardware.release_memory(self.device)

    @torch.inference_mode()
    def _answer(self, network: Network, calls: list[tuple[Request, Prompt]]) -> list[Reply]:
        """Answer the calls in groups, as they can share a pass only if they share their edits."""
        groups: dict[str, list[int]] = defaultdict(list)
        inside = self._inside(network)
        edits = inside.resolve_conditions(
            [(request.edits, prompt.tokens) for request, prompt in calls]
        )
        for index, own in enumerate(edits):
            groups[digest(own)].append(index)
        replies: dict[int, Reply] = {}
        for indices in groups.values():
            alike = [calls[index] for index in indices]
            with inside.editing(edits[indices[0]]):
                replies.update(zip(indices, self._answer_alike(network, alike), strict=True))
        return [replies[index] for index in range(len(calls))]

    def _answer_alike(self, network: Network, calls: list[tuple[Request, Prompt]]) -> list[Reply]:
        replies: dict[int, Reply] = {}
        readouts: dict[int, tuple[Tokens, Spellings]] = {}
        drafts: dict[int, Draft] = {}
        for index, (request, prompt) in enumerate(calls):
            needed = len(prompt.tokens) + 1
            if isinstance(request.form, Options):
                spellings = self._spellings(request.form, prompt)
                needed += spellings.longest - 1
            if needed > network.context:
                detail = f"It needs {needed} tokens, and the model's context is {network.context}."
                replies[index] = Reply("too_long", detail=detail, usage=Usage(cost=0.0))
            elif isinstance(request.form, Options):
                readouts[index] = prompt.tokens, spellings
            else:
                drafts[index] = self._draft(network, request, prompt)
        replies.update(
            zip(readouts, self._read_options(network, list(readouts.values())), strict=True)
        )
        self._generate(network, list(drafts.values()))
        replies.update((index, draft.reply()) for index, draft in drafts.items())
        return [replies[index] for index in range(len(calls))]

    def _read_options(
        self, network: Network, readouts: list[tuple[Tokens, Spellings]]
    ) -> Iterator[Reply]:
        log_p: dict[Tokens, dict[int, float]] = defaultdict(dict)
        for prompt, spellings in readouts:
            for context, token in spellings.steps(prompt):
                log_p[context][token] = math.nan
        for prefix in self._inside(network).advance(log_p):
            wanted = list(log_p[prefix.tokens])
            values = prefix.logits.log_softmax(-1)[wanted].tolist()
            log_p[prefix.tokens].update(zip(wanted, values, strict=True))
        for prompt, spellings in readouts:
            probabilities = spellings.probabilities(prompt, log_p)
            usage = Usage(input=len(prompt), cost=0.0)
            if any(map(math.isnan, probabilities)):
                yield Reply("error", detail=NOT_FINITE, usage=usage)
            else:
                yield Reply("answered", probabilities=probabilities, usage=usage)

    def _draft(self, network: Network, request: Request, prompt: Prompt) -> Draft:
        matcher = None
        if isinstance(request.form, Json | Tool):
            matcher = self._matchers.start(grammar_for(request.form.schema, prompt.lead))
        settings = resolve_settings(request.sampling, self._config)
        sampler = Sampler(settings, prompt.seed)
        max_tokens = min(settings.max_tokens, network.context - len(prompt.tokens))
        return Draft(self._chat, prompt, sampler, max_tokens, self._stops, matcher)

    def _generate(self, network: Network, drafts: list[Draft]) -> None:
        together = []
        for draft in drafts:
            length = len(draft.prompt.tokens)
            fits = length <= network.tree_limit and length + draft.max_tokens <= network.batch_limit
            if self._tree and fits:
                together.append(draft)
            else:
                generate(SingleDecoder(network, draft.prompt.tokens), [draft])
        together.sort(key=lambda draft: len(draft.prompt.tokens), reverse=True)
        while together and self._tree:
            longest = len(together[0].prompt.tokens) + max(draft.max_tokens for draft in together)
            rows = max(1, _DECODING_BYTES[self.device.type] // (longest * network.bytes_per_token))
            group, together = together[:rows], together[rows:]
            generate(
                BatchDecoder(network, self._tree, [draft.prompt.tokens for draft in group]), group
            )
