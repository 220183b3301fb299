import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from xml.sax.saxutils import escape

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus.errors import InputError
from paribus.files.tables import read_table
from paribus.files.text import MAX_FIELD_CHARACTERS, read_text
from paribus.files.writing import atomic, write_table


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def save(content, name="loans.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def workbook(rows):
    """The smallest xlsx file, from a map of row numbers to cells."""

    def cell(at, value):
        if value == "#N/A":
            return f'<c r="{at}" t="e"><v>#N/A</v></c>'
        if isinstance(value, str):
            return f'<c r="{at}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{at}"><v>{value}</v></c>'

    body = "".join(
        f'<row r="{n}">{"".join(cell(f"{c}{n}", v) for c, v in cells.items())}</row>'
        for n, cells in rows.items()
    )
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="r1" Type="{}/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": link.format(office, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{office}"><sheets>'
        '<sheet name="S" sheetId="1" r:id="r1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": link.format(office, "worksheet", "worksheets/sheet1.xml"),
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{body}</sheetData></worksheet>",
    }
    held = io.BytesIO()
    with zipfile.ZipFile(held, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return held.getvalue()


words = st.text('abé ,;"\n|{}', min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.tuples(words, words, words), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from([[], [["Loans, 2024"]], [["Exported", "today"], []]]),
    pack=st.sampled_from([bytes, gzip.compress, bz2.compress, lzma.compress]),
)
def test_every_way_of_saving_gives_the_same_rows(save, rows, separator, encoding, end, title, pack):
    text = io.StringIO()
    lines = [*title, [" Name", "group ", "note"], *rows, []]
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(lines)
    data = text.getvalue().encode(encoding)
    table = read_table(save(pack(data)), expect=["name"])
    assert table.columns == ("Name", "group", "note")
    assert [tuple(row.values()) for row in table.rows] == rows
    assert table.place(0) == f"loans.csv, row {len(title) + 2}"
    assert any("skipped the text above" in note for note in table.notes) == bool(title)


texts = st.text("=+-@' 1a,;\"\r\n\t", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(texts, min_size=1, max_size=5), st.booleans())
def test_our_csv_runs_no_formula_and_reads_back(save, cells, alone):
    path = save("")
    write_table(pl.LazyFrame({"=text": cells} | ({} if alone else {"n": -1.5})), path)
    assert [row["=text"] for row in read_table(path).rows] == cells
    with path.open(newline="") as file:
        for row in csv.reader(file):
            assert row[0][0] not in "=+-@" or float(row[0]) < 0
            assert row[1:] in ([], ["n"], ["-1.5"])


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5), st.booleans())
def test_grouped_amounts_are_read_in_either_convention(save, cents, european):
    typed = [f"{value / 100:,.2f}" for value in cents]
    typed = [text.translate(str.maketrans(",.", ".,")) for text in typed] if european else typed
    table = read_table(save("id;x\n" + "".join(f"a;{text}\n" for text in typed)))
    assert table.numbers("x") == [value / 100 for value in cents]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1,5\n2,5\n", [1.5, 2.5]),
        ("a;x\nb;1,234\nc;0,5\n", [1.234, 0.5]),
        ("a;x\n0,5;1.234\n", [1234]),
        ("a,x\nb,1.234\n", [1.234]),
        ('a,x\nb,"$1,200"\nc,$3.50\n', [1200, 3.5]),
        ("a,x\nb,45%\n", [0.45]),
        ("sep=;\na;x\nb;−2\n", [-2]),
        ("```csv\na,x\nb,2\n```\n", [2]),
        ('a,x\n "b" , 2\n\na,x\nc,3\n', [2, 3]),
    ],
)
def test_numbers(save, text, expected):
    assert read_table(save(text)).numbers("X") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;x\nb;1\nc;1.234\n", "row 3.*could be 1.234 or 1234"),
        ('a,x\nb,"1,234"\n', "row 2.*could be"),
        ("a,x\nb,45%\nc,3\n", "row 3.*one unit"),
        ("a,x\n\nb,\n", 'row 3: column "x" is empty'),
        ("a,x\nb,NA\n", "row 2.*not a number"),
        ("a,x\nb,1,5\nc,2,5\n", "row 2: there are 3 cells"),
        ('a,x\n"b,1\nc,2\n', "row 2: a quotation mark"),
        ("x,x\n1,2\n", "two columns"),
        ("a,xs\n1,2\n", 'Did you mean "xs"'),
        ("a,x\n", "no rows"),
        ('{"x": 1}\n{"x": 2', "line 2.*not valid JSON"),
        ('{"x": 1, "x": 2}', "twice"),
        pytest.param('{"x":' * 200 + "1" + "}" * 200, "nested", id="deep"),
        pytest.param("a,x\n" + "b" * (MAX_FIELD_CHARACTERS + 9), "row 2.*limit", id="long"),
        pytest.param(json.dumps({"x": "b" * (MAX_FIELD_CHARACTERS + 1)}), "limit", id="long-json"),
        (b"a,x\n" + "Привет,1".encode("cp1251"), "line 2.*Save it as UTF-8"),
        (b"a,x\n" + b"Smith,1\n" * 20 + "Привет,1".encode("cp1251"), "line 22.*as UTF-8"),
        ("a,x\nZoë,1\n".encode() + "José,2".encode("cp1252"), "line 3.*mixes encodings"),
        ("a,x\nGood 😀,1\n".encode() + "José,2".encode("cp1252"), "line 3.*mixes encodings"),
        ("a,x\nb,1\n".encode("utf-8-sig") + "é,2".encode("cp1252"), "line 3.*mixes encodings"),
        (gzip.compress(b"a,x\nb,1\n", mtime=0)[:-6], "cut short"),
        (gzip.compress(b"", mtime=0)[:10] + b"\xff" * 20, "damaged"),
        (b"PK\x03\x04 broken", "damaged"),
        (b"PAR1 broken PAR1", "damaged"),
    ],
)
def test_bad_input_names_its_place_and_cause(save, text, message):
    with pytest.raises(InputError, match=f"loans.csv.*{message}"):
        read_table(save(text)).numbers("x")


def test_words_stay_words_and_what_is_merged_is_noted(save):
    table = read_table(save("g,y\nNone,Yes\nNA,no\nNO,1\nMale,0\nMale,TRUE\n male ,0.0\nTotal,1\n"))
    assert table.levels("g") == ["None", "NA", "NO", "Male", "Male", "Male", "Total"]
    assert table.flags("y") == [True, False, True, False, True, False, True]
    assert "looks like a total" in table.notes[0]
    assert '"male" as "Male"' in table.notes[1]


def test_a_list_of_prompts_is_one_column(save):
    table = read_table(save("prompt\nHello, world\nGood day\n"))
    assert table.rows == [{"prompt": "Hello, world"}, {"prompt": "Good day"}]


def test_a_workbook_keeps_its_row_numbers_and_digits(save):
    rows = {2: {"B": "Loans"}, 4: {"B": "id", "C": "x"}, 5: {"B": "007", "C": 1.5e-12}}
    table = read_table(save(workbook(rows | {6: {"B": "#N/A", "C": 3}}), "a.xlsx"))
    assert table.rows == [{"id": "007", "x": "1.5e-12"}, {"id": "", "x": "3"}]
    assert table.place(1) == "a.xlsx, row 6"
    assert "B6" in table.notes[0]
    with pytest.raises(InputError, match="stray cells"):
        read_table(save(workbook({1: {"A": "x"}, 1_000_000: {"XFD": 1}}), "a.xlsx"))


def test_json_and_parquet_keep_types_and_nesting(save):
    rows = [{"n": 1, "options": ["é", "b"]}, {"n": 2, "options": None}]
    for name in ("a.jsonl", "a.parquet"):
        write_table(pl.LazyFrame(rows), path := save("", name))
        assert read_table(path).rows == rows
    assert read_table(save(json.dumps({"data": [rows[0], {"N ": 2}]}), "a.json")).rows == rows
    write_table(pl.LazyFrame(rows), path := save(""))
    assert [row["options"] for row in read_table(path).rows] == ['["é","b"]', ""]


def test_text_files(save):
    path = save("é\r\nb\r".encode("utf-16"), "a.txt")
    assert read_text(path) == "é\nb\n"
    for bad, message in [
        (path.parent, "is a folder"),
        (path.with_name("aa.txt"), 'Did you mean "a.txt"'),
        (save(gzip.compress(b"a" * 5000), "b.gz"), "limit"),
    ]:
        with pytest.raises(InputError, match=message):
            read_text(bad, limit=1000)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    with atomic(path := tmp_path / "a.csv") as temporary:
        temporary.write_text("old")
    with pytest.raises(pl.exceptions.PolarsError):
        write_table(pl.LazyFrame({"a": ["x"]}).cast(pl.Int64), path)
    with pytest.raises(InputError, match="must end in"):
        write_table(pl.LazyFrame({"a": [1]}), tmp_path / "a.xls")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
