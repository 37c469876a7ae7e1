import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spl_framework import InputError
from spl_framework.files import csv_text, read_table

CLEAN = "bag,label,f1,f2\nb1,yes,1.5,12\nb2,no,-2.5,4\nb3,no,7,4\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, **arguments):
        path.write_bytes(text.encode())
        return read_table(path, **arguments)

    return read


def cells(table):
    return [row.cells for row in (table.first, *table.rest)]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", ", "   "])
@pytest.mark.parametrize(
    "above",
    [
        "",
        "\ufeff",
        "\n\n",
        "Results\n",
        "My results\n\n",
        "Report,,,\n,,,\n",
        "Exported,2024\nBy,me\n",
        "Exported,2024,,\n",
        "Details,,Values,\n",
        "# a,b,c,d\n# more\n",
        "one\ntwo\nthree\nfour\nfive\n",
        "# note\n" * 150,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_titles_and_separators_change_nothing(table, separator, above):
    if separator.isspace() and separator != "\t" and above.startswith("one"):
        above = "one\n"
    assert cells(table((above + CLEAN).replace(",", separator))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n \n,,,\n"),
        CLEAN.rstrip(),
        f"```csv\n{CLEAN}```\n",
        "sep=,\n" + CLEAN,
        "Results, by me; final\n" + CLEAN.replace(",", ";"),
        'The 5" set\n' + CLEAN,
    ],
)
def test_saved_forms_change_nothing(table, text):
    assert cells(table(text)) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1,2,,\n3,4,,\n5,6,7,8\n", [["1", "2", "", ""], ["3", "4", "", ""], ["5", "6", "7", "8"]]),
        ("a.jpg,\nb.jpg,cat\nc.jpg,dog\n", [["a.jpg", ""], ["b.jpg", "cat"], ["c.jpg", "dog"]]),
        ("a.jpg,cat\nb.jpg,dog,1\nc.jpg,dog,2\n", [["a.jpg", "cat", ""], ["b.jpg", "dog", "1"], ["c.jpg", "dog", "2"]]),
        ("Photos,\nimage,class\nb.jpg,cat\n", [["image", "class"], ["b.jpg", "cat"]]),
        ("image,class,box\na.jpg,cat\nb.jpg\n", [["image", "class", "box"], ["a.jpg", "cat", ""], ["b.jpg", "", ""]]),
        (",a,b\n0,1,2\n1,3,4\n", [["", "a", "b"], ["0", "1", "2"], ["1", "3", "4"]]),
        ("# a,b\n1,2\n3,4\n", [["# a", "b"], ["1", "2"], ["3", "4"]]),
        ("Title\n1 2\n3 4\n", [["1", "2"], ["3", "4"]]),
        ("a.jpg cat\nb.jpg dog\n", [["a.jpg", "cat"], ["b.jpg", "dog"]]),
        ("1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("id,tags\n1,a;b\n2,c;d\n", [["id", "tags"], ["1", "a;b"], ["2", "c;d"]]),
        ('a,b\n"x\ny",2\n', [["a", "b"], ["x\ny", "2"]]),
        ("a,b\n", [["a", "b"]]),
    ],
)
def test_no_row_of_data_is_lost_or_split(table, text, rows):
    assert cells(table(text)) == rows


@pytest.mark.parametrize(
    "column",
    [
        ["ACGT"],
        ["1", "2", "3"],
        ["image", "a.jpg", "b.jpg"],
        ["image", "photo 1.jpg", "photo 2.jpg"],
        ["my photo.jpg", "b.jpg", "my other photo.jpg"],
        ["image", "a.jpg", "b, c.jpg", "d.jpg", "e.jpg"],
        ["image", "a.jpg", "b, c.jpg"],
    ],
)
def test_a_single_column_stays_whole(table, column):
    assert cells(table("\n".join(column))) == [[cell] for cell in column]


@pytest.mark.parametrize("title", ["Photos, 2024", "Photos, of animals", "Photos, by me, for you", "Image"])
def test_known_names_tell_the_header_from_a_title(table, title):
    found = table(f"{title}\nImage,Class\na.jpg,cat\nb.jpg,dog\n", header=["image", "class"])
    assert cells(found) == [["Image", "Class"], ["a.jpg", "cat"], ["b.jpg", "dog"]]


def test_a_known_name_among_the_data_is_no_header(table):
    assert cells(table("bag,1\nshoe,2\n", header=["bag"]))[0] == ["bag", "1"]
    assert cells(table("shoe,1\nbag,2\n", header=["bag"]))[0] == ["shoe", "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (",,\n \n", "is empty"),
        (CLEAN + "b4,no,1,5,2\n", "line 5: the row has 5 cells where the table has 4"),
        (CLEAN + 'b4,"no,1,2\nb5,no,1,2\n', "line 5: a quotation mark is left open"),
        (CLEAN + 'b4,no,1,"2', "line 5: a quotation mark is left open"),
        (CLEAN + '"' + "x\n" * 70_000, "line 5: a cell is over the limit"),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', "line 1: the row has 2 cells where the table has 3"),
    ],
    ids=range(7),
)
def test_a_bad_table_is_refused_with_its_line(table, text, message):
    with pytest.raises(InputError, match=message):
        cells(table(text))


def test_columns_are_found_by_their_plain_names(table):
    found = table("Bag ID,x,X \n1,2,3\n")
    assert (found.column("bag", "bag_id"), found.column("label")) == (0, None)
    with pytest.raises(InputError, match="two columns are called 'x'"):
        found.column("x")


def test_a_name_of_signs_alone_matches_only_itself(table):
    found = table(",%,#,x\n1,2,3,4\n")
    assert [found.column(name) for name in ("", "%", "#", "?")] == [0, 1, 2, None]


@pytest.mark.parametrize(
    ("text", "values"),
    [("1.234;−2;+3e-1;.5", [1.234, -2, 0.3, 0.5]), ("1,234;0,5;7;1,5E2", [1.234, 0.5, 7, 150])],
)
def test_numbers(table, text, values):
    found = table(text)
    assert [found.number(found.first, column) for column in range(4)] == values
    assert found.numbers(found.first, range(4)).tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,234;5;6", "comma in '1,234' may mark"),
        ("1.234;0,5;6", "point in '1.234' may mark"),
        (";5;6", "column 1 is empty"),
        *[(f"{cell};5;6", "not a finite number") for cell in ("nan", "inf", "1e999", "1_0", "0x1", "1,234.5", "(3)")],
    ],
)
def test_a_doubtful_number_is_refused(table, text, message):
    found = table(text)
    with pytest.raises(InputError, match=message):
        found.numbers(found.first, range(3))


def test_labels(table):
    names = {"7.0": "7", "7e+00": "7", "+1": "1", "３": "3", "07": "07", "1.5": "1.5", "na": "na", "#1": "#1"}
    names |= dict.fromkeys(["NA", "NaN", "n/a", "#DIV/0!"], "")
    found = table(";".join(names))
    assert [found.label(found.first, column) for column in range(len(names))] == list(names.values())


def test_written_text_stays_text():
    names = ["=1+1", "@x", "-2", "-", "a,b", "a\rb"]
    written = csv_text({"name": name, "score": np.float32(0.5)} for name in names)
    assert list(csv.reader(io.StringIO(written, newline=""))) == [
        ["name", "score"],
        *([name, "0.5"] for name in ["'=1+1", "'@x", "-2", "-", "a,b", "a\nb"]),
    ]


@given(
    st.lists(st.tuples(st.text('ab ,;|"é.#').map(str.strip), st.integers()), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_a_written_table_reads_back(table, rows, separator):
    text = csv_text(({"name": name, "value": value} for name, value in rows), separator)
    assert cells(table(text)) == [["name", "value"], *([name, str(value)] for name, value in rows)]


@given(st.text('a1 ,;\t\n"#', max_size=30))
def test_any_text_gives_even_rows_or_a_message(table, text):
    try:
        widths = set(map(len, cells(table(text, header=["a"]))))
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert len(widths) == 1
