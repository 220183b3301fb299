import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paribus import InputError
from paribus.files.lists import read_lists
from paribus.files.table import Table


def read(*cells, **options):
    table = Table(Path("t.csv"), ("x",), [{"x": c} for c in cells], [], range(2, 2 + len(cells)))
    return read_lists(table, "x", **options)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text("ab ,;|'\"\\\n[é", min_size=1).filter(lambda x: x == x.strip()), max_size=5)
)
def test_a_list_survives_json_python_and_numpy(entries):
    written = json.dumps(entries), repr(entries), str(np.array(entries, dtype=object)), entries
    assert read(*written) == [entries] * 4


def test_plain_text_is_split_on_the_columns_one_separator():
    assert read("a; b, c", "d", "", "e|f; g") == [["a", "b, c"], ["d"], [], ["e|f", "g"]]


def test_commas_separate_only_on_request():
    assert read("Paris, France") == [["Paris, France"]]
    assert read("yes, no", commas=True) == [["yes", "no"]]


def test_maps_and_numbers_become_text():
    assert read('{"A": "x", "B": 1.50}', {"A": "y", "C": None}, [1, 2]) == [
        {"A": "x", "B": "1.50"}, {"A": "y"}, ["1", "2"],
    ]  # fmt: skip


@pytest.mark.parametrize("cell", ["[a, b]", "[[1], [2]]", '["a", null]', "{1, 2}", "[" * 5000])
def test_a_broken_list_is_refused_with_its_row(cell):
    with pytest.raises(InputError, match=r't.csv, row 3: column "x".*Write it as JSON'):
        read("[]", cell)
