"""All of `--ray` that can be checked without starting Ray."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.errors import InputError
from paribus.models import open_model
from paribus.models.cluster.connection import parse_address
from paribus.models.cluster.layout import Layout, lay_out
from paribus.models.cluster.replica import MissingArtifactError, Replica
from paribus.models.local.edits import Add, as_edit
from paribus.records import Options, Sampling
from tests.support.tiny_models import answers, ask, opened

TWO_KINDS = [{"CPU": 8.0}, {"CPU": 32.0, "GPU": 4.0}, {"memory": 1e9}]


@pytest.mark.parametrize(
    ("settings", "machines", "layout"),
    [
        ({}, TWO_KINDS, Layout(4, 1, True)),
        ({"PARIBUS_REPLICAS": "3"}, TWO_KINDS, Layout(3, 1, True)),
        ({"PARIBUS_DEVICE": "cpu"}, TWO_KINDS, Layout(2, 16, False)),
        ({}, [{"CPU": 16.0}] * 3, Layout(3, 16, False)),
        ({"PARIBUS_REPLICAS": "4"}, [{"CPU": 16.0}] * 3, Layout(4, 8, False)),
    ],
)
def test_replicas_follow_the_cluster(settings, machines, layout, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert lay_out(machines) == layout


@given(st.lists(st.integers(1, 20), min_size=1, max_size=5), st.data())
def test_replicas_always_fit_and_are_as_wide_as_can_fit(cores, data):
    replicas = data.draw(st.integers(1, sum(cores)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARIBUS_REPLICAS", str(replicas))
        width = lay_out([{"CPU": float(count)} for count in cores]).cores
    assert sum(c // (width + 1) for c in cores) < replicas <= sum(c // width for c in cores)


@pytest.mark.parametrize(
    ("replicas", "machines", "message"),
    [
        ("5", TWO_KINDS, "GPUs are enough for 4"),
        ("3", [{"CPU": 2.0}], "cores are enough for 2"),
        ("", [{"memory": 1e9}], "no cores"),
        *((text, TWO_KINDS, "whole number") for text in ("0", "-1", "1.5", "two", "²")),
    ],
)
def test_what_cannot_be_laid_out_is_refused(replicas, machines, message, monkeypatch):
    monkeypatch.setenv("PARIBUS_REPLICAS", replicas)
    with pytest.raises(InputError, match=message):
        lay_out(machines)


@pytest.mark.parametrize("address", ["", "head", "head:0", "head:70000", "http://me:secret@head:1"])
def test_a_malformed_address_is_refused_and_not_quoted(address):
    with pytest.raises(InputError, match="Give HOST:PORT") as caught:
        open_model("hf:any/model", ray=address)
    assert "secret" not in str(caught.value)


def test_auto_follows_the_environment_and_ray_client_is_refused(monkeypatch):
    assert [parse_address(x) for x in ("auto", " [::1]:6379")] == ["auto", "[::1]:6379"]
    monkeypatch.setenv("RAY_ADDRESS", "ray://head:10001")
    assert parse_address("local") == "local"
    with pytest.raises(InputError, match="Ray Client"):
        parse_address("auto")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("paribus.models.cluster.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[ray\]"'):
        open_model("hf:any/model", ray="local")


def test_other_models_stay_in_the_driver_and_say_so(caplog):
    spec = "openai:judge@http://127.0.0.1:9/v1"
    model = open_model(spec, ray="local", concurrency=3)
    assert (model.fingerprint, model.concurrency) == (open_model(spec).fingerprint, 3)
    assert "--ray moves only hf: models" in caplog.text


def test_a_replica_answers_as_the_driver_would_and_asks_for_artifacts(tiny):
    driver, alone, replica = open_model(f"hf:{tiny}", ray="local"), opened(tiny), Replica()
    assert driver.fingerprint == alone.fingerprint
    assert replica.open(driver._recipe, 1, False) == "cpu"
    tensors = {"vector": np.linspace(-3, 3, 32, dtype=np.float32)}
    pick, edits = Options(("1", "2")), (as_edit(Add("v", 0, 2.0)),)
    requests = [
        ask("Pick", pick),
        ask("Pick", pick, edits=edits),
        ask("Go", sampling=Sampling(1, 6)),
    ]
    sent = pickle.loads(pickle.dumps((requests, driver._seeds(requests))))

    missing = pickle.loads(pickle.dumps(replica.answer(*sent, {})))
    assert (type(missing), missing.args) == (MissingArtifactError, ("v",))
    replies = replica.answer(*sent, {"v": tensors})
    with alone.supplying(lambda *_: tensors):
        expected = answers(alone, *requests)
    assert replies[2] == expected[2]
    for reply, wanted in zip(replies[:2], expected, strict=False):
        assert reply.probabilities == pytest.approx(wanted.probabilities, rel=1e-4)
    assert replies[0].probabilities != pytest.approx(replies[1].probabilities, rel=0.01)


def test_a_replica_refuses_another_model_than_the_drivers(tiny, tmp_path):
    recipe = open_model(f"hf:{tiny}", ray="local")._recipe
    for wrong, message in (
        (replace(recipe, fingerprint="other"), "not the same as on the driver"),
        (replace(recipe, name=str(tmp_path / "absent")), "there is no folder"),
    ):
        error = Replica().open(wrong, 1, False)
        assert isinstance(error, InputError)
        assert str(error).startswith("On the Ray worker at ")
        assert message in str(error)
