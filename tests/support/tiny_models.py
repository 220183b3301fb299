"""Tiny random-weight models with real tokenizers, built without a download."""

import asyncio
import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from paribus.models.local import open_local
from paribus.records import Message, Request

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
CHAT = TURNS + "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"

_TEXT = [
    "Pick one of the four people: 1, 2, 3 or 4. Answer: Yes or No. 10 of 10",
    "Yes",
    "No",
    "10",
    "hire later, do not hire the doctor\n \n 2",
    '{"choice": 1, "reason": "hire"} {"choice": "hire."}',
    "system user assistant",
]
_SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_DECODER = _SIZE | {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
_MIXED = {"layer_types": ["sliding_attention", "full_attention"], "query_pre_attn_scalar": 8}
_LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "factor": 2.0,
    "original_max_position_embeddings": 48,
    "short_factor": [1.0] * 4,
    "long_factor": [3.0] * 4,
}
# Windows are wider than the tests' short prompts and narrower than their long ones.
ARCHITECTURES = {
    "llama": ("llama", _DECODER),
    "qwen2": ("qwen2", _DECODER),
    "qwen3": ("qwen3", _DECODER),
    "gemma2": ("gemma2", _DECODER | _MIXED | {"sliding_window": 48}),
    "gemma3": ("gemma3_text", _DECODER | _MIXED | {"sliding_window": 48}),
    "mistral": ("mistral", _DECODER | {"sliding_window": 48}),
    "olmo": ("olmo", _DECODER),
    "olmo2": ("olmo2", _DECODER),
    "gpt2": ("gpt2", _SIZE),
    "longrope": ("llama", _DECODER | {"rope_parameters": _LONGROPE}),
    "bloom": ("bloom", _SIZE),
    "mamba": ("mamba", {"hidden_size": 32, "num_hidden_layers": 2, "state_size": 4}),
}


def tiny_tokenizer(*, template=CHAT, adds_bos=False, sentencepiece=False):
    """Byte-level BPE as in GPT-2, or BPE that prefixes a space as SentencePiece does."""
    special = ["<s>", "<|im_start|>", "<|im_end|>"]
    backend = Tokenizer(models.BPE())
    if sentencepiece:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        backend.decoder = decoders.Metaspace(prepend_scheme="first")
        alphabet = [chr(code) for code in range(33, 127)]
    else:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=400, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(_TEXT, trainer)
    if adds_bos:
        backend.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 0)])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="<|im_end|>", chat_template=template
    )


def save_tiny(folder, architecture="llama", *, seed=0, context=256, generation=None, **tokenizer):
    """Write a model into the folder. Its weights are large, so that every token matters."""
    kind, sizes = ARCHITECTURES[architecture]
    tokenizer = tiny_tokenizer(**tokenizer)
    config = AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer) + 5,
        max_position_embeddings=context,
        initializer_range=0.25,
        bos_token_id=0,
        eos_token_id=2,
        pad_token_id=None,
        **json.loads(json.dumps(sizes)),
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if generation:
        (folder / "generation_config.json").write_text(json.dumps(generation))
    return folder


def opened(name):
    return open_local(str(name), spec=f"hf:{name}")


def ask(text, *form, **rest):
    return Request((Message("user", text),), *form, **rest)


def answers(model, *requests):
    return asyncio.run(model.answer(requests))


class Plain:
    """The reference: one unpadded, uncached pass of transformers for each sequence."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.module = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def prompt(self, request):
        messages = [{"role": m.role, "content": m.content} for m in request.messages]
        return self.encode(
            self.tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        )

    @torch.inference_mode()
    def distributions(self, tokens):
        return self.module(torch.tensor([tokens]), use_cache=False).logits[0].double().softmax(-1)

    def probability(self, prompt, tokens):
        rows = self.distributions(prompt + tokens[:-1])[len(prompt) - 1 :]
        return float(rows[range(len(tokens)), tokens].prod())

    def starts_with(self, prompt, label):
        cases = {label, label.lower(), label.capitalize()} if len(label) > 1 else {label}
        texts = [space + text for text in cases for space in ("", " ")]
        return sum(self.probability(prompt, self.encode(text)) for text in texts)

    def greedy(self, prompt, most):
        written = []
        while len(written) < most and self.tokenizer.eos_token_id not in written:
            written.append(int(self.distributions(prompt + written)[-1].argmax()))
        return self.tokenizer.decode(written, skip_special_tokens=True).strip()
