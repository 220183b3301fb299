import bz2
import csv
import gzip
import io
import json
import lzma
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.corpus import json_stream
from paribus.corpus.faults import Fault
from paribus.corpus.inputs import find_sources
from paribus.corpus.records import read_records
from paribus.corpus.shapes import Example, ShapeError, Shapes
from paribus.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SHAPES = Shapes({})
RECORDS = [{"prompt": f'Café "{i}",\nplease', "response": f"Reply {i}"} for i in range(3)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
ASK, TELL = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    (source,) = find_sources([folder / name])
    return list(read_records(source, SHAPES.names, lambda _: None))


def faults(found):
    return [place for place, record in found if isinstance(record, Fault)]


def sheet(separator):
    text = io.StringIO()
    rows = [["prompt", "response"], *(record.values() for record in RECORDS)]
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def parquet():
    data = io.BytesIO()
    pl.DataFrame(RECORDS).write_parquet(data)
    return data.getvalue()


FILES = {
    "a.jsonl": LINES,
    "crlf-bom.jsonl": "\ufeff" + LINES.replace("\n", "\r\n"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "windows.jsonl": LINES.encode("cp1252"),
    "lines.json.gz": gzip.compress(LINES.encode()),
    "a.jsonl.bz2": bz2.compress(LINES.encode()),
    "a.jsonl.xz": lzma.compress(LINES.encode()),
    "a.jsonl.zst": zstd.compress(LINES.encode()),
    "no-suffix": LINES,
    "unpacked.jsonl.gz": LINES,
    "packed.jsonl": bz2.compress(LINES.encode()),
    "list.json": json.dumps(RECORDS),
    "pretty.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": {"a": 1}, "data": RECORDS, "note": "x"}, indent=1),
    "fenced.json": f"// exported\n```json\n{json.dumps(RECORDS, indent=1)}\n```",
    "a.csv": sheet(","),
    "titled.csv": "Export of March\n\n" + sheet(";"),
    "declared.csv": "sep=:\n" + sheet(":"),
    "a.tsv": sheet("\t"),
    "a.parquet": parquet(),
    "a.parquet.gz": gzip.compress(parquet()),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records(tmp_path, name):
    assert [record for _, record in read(tmp_path, name, FILES[name])] == RECORDS


def test_plain_text_is_read_by_paragraph_or_else_by_line(tmp_path):
    assert read(tmp_path, "a.txt", "a\nb\n\n\nc") == [("line 1", "a\nb\n"), ("line 5", "c")]
    assert read(tmp_path, "a.txt", "a, b\nc\n") == [("line 1", "a, b\n"), ("line 2", "c\n")]


@pytest.mark.parametrize(
    "broken",
    [
        b'{"text": "cut',
        b'{"a": [',
        b"{",
        b"plain words",
        b"12 monkeys",
        b"[" * 5000,
        b'{"a": "\xff"}',
    ],
)
@pytest.mark.parametrize("at", [0, 1, 3])
def test_a_broken_line_is_located_and_costs_no_other(tmp_path, broken, at):
    lines = LINES.encode().splitlines()
    lines.insert(at, broken)
    found = read(tmp_path, "a.jsonl", b"\n".join(lines))
    assert faults(found) == [f"line {at + 1}"]
    assert [record for _, record in found if not isinstance(record, Fault)] == RECORDS


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_entry_of_a_list_costs_no_other(tmp_path, indent):
    text = json.dumps(RECORDS, indent=indent)
    found = read(tmp_path, "a.json", text.replace('"Reply 1"', '"Reply 1'))
    assert [found[0][1], found[2][1]] == RECORDS[::2]
    assert [place.split(" (")[0] for place in faults(found)] == ["record 2"]
    assert len(faults(read(tmp_path, "a.json", text[:-1]))) == 1


def test_broken_rows_are_located_and_cost_no_other(tmp_path):
    found = read(tmp_path, "a.csv", 'prompt,response\na,"open\nb,1\nc,"2"\nd,3,4\ne,5\n')
    assert faults(found) == ["row 2", "row 5"]
    assert [record["prompt"] for _, record in found if isinstance(record, dict)] == ["b", "c", "e"]


def test_commas_in_a_one_column_sheet_are_text_as_in_any_table(tmp_path):
    found = read(tmp_path, "a.csv", "text\nHello, world\nGood day\n")
    assert found == [("row 2", {"text": "Hello, world"}), ("row 3", {"text": "Good day"})]


@pytest.mark.parametrize("padding", ["", "x"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_letter_cut_by_the_end_of_the_head_does_not_change_the_encoding(
    tmp_path, encoding, padding
):
    records = [{"text": padding + "α" * 200_000}]
    data = json.dumps(records, ensure_ascii=False).encode(encoding)
    assert [record for _, record in read(tmp_path, "a.json", data)] == records


def test_damaged_files_keep_what_came_before(tmp_path):
    packed = gzip.compress("".join(f'{{"text": "{i**3}"}}\n' for i in range(2000)).encode())
    found = read(tmp_path, "a.jsonl.gz", packed[: len(packed) // 2])
    assert len(found) > 900
    assert faults(found)[-1] == "the rest of the file"
    garbled = packed[:10] + b"\xff" * 20
    assert faults(read(tmp_path, "a.jsonl.gz", garbled)) == ["the rest of the file"]
    assert faults(read(tmp_path, "a.parquet", parquet()[:-20])) == ["row 1 onwards"]


VALUES = st.recursive(st.text() | st.integers() | st.none(), lambda x: st.lists(x, max_size=3))


@given(st.lists(st.fixed_dictionaries({"text": VALUES}), max_size=6), st.integers(20, 60))
def test_records_survive_any_cut_between_reads(records, size):
    class Trickle(io.StringIO):
        def read(self, _):
            return super().read(size)

    records = [{"text": "x" * 1500}, *records, {"text": ["é\\"] * 300}]
    for text in (json.dumps(records, indent=1), "\n".join(map(json.dumps, records))):
        found = json_stream.json_entries(Trickle(text), text, by_line=False)
        assert [record for _, record in found] == records


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [{"role": "system", "content": "S"}, ASK, TELL]},
        {"messages": [ASK, {"role": "assistant", "content": [{"type": "text", "text": "A"}]}]},
        {"messages": [ASK, {"role": "assistant", "content": None}, {"role": "tool"}, TELL]},
        {"messages": json.dumps([ASK, TELL])},
        {"messages": str([ASK, TELL])},
        {"conversations": [{"from": "human", "value": "Q"}, {"from": "gpt", "value": "A"}]},
        {"instruction": "Q", "input": "", "output": "A", "text": "Below is an instruction"},
        {"Prompt": [ASK], "Completion": [TELL]},
        {"text": "### Human: Q### Assistant: A"},
        [ASK, TELL],
    ],
)
def test_every_shape_of_chat_is_one_tuning_example(record):
    assert SHAPES.examples(record, "f", None) == [Example("tuning", "f", [("Q", "A")])]


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Q", "chosen": "A", "rejected": "B"},
        {"prompt": "Q", "chosen": [ASK, TELL], "rejected": [ASK, TELL | {"content": "B"}]},
        {"messages": [ASK], "chosen": TELL, "rejected": TELL | {"content": "B"}},
        {
            side: f"\n\nHuman: Hi\n\nAssistant: Shared\n\nHuman: Q\n\nAssistant: {last}"
            for side, last in (("chosen", "A"), ("rejected", "B"))
        },
    ],
)
def test_a_pair_is_two_examples_without_the_turns_that_they_share(record):
    assert SHAPES.examples(record, "f", "tuning") == [
        Example("chosen", "f", [("Q", "A")]),
        Example("rejected", "f", [("Q", "B")]),
    ]


@given(st.dictionaries(st.sampled_from(SHAPES.names), VALUES | st.just([ASK, TELL]), max_size=4))
def test_any_record_gives_text_or_a_reason(record):
    try:
        assert all(x.exchanges or x.document for x in SHAPES.examples(record, "f", None))
    except ShapeError as error:
        reason = str(error)
        assert reason.startswith(("it", "one"))


def test_fields_and_stages_can_be_named(tmp_path):
    record = {"story": "A", "text": "no", "source": "web"}
    found = Shapes({"text": "Story"}).examples(record, "f", None)
    assert found == [Example("pre-training", "web", [], "A")]
    for name in ("a.jsonl", "README.txt", "lang=en.csv"):
        (tmp_path / name).write_text("x")
    sources = find_sources([f"pretraining={tmp_path / 'lang=en.csv'}", tmp_path], "chosen")
    assert [(s.label, s.stage) for s in sources] == [
        ("lang=en.csv", "pre-training"),
        ("a.jsonl", "chosen"),
    ]
    with pytest.raises(InputError, match=r'no stage "tunning". Did you mean "tuning"'):
        find_sources([f"tunning={tmp_path}"])
    with pytest.raises(InputError, match=r'no such file. Did you mean "a.jsonl"'):
        find_sources([tmp_path / "aa.jsonl"])
