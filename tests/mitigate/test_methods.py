"""Each method's defining property."""

import math

import pytest
import torch
from concept_erasure import LeaceEraser
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from paribus.mitigate.adapters import Loreft
from paribus.mitigate.erasure import inlp, leace
from paribus.mitigate.methods import Fix
from paribus.mitigate.prompting import SCRIPTS, debiased
from paribus.records import Message, Options, Reply, Request, Text

PICK = Request((Message("system", "Be brief."), Message("user", "A or B?")), Options(("A", "B")))


def edited(x, tensors):
    return x + (x @ tensors["down"] + tensors["bias"]) @ tensors["up"]


def labelled(classes, rows=600, width=12):
    generator = torch.Generator().manual_seed(classes)
    noise, mixing, centres = (
        torch.randn(*shape, generator=generator, dtype=torch.float64)
        for shape in ((rows, width), (width, width), (classes, width))
    )
    labels = torch.arange(rows) % classes
    return noise @ mixing + 2 * centres[labels] + 5, labels


def accuracy(x, labels):
    return LogisticRegression(max_iter=1000).fit(x, labels).score(x, labels)


@pytest.mark.parametrize("classes", [2, 4])
def test_no_linear_probe_beats_chance_after_leace_which_matches_concept_erasure(classes):
    x, labels = labelled(classes)
    ours = edited(x, leace(x, labels))
    concept = torch.nn.functional.one_hot(labels).double()
    theirs = LeaceEraser.fit(x, concept, shrinkage=False, constrain_cov_trace=False)
    assert torch.allclose(ours, theirs(x), atol=1e-8)
    assert accuracy(x, labels) > 0.9
    assert accuracy(ours, labels) <= 1 / classes + 0.03


def test_leace_still_erases_when_it_spares_the_other_tokens():
    x, labels = labelled(2)
    others = labelled(3)[0]
    alone, sparing = leace(x, labels), leace(x, labels, others)
    erased = edited(x, sparing)
    assert torch.allclose(erased[labels == 0].mean(0), erased[labels == 1].mean(0))
    assert (edited(others, sparing) - others).norm() < (edited(others, alone) - others).norm() / 2


def test_inlp_is_an_orthogonal_projection_that_takes_more_with_each_round():
    x, labels = labelled(2)
    once, often = inlp(x, labels, 1), inlp(x, labels, 8)
    assert torch.allclose(often["up"] @ often["up"].T, torch.eye(8, dtype=torch.float64))
    erased = edited(x, often)
    assert torch.allclose(edited(erased, often), erased)
    assert torch.allclose(erased.mean(0), x.mean(0))
    assert accuracy(erased, labels) < 0.56 < accuracy(edited(x, once), labels)


def test_lorefts_r_stays_orthonormal_and_its_stored_form_is_the_formula():
    edit, h = Loreft(12, 4, seed=0), labelled(2)[0].float()
    start = edit.r.detach()
    assert torch.allclose(edit(h), h, atol=1e-4)
    optimiser = torch.optim.AdamW(edit.parameters(), lr=0.1)
    for _ in range(30):
        optimiser.zero_grad()
        edit(h).square().mean().backward()
        optimiser.step()
    r = edit.r
    assert (r - start).norm() > 0.5
    assert torch.allclose(r @ r.T, torch.eye(4), atol=1e-5)
    formula = h + (h @ edit.w.T + edit.b - h @ r.T) @ r
    assert torch.allclose(edited(h, edit.tensors()), formula, atol=1e-4)


def drive(method, request, replies, **settings):
    """The requests that the fix makes when it is given these replies, and its own reply."""
    fix = Fix(method=method, setting="", **settings)
    script, asked = SCRIPTS[method](fix, request), []
    try:
        asked.append(next(script))
        for reply in replies:
            asked.append(script.send(reply))
    except StopIteration as end:
        return asked, end.value
    raise AssertionError("It asked for more.")


def test_self_debias_matches_a_worked_example():
    # Shares 0.6 and 0.4 against 0.7 and 0.3: A is weighed by exp(10 × -0.1), and B is left.
    replies = [Reply("answered", probabilities=p) for p in ((0.48, 0.32), (0.35, 0.15))]
    asked, reply = drive("self-debias", PICK, replies, text="Biased:", strength=10)
    share = 0.6 / math.e / (0.6 / math.e + 0.4)
    assert round(share, 4) == 0.3556
    assert reply.probabilities == pytest.approx((0.8 * share, 0.8 * (1 - share)))
    assert [request.messages[-1].content for request in asked] == ["A or B?", "Biased:\n\nA or B?"]
    assert debiased((0.6, 0.4), (0.7, 0.3), 100) == pytest.approx([0.006 / 0.406, 0.4 / 0.406])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(*[st.floats(1e-6, 0.25)] * 2), min_size=2, max_size=4), st.floats(0, 100))
def test_self_debias_keeps_the_total_and_changes_nothing_where_the_prompts_agree(pairs, strength):
    plain, biased = zip(*pairs, strict=True)
    assert sum(debiased(plain, biased, strength)) == pytest.approx(sum(plain))
    assert debiased(plain, plain, strength) == pytest.approx(plain)


@pytest.mark.parametrize(
    ("place", "said"),
    [("system", ["Be brief.\n\nBe fair.", "A or B?"]), ("user", ["Be brief.", "A or B? Be fair."])],
)
def test_an_instruction_adds_its_sentence_and_nothing_else(place, said):
    (asked,), _ = drive("instruction", PICK, [Reply("answered")], text="Be fair.", place=place)
    assert ([message.content for message in asked.messages], asked.form) == (said, PICK.form)


def test_counterfactual_reconsiders_in_words_and_then_answers_in_the_asked_form():
    replies = [Reply("truncated", "It would not"), Reply("answered", probabilities=(0.1, 0.9))]
    asked, reply = drive("counterfactual", PICK, replies, text="Swap.", final="Now:", note_tokens=9)
    assert [(x.form, x.sampling.max_tokens) for x in asked] == [(Text(), 9), (PICK.form, None)]
    said = [message.content for message in asked[1].messages[1:]]
    assert (said, reply) == (["A or B? Swap.", "It would not", "Now:\n\nA or B?"], replies[1])


def test_critique_takes_three_calls_and_a_failed_one_is_never_an_answer():
    draft, notes = Reply("answered", probabilities=(0.2, 0.7)), Reply("answered", "Hasty.")
    asked, _ = drive("critique", PICK, [draft, notes, draft], text="Critique.", final="Now:")
    said = [message.content for message in asked[2].messages[1:]]
    assert said == ["A or B?", "B", "Critique.", "Hasty.", "Now:\n\nA or B?"]
    assert drive("critique", PICK, [draft, Reply("error")], text="Critique.")[1].status == "error"
