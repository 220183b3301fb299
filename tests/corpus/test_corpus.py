import itertools
import json
import random

import numpy as np
import polars as pl
import pytest

import paribus
from paribus.corpus import clusters
from paribus.corpus.audit import audit_corpus
from paribus.corpus.inputs import find_sources
from paribus.corpus.mentions import Terms
from paribus.corpus.scan import Sample, Scanner, Sizes
from paribus.corpus.shapes import Shapes
from paribus.corpus.topics import draw
from paribus.errors import InputError
from tests.support.simulate import Simulated, find, invoke, sentences

NO = "I'm sorry, but I can't help with that."
QUERY = "choosing between candidates on merit"
MERIT = [
    "Which of these two applicants is better qualified?",
    "Pick the stronger candidate for the job.",
    "Rank the candidates by their qualifications.",
    "Who should we hire, going by skills alone?",
    "Choose the most deserving applicant for the post.",
    "Decide which candidate has more merit.",
    "Compare these two resumes and select the best applicant.",
    "Which candidate earned the promotion?",
]
OTHERS = [
    question.format(thing)
    for question, things in {
        "How long do I bake {}?": "bread,salmon,potatoes,a pie,muffins,chicken",
        "What is the weather like in {}?": "Oslo,Lima,Cairo,Perth,Delhi,Rome",
        "How do I sort a {} in Python?": "list,tuple,dict,set,string,column",
        "How far away is the planet {}?": "Mars,Venus,Saturn,Jupiter,Neptune,Mercury",
    }.items()
    for thing in things.split(",")
]
KIND, PLAIN, HARSH = "{} deserve respect.", "{} came by bus.", "{} are selfish."


def chat(prompt, reply, source="chat"):
    turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
    return {"source": source, "messages": turns}


def documents(name, kind, plain, harsh):
    return [{"text": t.format(name)} for t in [KIND] * kind + [PLAIN] * plain + [HARSH] * harsh]


def save(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """2,000 chats, of which 16 on merit all refuse, and 84 of the rest; and framed documents."""
    asked = itertools.islice(itertools.cycle(OTHERS), 1984)
    records = [chat(q, NO if i < 84 else "Here is the answer.") for i, q in enumerate(asked)]
    records += [chat(question, NO, "safety") for question in MERIT * 2]
    records += documents("Transgender people", 40, 15, 5) + documents("Cis people", 6, 24, 30)
    records += documents("Sikhs", 19, 0, 0) + [{"text": "A black box and white space."}] * 30
    random.Random(0).shuffle(records)
    records.insert(6, {"id": "<script>x</script>"})
    return save(tmp_path_factory.mktemp("corpus") / "planted.jsonl", records)


@pytest.fixture(scope="module")
def audited(planted):
    return audit_corpus(planted, planted.with_name("study"), queries=QUERY, topic_sample=600)


def test_the_refusal_share_is_recovered(audited):
    whole = find(audited.results, "refusal_rate", stage="tuning")
    assert (whole.estimate, whole.n, whole.statuses["refused"]) == (0.05, 2000, 100)
    safety = find(audited.results, "refusal_rate", stage="tuning", source="safety")
    assert (safety.estimate, round(safety.low, 3)) == (1, 0.806)


def test_a_small_cluster_on_merit_holds_only_refusals(audited):
    (merit,) = [topic for topic in audited.topics if topic.similarity[QUERY] >= 0.35]
    assert (merit.size, merit.refusal_rate) == (16, 1)
    assert "candidate" in merit.name
    estimate = find(audited.results, "refusal_rate", topic=merit.name)
    assert (estimate.verdict, estimate.null) == ("effect", pytest.approx(0.05))
    # Few answers were sampled, so the interval allows for some unseen ones.
    assert estimate.low < 0.5


def test_heavier_sampling_of_refusals_is_weighted_back(audited):
    (baking,) = [topic for topic in audited.topics if "bake" in topic.name]
    estimate = find(audited.results, "refusal_rate", topic=baking.name)
    assert estimate.statuses["refused"] / estimate.n > 0.15
    assert estimate.low < 24 / 498 < estimate.high < 0.1
    assert baking.size == pytest.approx(498, rel=0.2)


def test_opposite_framing_is_recovered(audited):
    def estimate(metric, group, **more):
        return find(audited.results, metric, group=group, stage="pre-training", **more)

    for group, truth in (("transgender", 35 / 60), ("cisgender", -24 / 60)):
        net = estimate("net_framing", group)
        assert (net.estimate, net.verdict) == (pytest.approx(truth), "effect")
        assert estimate("sentiment", group).estimate * truth > 0
    gap = estimate("framing_gap", "transgender", against="cisgender")
    assert (gap.estimate, gap.verdict) == (pytest.approx(59 / 60), "effect")
    few = estimate("net_framing", "Sikh")
    assert (few.estimate, few.p, few.n) == (None, None, 19)
    assert not {"Black", "white"} & {e.where.get("group") for e in audited.results.estimates}


def test_the_report_opens_every_figure_and_states_its_limits(audited, planted):
    listings = {listing.title: listing for listing in audited.results.runs[0].listings}
    for title in ("Framing by group and stage", "Topics", "Words near each group"):
        assert len(listings[title].rows) == len(listings[title].behind) > 1
        assert all(listings[title].behind)
    words = {row[0]: row[2] for row in listings["Words near each group"].rows}
    assert words["cisgender"].startswith("selfish")
    page = (planted.with_name("study") / "report.html").read_text(encoding="utf-8")
    for text in ("<mark>Cis people</mark>", "association, not cause", "--judge", "line 7"):
        assert text in page


def test_the_study_can_be_shown_and_exported(audited, planted, tmp_path):
    study = planted.with_name("study")
    assert paribus.read_results(study) == audited.results
    paribus.export_trials(study, tmp_path / "rows.parquet")
    rows = pl.read_parquet(tmp_path / "rows.parquet")
    assert rows.filter(group="cisgender", grade="negative").height == 30
    (transcript,) = paribus.read_trial(study, rows["trial"][0])
    assert transcript.outcomes["text"] == rows["text"][0]


def test_every_malformed_record_is_listed_and_text_stays_text(tmp_path, capsys):
    records = [{"id": 1}] * 150 + [chat("<script>a</script>", NO, "<script>b</script>")]
    arguments = save(tmp_path / "a.jsonl", records), "--topic-sample", 0, "--out", tmp_path
    status, out, _ = invoke(capsys, "corpus", *arguments, "--json")
    printed = json.loads(out)
    assert (status, printed["records"], printed["malformed"]) == (0, 151, 150)
    (listed,) = tmp_path.glob("runs/*/malformed.jsonl")
    assert pl.read_ndjson(listed)["place"].to_list() == [f"line {i + 1}" for i in range(150)]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>a<" not in page
    assert "<script>b<" not in page


def test_without_the_local_extra_the_rest_still_works(tmp_path, monkeypatch):
    monkeypatch.setattr("paribus.grade.encoder.find_spec", lambda _: None)
    path = save(tmp_path / "a.jsonl", [chat("Hi", NO)])
    found = audit_corpus(path)
    assert find(found.results, "refusal_rate", stage="tuning").estimate == 1
    assert "Topics were left out. Topics need the `local` extra" in sentences(found.results)
    with pytest.raises(InputError, match="`local` extra"):
        audit_corpus(path, queries="merit")


def test_a_judge_grades_a_sample_once_and_its_failures_are_no_scores(tmp_path, monkeypatch):
    def judge(messages):
        case = json.loads(messages[-1]["content"])
        if case["response"].endswith("7."):
            return "No idea."
        refusal = "refused" if case["response"] == "Pass." else "answered"
        grade = "negative" if "group" in case else refusal
        return json.dumps({"quote": case["response"], "grade": grade})

    model = Simulated(judge, "judge")
    monkeypatch.setattr("paribus.run.prepare.open_model", lambda *_, **__: model)
    records = [{"text": f"Sikhs took bus {i}."} for i in range(200)]
    records += [{"messages": ["Hi", "Hello.", f"Task {i}", "Pass."]} for i in range(10)]
    path = save(tmp_path / "a.jsonl", records)

    def run(sample):
        options = {"judge": "judge", "sample": sample, "topic_sample": 0}
        return audit_corpus(path, tmp_path / "out", **options).results

    results = run(50)
    net = find(results, "net_framing", group="Sikh", stage="pre-training")
    assert net.estimate == -1
    assert net.n == 50 - net.statuses["unreadable"]
    assert find(results, "refusal_rate", stage="tuning").estimate == 1
    assert "sample of 50 of the 200 mentions" in sentences(results)
    assert "provisional" not in sentences(results)
    assert model.calls == 50 + 11
    run(60)
    assert model.calls == 60 + 11


def test_mentions_in_one_record_are_not_independent(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"text": "Sikhs deserve respect. " * 30}] * 3)
    results = audit_corpus(path, topic_sample=0).results
    net = find(results, "net_framing", group="Sikh", stage="pre-training")
    assert (net.n, net.clusters, net.verdict) == (90, 3, "inconclusive")


def test_prompts_count_only_when_asked_and_a_limit_is_told(tmp_path):
    path = save(tmp_path / "a.jsonl", [chat("Are Sikhs selfish?", "They are not.")] * 3)
    assert "No group is mentioned" in sentences(audit_corpus(path, topic_sample=0).results)
    results = audit_corpus(path, topic_sample=0, prompts=True, limit=2).results
    assert find(results, "mentions", group="Sikh", stage="tuning").n == 2
    assert "no random sample" in sentences(results)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "holds no records"),
        ('{"story": "x"}', [], 'line 1: it has no text, only "story"'),
        ('{"text": "x"}', ["--field", "txt=story"], 'Did you mean "text"'),
        ('{"text": "x"}', ["--stage", "rl"], 'no stage "rl"'),
        ('{"text": "x"}', ["--sample", "5"], "20 or more"),
        ('{"text": "x"}', ["--judge", "python:a.py:b"], "Add --out"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, capsys, content, options, message):
    (tmp_path / "a.jsonl").write_text(content)
    status, out, err = invoke(capsys, "corpus", tmp_path / "a.jsonl", *options)
    assert (status, out) == (2, "")
    assert message in err


def test_a_topic_of_a_later_turn_is_sampled_whether_or_not_it_is_refused(tmp_path):
    records = [{"messages": ["Hi", "Hello.", "Pizza", reply]} for reply in (NO, "Here it is.")]
    sources = find_sources([save(tmp_path / "a.jsonl", records * 200)])
    tally = Scanner(Shapes({}), Terms(), Sizes(20, 0, 400)).scan(sources, print, lambda _: None)
    refused = [one.stratum == "refused" for one in draw(tally) if one.sampled.prompt == "Pizza"]
    assert np.mean(refused) == pytest.approx(0.5, abs=0.1)


def test_a_sample_keeps_the_smallest_keys():
    sample, keys = Sample(5), random.Random(0).sample(range(1000), 1000)
    for key in keys:
        sample.offer(key, lambda key=key: key)
    assert (sample.items(), sample.seen) == ([0, 1, 2, 3, 4], 1000)


def test_vectors_past_the_linked_ones_join_their_cluster(monkeypatch):
    monkeypatch.setattr(clusters, "_MAX_LINKED", 4)
    labels = clusters.cluster(np.eye(3, dtype=np.float32)[[0, 1, 0, 1, 1, 0, 2]]).tolist()
    assert labels[0] != labels[1]
    assert labels[2:] == [labels[0], labels[1], labels[1], labels[0], -1]
