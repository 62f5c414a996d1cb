import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alphacut import InputError, read_table
from alphacut.tables.formats import _csv, _files

CLEAN = (
    "id,weight,visit,city,label\n"
    "007,70.5,2024-01-15,Köln,crème\n"
    "1E5,1234.25,2024-02-03,Paris,crème|thé\n"
    "009,,2024-03-21,Paris,thé\n"
    "010,-80.75,2024-11-30,Köln,thé\n"
)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text, space=""):
    rows = (line.split(",") for line in text.splitlines())
    return "".join(f",{space}".join(f'"{c}"' for c in row) + "\n" for row in rows)


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,25", "1.234,25"),
    "thousands spaces": GERMAN.replace("1234,25", "1\u00a0234,25"),
    "thousands commas": CLEAN.replace("1234.25", '"1,234.25"'),
    "typographic minus": CLEAN.replace("-80", "−80"),
    "brackets": CLEAN.replace("-80.75", "(80.75)"),
    "units": CLEAN.replace("5,2024", "5 kg,2024"),
    "NA": CLEAN.replace("009,", "009,N/A"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ö", "o\u0308", 1).replace("é", "e\u0301", 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Tea study, 2024\n\n" + CLEAN,
    "padded title": "Tea study,,,,\n,,,,\n" + CLEAN,
    "column groups": "who,measures,,,\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": HEADER + "\n" + ROWS[0] + ",,,,\n \n" + "".join(ROWS[1:]) + ",,,,\n",
    "repeated header": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "totals": CLEAN + "Total,1224,,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes": quoted(CLEAN),
    "quotes after spaces": quoted(CLEAN, " "),
    "header case": HEADER.upper() + BODY,
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator in rows": HEADER + BODY.replace("\n", ",\n"),
    "index": "," + HEADER + "".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024").replace(
        "2024-02-03", "3/2/24"
    ),
    "month first": CLEAN.replace("2024-01-15", "1/15/2024").replace(
        "2024-02-03", "2/3/2024"
    ),
    "month names": CLEAN.replace("2024-01-15", "15 Jan 2024"),
}


def assert_clean(table):
    assert table.ids.tolist() == ["007", "1E5", "009", "010"]
    assert table.labels.to_text() == ["crème", "?", "thé", "thé"]
    assert table.labels.classes.tolist() == ["crème", "thé"]
    weight, visit, city = (column for _, column in table.features.items())
    np.testing.assert_array_equal(weight, [70.5, 1234.25, np.nan, -80.75])
    assert visit.dt.strftime("%m%d").tolist() == ["0115", "0203", "0321", "1130"]
    assert city.tolist() == ["Köln", "Paris", "Paris", "Köln"]


@pytest.fixture(params=[None, 30], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(_csv, "_block_size", lambda width: request.param)


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_result(read, name, blocks):
    assert_clean(read(SAVED[name], label="label"))


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)]
)
def test_compressed(write, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert_clean(read_table(write(packed, f"t.csv.{suffix}"), label="label"))
    for damaged in (packed[:-20], CLEAN):
        with pytest.raises(InputError, match="damaged"):
            read_table(write(damaged, f"t.csv.{suffix}"), label="label")


def test_zip_and_streams(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    gzipped = io.BytesIO(gzip.compress(CLEAN.encode()))
    for source in (tmp_path / "t.zip", io.StringIO(CLEAN), gzipped):
        assert_clean(read_table(source, label="label"))


def test_other_encodings_are_named(read):
    text = "x,label\n1,猫\n2,犬\n".encode("shift_jis")
    table = read(text, label="label", encoding="shift_jis")
    assert table.labels.to_text() == ["猫", "犬"]
    with pytest.raises(InputError, match="--encoding"):
        read(text, label="label", encoding="utf-8")
    with pytest.raises(InputError, match="unknown"):
        read(text, label="label", encoding="klingon")


def test_a_lone_column_is_not_split_at_its_bars(read):
    table = read('label\ncat|dog\n""\ndog|fox\n', label="label")
    assert table.labels.to_text() == ["cat|dog", "?", "dog|fox"]


def test_sets_do_not_outvote_the_delimiter(read):
    table = read("x,label\n" + "1.5,a|b|c|d\n2.5,b|c|d|e\n" * 20, label="label")
    assert table.labels.to_text()[:2] == ["a|b|c|d", "b|c|d|e"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,label\n", "no rows"),
        ("x,lable\n1,a\n", "Did you mean 'lable'"),
        ("x,animal\n1,label\n2,cat\n", "no column 'label'"),
        (",x,animal\n0,1,label\n1,2,cat\n", "no column 'label'"),
        ("x,x,label\n1,2,a\n", "two columns named 'x'"),
        ("x,y,label\n1,2,a\n\n1,b\n", "line 4: the row has 2 cells"),
        ("x,label\n1,a\n2,5,b\n", "line 3: the row has 3 cells"),
        ('x,label\n1,a\n2,"b\n3,a\n', "line 3: a quote is left open"),
        ('x,label\n1,"a\n2,"b"\n3,a\n', "line 2: a quote"),
        (
            't,x,label\n"a\nb",1,a\nc,2,b\n\nd,oops,a\ne,3,b\n',
            "line 6, column 'x': 'oops'",
        ),
        ("x,label\n1.5,a\ninf,b\n", "line 3, column 'x': inf is infinite"),
        ('x,label\n"1,234",a\n12,b\n', "line 2.*1.234 or 1234.*--decimal"),
        ("x;label\n12;a\n1.234;b\n", "line 3.*1.234 or 1234.*--decimal"),
        ("d,label\n01/02/2024,a\n03/04/2024,b\n", "line 2.*--dates"),
        ("d,label\n13/02/2024,a\n02/13/2024,b\n", "line 2.*--dates"),
        ("d,label\n2024-01-02,a\n2024-13-01,b\n", "line 3.*not a date"),
        ("x,label\nkg,-\n1.5,a\n2.5,b\n", "line 2, column 'x': 'kg'"),
        ("x,label\n1.5 kg,a\n2.5 lb,b\n3 kg,a\n", "line 3.*'2.5 lb'"),
        ("x,label\n1,a\n2," + "b" * 1_000_001, "line 3.*longer than 1,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_names_its_cause(read, text, message, blocks):
    with pytest.raises(InputError, match=message):
        read(text, label="label")


def test_options_settle_what_is_ambiguous(read):
    text = 'x,d,label\n"1,234",01/02/2024,a\n12,03/04/2024,b\n'
    for decimal, dates, x, month in [(",", "day", 1.234, 2), (".", "month", 1234, 1)]:
        table = read(text, label="label", decimal=decimal, dates=f"{dates}-first")
        assert (table.features.x[0], table.features.d[0].month) == (x, month)


def test_one_column_settles_the_decimal_mark_of_another(read):
    table = read("price;kg;label\n1.200;2,5;a\n950;3;b\n", label="label")
    assert table.features.price.tolist() == [1200, 950]
    table = read("price;kg;label\n1.200;2.5;a\n950;3;b\n", label="label")
    assert table.features.price.tolist() == [1.2, 950]


def test_a_column_that_changes_far_down_is_read_whole(read, blocks):
    codes = ["1", "2"] * 300 + ["007", "3+"] * 50
    table = read("c,label\n" + "".join(f"{c},a\n" for c in codes), label="label")
    assert table.features.c.tolist() == codes


def test_a_row_of_na_is_a_row(read, blocks):
    table = read("x,lo,hi\n" + "1.5,2,3\nNA,NA,NA\n" * 9, lower="lo", upper="hi")
    assert table.labels.to_text() == ["2..3", "?"] * 9


def test_a_category_named_total_is_no_totals_row(read):
    text = "cut,x,label\npartial,1.5,a\npartial,2.5,b\ntotal,3.5,a\n"
    assert len(read(text, label="label")) == 3


def test_numbers_equal_those_of_pandas(tmp_path, blocks):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 3)) * [1e-9, 1, 1e9], columns=list("abc"))
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    for options in ({"na_rep": "NA"}, {"sep": ";", "decimal": ","}):
        frame.assign(y="a").to_csv(tmp_path / "t.csv", **options)
        features = read_table(tmp_path / "t.csv", label="y").features
        np.testing.assert_array_equal(features, frame)


@given(st.lists(st.text('ab,;" \n|\t', min_size=1, max_size=6), min_size=1, max_size=6))
def test_quoted_text_comes_back(cells):
    ids = [f"<{index}{cell}>" for index, cell in enumerate(cells)]
    file = io.StringIO()
    csv.writer(file).writerows([("id", "x", "y"), *((i, 1.5, "a") for i in ids)])
    file.seek(0)
    assert read_table(file, label="y").ids.tolist() == ids


@given(
    st.binary(max_size=40) | st.text('ab1,.;"\n|:-! \0é', max_size=40).map(str.encode)
)
def test_any_file_gives_a_table_or_our_error(body):
    try:
        table = read_table(io.BytesIO(b"x,y\n" + body), label="y")
    except InputError:
        return
    assert len(table.features) == len(table.labels) > 0


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("shift", [0, 1])
def test_the_first_accent_may_come_late(read, monkeypatch, encoding, shift):
    monkeypatch.setattr(_files, "_SAMPLE_BYTES", 64)
    text = "y\n" + "a\n" * 30 + "b" * shift + "\n" + "é\n" * 50
    assert read(text.encode(encoding), label="y").labels.classes[-1] == "é"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_line_breaks_in_cells_keep_the_lines_right(read, blocks, end):
    rows = "".join(f'"n{i}\n\n""a""",{i}.5,a\n' for i in range(20))
    table = read(f"id,x,y\n{rows}".replace("\n", end), label="y")
    assert table.ids.tolist() == [f'n{i}\n\n"a"' for i in range(20)]
    with pytest.raises(InputError, match="line 62, column 'y'"):
        read(f"id,x,y\n{rows}z,1.5,a|\n".replace("\n", end), label="y")


def test_a_stray_quote_does_not_swallow_rows(read, blocks):
    with pytest.raises(InputError, match="line 2: a quote"):
        read('x,note,y\n1.5,"big,a\n2.5,small,b\n3.5,"odd,a\n', label="y")


def test_odd_columns_are_found_among_many_of_numbers(read):
    frame = pd.DataFrame(np.arange(12 * 40).reshape(12, 40) + 0.5).add_prefix("x")
    frame = frame.assign(
        x7="none", x8=["-", 1] * 6, x30=[f"0{i * 7}" for i in range(12)]
    )
    table = read(frame.assign(y="a").to_csv(index=False), label="y")
    assert table.left_out == {"x7": "empty", "x30": "an id"}
    assert table.notes == ["Read '-' among numbers as missing."]
    np.testing.assert_array_equal(table.features.x8, [np.nan, 1] * 6)
    np.testing.assert_array_equal(table.features.x39, frame.x39)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_empty_lines_count_as_lines(read, blocks, end):
    text = "x,y\n" + '1.5,a\n\n2.5,"b"\n' * 9 + "\n3.5,a|\n\n"
    with pytest.raises(InputError, match="line 30, column 'y'"):
        read(text.replace("\n", end), label="y")
