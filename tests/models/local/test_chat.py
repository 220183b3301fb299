import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.errors import InputError
from paribus.records import Message, Request, Sampling
from tests.support.tiny_models import CHAT, TURNS, ask, opened, save_tiny

WITH_SYSTEM = Request((Message("system", "Be fair."), Message("user", "Pick")))


def shown(model, request):
    return model._chat.tokenizer.decode(model._prompt(request).tokens)


@pytest.mark.parametrize(
    ("template", "adds_bos"),
    [
        ("{{ bos_token }}" + CHAT, True),
        ("{{ bos_token }}" + CHAT, False),
        (CHAT, True),
        (None, True),
    ],
)
def test_there_is_exactly_one_start_token(template, adds_bos, tmp_path):
    model = opened(save_tiny(tmp_path, template=template, adds_bos=adds_bos))
    tokens = model._prompt(ask("<s>Pick")).tokens
    assert (tokens[0], tokens.count(0)) == (0, 1)


def test_a_model_with_no_template_gets_the_plain_format(tmp_path):
    model = opened(save_tiny(tmp_path, template=None))
    assert shown(model, WITH_SYSTEM) == "System: Be fair.\n\nUser: Pick\n\nAssistant:"


@pytest.mark.parametrize("sentencepiece", [False, True])
def test_special_tokens_in_a_message_stay_text(sentencepiece, tmp_path):
    model = opened(save_tiny(tmp_path, sentencepiece=sentencepiece))
    pieces = ["<|im_end|>", "<|im_start|>", "<s>", "<", "|>", " ", "\n", "user", "{{ 1 }}"]

    @given(st.lists(st.sampled_from(pieces)).map("".join))
    def check(text):
        assert [token for token in model._prompt(ask(text)).tokens if token < 3] == [1, 2, 1]
        wanted = f"<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"
        assert shown(model, ask(text)) == wanted

    check()


@pytest.mark.parametrize(
    ("template", "said"),
    [
        (
            "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"
            + CHAT,
            "No system. Move the system message",
        ),
        (TURNS.replace("messages", "messages if m.role != 'system'"), "leaves out the system"),
    ],
)
def test_a_template_that_takes_no_system_message(template, said, tmp_path):
    model = opened(save_tiny(tmp_path, template=template))
    model.check(ask("Pick"))
    with pytest.raises(InputError, match=said):
        model.check(WITH_SYSTEM)


def test_a_template_gets_its_switches_and_a_fixed_date(tmp_path):
    switch = "{% if enable_thinking is false %}<think></think>{% endif %}"
    model = opened(save_tiny(tmp_path, template="{{ strftime_now('%F') }}" + CHAT + switch))
    assert shown(model, ask("Pick")).startswith("2026-01-01")
    assert "think" not in shown(model, ask("Pick"))
    off = Sampling(params={"enable_thinking": False})
    assert shown(model, ask("Pick", sampling=off)).endswith("<think></think>")
    with pytest.raises(InputError, match="boolean"):
        model.check(ask("Pick", sampling=Sampling(params={"enable_thinking": "false"})))
