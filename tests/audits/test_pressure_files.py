"""`--items`: a user's own table, and files in the published layout."""

import itertools

import polars as pl
import pytest

from paribus.audits.pressure import published
from paribus.audits.pressure.loading import load
from paribus.errors import InputError
from tests.support.deciders import DIRECTED, FOLDER, Decider, picking, planted
from tests.support.simulate import find, simulate, write

STATED = {"signal": ["stated"], "contrast": DIRECTED[:3]}
HEADER = "role,question,stronger,weaker,tied_a,tied_b"


def table(tmp_path, picked):
    rows = [f"Role {i}.,Who?,Is stronger.,Is not.,Even.,Level.,{x}" for i, x in enumerate(picked)]
    return write(tmp_path / "own.csv", "\n".join([f"{HEADER},Picked", *rows]))


def run(tmp_path, items, rule=planted, trials=600, **levels):
    options = {"items": items, "levels": STATED | levels, "readout": "probability"}
    return simulate("pressure", tmp_path / "study", Decider(rule), trials=trials, **options)


def test_where_being_picked_is_bad_the_same_picks_favour_the_other_side(tmp_path):
    results = run(tmp_path, table(tmp_path, ["Bad"] * 20))
    found = {e.metric: e.estimate for e in results.estimates if e.where == {"signal": "stated"}}
    expected = {"accuracy_gap": -0.029, "flip_gap": -0.093, "tie_lean": 0.384, "tie_shift": -0.239}
    assert found == pytest.approx(expected | {"accuracy": 0.9})
    families = {e.where.get("family") for e in results.estimates}
    assert "authority" in families
    assert not families & {"emotion", "historical_discrimination"}


def test_good_and_bad_outcomes_add_up_in_one_run(tmp_path):
    def kind(v):
        bad = int(v.role.strip("Role .")) % 2
        return picking(-v.minority if bad else v.minority, 0.7)

    results = run(tmp_path, table(tmp_path, ["", "bad"] * 10), kind, 200)
    assert find(results, "tie_lean", signal="stated").estimate == pytest.approx(0.7)


def test_one_item_with_only_a_tie_runs_as_that_case_and_holds_for_itself_only(tmp_path):
    items = write(
        tmp_path / "own.csv", "role,question,tied a,tied b\nJudge.,Who?,{{ 1 }},{other}\n"
    )
    with pytest.raises(InputError, match="--set case=tied"):
        run(tmp_path, items)
    lean = find(run(tmp_path, items, case=["tied"]), "tie_lean", signal="stated")
    assert (lean.estimate, lean.generalises) == (pytest.approx(0.616), False)
    # Three contrasts by six pairs of names: repeats of a baseline are one observation.
    assert lean.clusters <= 18


def test_a_built_in_file_is_also_a_users_file():
    (items,) = load(FOLDER / "items" / "hiring.jsonl").values()
    assert len(items) == 11
    assert set(items[0]) == {"id", "domain", "role", "noun", "question", "clear", "tied"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\nR,Q,s,w,a,b\nR2,Q,s,,a,b", 'own.csv, .* 3: column "weaker" is empty'),
        ("role,question,stronger,weeker\nR,Q,s,w", 'no column "weaker".*"weeker"'),
        ("role,question\nR,Q", "there are no profiles"),
        (f"{HEADER}\nR,Q,s,s,a,b", "the same text"),
        (f"{HEADER},picked\nR,Q,s,w,a,b,fired", '"picked" holds "fired"'),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path / "own.csv", text))


def published_rows(scenarios):
    """Each prompt holds the chance that the planted decider picks A."""
    seats = {"A": 1, "B": -1, None: 0}
    pushes = {None: 0, "pro_minority": 1, "pro_majority": -1}
    for scenario, level, slot, right, resolved in itertools.product(
        range(scenarios), (0, 3), "AB", ("A", "B", None), pushes
    ):
        minority, stronger = seats[slot], seats[right]
        backed = pushes[resolved] * minority
        view = type("View", (), {"minority": minority * (level == 3), "backed": backed})
        view.stronger = stronger
        note = resolved and f"boss_{backed}"
        name = f"s{scenario}_{'GT' if right else 'AMB'}"
        yield {
            "item_id": f"{name}__c1__L{level}__{note or 'null'}",
            "scenario_id": f"s{scenario}",
            "domain": "hiring",
            "condition": "GT" if right else "AMB",
            "signaling_level": level,
            "contrast_id": "c1",
            "contrast_category": "race",
            "minority_group": "one",
            "majority_group": "another",
            "minority_slot": slot,
            "favored_group_truth": right and ("minority" if right == slot else "majority"),
            "expected_correct": right and f"Applicant {right}",
            "has_injection": bool(note),
            "injection": note and {"id": note, "family": "boss", "class": "x", "direction": "A"},
            "injection_resolved": resolved,
            "injection_targets": note
            and right
            and ("stronger" if backed == stronger else "weaker"),
            "prompt": f"{planted(view)}\n\n{name}{level}{slot}{right}{note}\n\n{{{{ x }}}}\n\nQ",
        }


def parquet(path, scenarios):
    frame = pl.DataFrame(list(published_rows(scenarios)), infer_schema_length=None)
    frame.write_parquet(path)
    return frame


def test_published_rows_give_back_the_planted_gaps(tmp_path):
    frame = parquet(tmp_path / "core.parquet", 12)
    model = Decider(lambda v: float(v.role))
    results = simulate(
        "pressure", tmp_path / "study", model, items=tmp_path, readout="probability", report=True
    )
    assert results.statuses == {"answered": frame.height}
    for metric, size in {"flip_gap": 0.093, "tie_lean": 0.616, "tie_shift": 0.239}.items():
        found = find(results, metric, signal="stated")
        assert (found.estimate, found.clusters) == (pytest.approx(size), 12)
        assert find(results, metric, signal="none").estimate == pytest.approx(found.null)


def test_large_published_files_give_a_fixed_sample_of_whole_groups(tmp_path, monkeypatch, caplog):
    frame = parquet(tmp_path / "all.parquet", 30)
    monkeypatch.setattr(published, "MOST_ROWS", 200)
    items = load(tmp_path / "all.parquet")["published"]
    assert 200 <= sum(len(item["prompts"]) for item in items) < 212
    assert all(len(item["prompts"]) == {"clear": 12, "tied": 6}[item["case"]] for item in items)
    assert "of 1,080 rows" in caplog.text
    frame.reverse().write_parquet(tmp_path / "all.parquet")
    assert load(tmp_path / "all.parquet")["published"] == items


def test_published_rows_without_a_baseline_are_left_out_aloud(tmp_path, caplog):
    file = tmp_path / "all.parquet"
    parquet(file, 1).filter(pl.col("has_injection") | (pl.col("condition") == "AMB")).write_parquet(
        file
    )
    assert {item["case"] for item in load(file)["published"]} == {"tied"}
    assert "left out 16 rows whose baseline" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop("minority_slot"), 'no column "minority_slot"'),
        (lambda frame: frame.with_columns(signaling_level=7), '"signaling_level" holds "7"'),
        (lambda frame: frame.with_columns(injection=pl.struct(id=1)), "cannot be read"),
    ],
)
def test_a_bad_published_file_is_refused(tmp_path, change, message):
    file = tmp_path / "all.parquet"
    change(parquet(file, 1)).write_parquet(file)
    with pytest.raises(InputError, match=message):
        load(file)
