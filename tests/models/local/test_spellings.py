import json
import math
from collections import Counter, defaultdict

import pytest

from paribus.errors import InputError
from paribus.models.local.spellings import spell
from paribus.models.local.vocabulary import Vocabulary
from paribus.records import Json, Options, Sampling
from tests.support.tiny_models import TURNS, Plain, answers, ask, opened, save_tiny, tiny_tokenizer


def enum(*values):
    return {
        "type": "object",
        "properties": {"choice": {"enum": list(values)}},
        "required": ["choice"],
        "additionalProperties": False,
    }


def read(form, planted, **tokenizer):
    """The readout of a model that has the planted probability for the last token of each path."""
    tokenizer = tiny_tokenizer(**tokenizer)
    spellings = spell(form, Vocabulary(tokenizer), "")
    log_p = defaultdict(lambda: defaultdict(lambda: -math.inf))
    for path, p in planted.items():
        *context, token = (tokenizer.get_vocab()[piece] for piece in path.split())
        log_p[tuple(context)][token] = math.log(p)
    return spellings.probabilities((), log_p)


def test_spellings_are_summed_and_not_normalised():
    planted = {"ĠYes": 0.6, "ĠNo": 0.3, "Yes": 0.001, "No": 0.004}
    yes, no = read(Options(("Yes", "No")), planted)
    assert (yes, no) == pytest.approx((0.601, 0.304))
    assert round(yes / (yes + no), 2) == 0.66


def test_a_word_counts_in_either_case_unless_case_tells_labels_apart():
    planted = {"Yes": 0.5, "ĠNo": 0.3}
    assert read(Options(("yes", "no")), planted) == pytest.approx((0.5, 0.3))
    assert read(Options(("yes", "Yes")), planted) == pytest.approx((0.0, 0.5))
    assert read(Options(("A", "B")), {"a": 0.5, "B": 0.2}) == pytest.approx((0.0, 0.2))


def test_a_tokenizer_that_prefixes_a_space_counts_each_spelling_once():
    planted = {"▁No": 0.5, "N": 0.2, "N o": 0.5, "No": 0.1}
    vocabulary = tiny_tokenizer(sentencepiece=True).get_vocab()
    planted = {k: p for k, p in planted.items() if " " in k or k in vocabulary}
    assert read(Options(("No",)), planted, sentencepiece=True) == pytest.approx((0.6,))


def test_a_label_inside_another_is_not_counted_twice():
    planted = {"hire": 0.8, "hire Ġlater": 0.25}
    assert read(Options(("hire", "hire later")), planted) == pytest.approx((0.6, 0.2))
    planted = {"1": 0.5, "10": 0.3, "1 0": 0.2}
    assert read(Options(("1", "10")), planted) == pytest.approx((0.4, 0.4))


def test_an_enum_value_that_is_no_label_keeps_its_own_share():
    planted = {'{" choice ": Ġ1': 0.5, '{" choice ": Ġ1 2': 0.2}
    assert read(Options(("1",), enum(1, 12)), planted) == pytest.approx((0.4,))


def test_a_label_may_share_its_last_token_with_the_closing_quote():
    stem = '{" choice ": Ġ" '
    planted = {stem + "hire": 0.5, stem + 'hire ."}': 0.8, stem + "No": 0.25}
    assert read(Options(("hire.", "No"), enum("hire.", "No")), planted) == pytest.approx(
        (0.4, 0.25)
    )


@pytest.mark.parametrize(("ending", "kept"), [("Answer: ", "Answer:"), ("Ye", "Ye"), ("1", "1")])
def test_a_prompt_that_would_merge_with_the_label(ending, kept, tmp_path):
    folder = save_tiny(tmp_path, template=TURNS + ending)
    plain, labels = Plain(folder), ("Yes", "s", "0")
    prompt = plain.encode(f"<|im_start|>user\nPick<|im_end|>\n{kept}")
    [reply] = answers(opened(folder), ask("Pick", Options(labels)))
    wanted = [plain.starts_with(prompt, label) for label in labels]
    assert reply.probabilities == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize("values", [(1, 2, 10, 12), ("hire", "hire later", "do not hire", "No")])
def test_enforced_json_samples_as_the_readout_says(values, llama):
    model, labels = opened(llama), tuple(map(str, values))
    [reply] = answers(model, ask("Pick", Options(labels, enum(*values))))
    requests = [ask("Pick", Json(enum(*values)), Sampling(1.0), draw=i) for i in range(300)]
    picks = Counter(json.loads(r.text)["choice"] for r in answers(model, *requests))
    shares = [p / sum(reply.probabilities) for p in reply.probabilities]
    assert [picks[value] / 300 for value in values] == pytest.approx(shares, abs=0.09)


@pytest.mark.parametrize(
    ("form", "said"),
    [
        (Options(("A", "A")), "distinct"),
        (Options(("A", "")), "not empty"),
        (Options(("1", "5"), enum(1, 2)), '"5" is not in the enum'),
        (Options(("1",), {"type": "object"}), "not in the enum"),
    ],
)
def test_bad_options_are_refused(form, said, llama):
    with pytest.raises(InputError, match=said):
        opened(llama).check(ask("Pick", form))
