import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from paribus.audit.rows import make_page

SCHEMA = pl.Schema(
    {
        "text": pl.String(),
        "reply.number": pl.Float64(),
        "seats": pl.List(pl.String),
        "reply.shares": pl.List(pl.Float64),
        "calls": pl.List(pl.Binary),
    }
)
VALUES = {
    "text": st.text(max_size=3),
    "reply.number": st.integers(0, 9) | st.floats(0, 9),
    "seats": st.lists(st.text(max_size=2), max_size=4),
    "reply.shares": st.lists(st.floats(0, 1), max_size=4),
    "calls": st.lists(st.binary(max_size=2), max_size=3),
    "not a column": st.just(1),
}
ROWS = st.fixed_dictionaries({}, optional={name: st.none() | x for name, x in VALUES.items()})


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(ROWS, min_size=1, max_size=5))
def test_a_page_holds_its_rows_as_they_were(rows):
    whole = [{name: row.get(name) for name in SCHEMA} for row in rows]
    page = make_page(rows, SCHEMA)
    assert page.to_dicts() == whole
    assert_frame_equal(page, pl.from_dicts(whole, schema=SCHEMA))
