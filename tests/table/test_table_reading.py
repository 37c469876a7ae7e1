import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies

import spl_framework as splf
from spl_framework.files import Table, TableRow
from splf_table import blocks, cells, grids

CLEAN = "label,mass,colour\na,1.5,red\nb,,blue\na,3,\n"
ROWS = [("a", [[1.5, "red"]]), ("b", [[None, "blue"]]), ("a", [[3, ""]])]


@pytest.fixture
def read(tmp_path):
    def read(text, purpose="train", task=None, /, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return splf.read_samples(task or splf.make_task("table", **options), tmp_path / "t.csv", purpose)

    return read


def contents(samples):
    def cell(x, place, value):
        return x.sheet.levels[place][int(value)] if place in x.sheet.levels else None if np.isnan(value) else value

    return [(s.y, [[cell(s.x, *pair) for pair in enumerate(row)] for row in s.x.values]) for s in samples]


def fitted(samples, **options):
    task = splf.make_task("table", **options)
    task.fit(samples)
    return task


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("Stock\n\nClass;mass;colour\r\na;1,5;red\r\nb;NA;blue\r\na;3,0;?\r\n;;\r\n", {}),
        ("mass\tcolour\tIs sold\n1.5\tred\ta\n\tblue\tb\n3e0\t\ta\n", {"label": "is_sold"}),
        ("1.5,red,a\n?,blue,b\n3,?,a\n", {"label": "-1"}),
        ("a,1.5,red,7\nb,,blue,8\na,3,,9\n", {"label": "1", "ignore": "4"}),
    ],
)
def test_forms_of_one_table_read_alike(read, text, options):
    assert contents(read(text, **options)) == ROWS


def test_a_header_is_told_from_a_row_of_text(read):
    assert len(read("kind,cap\np,x\ne,x\np,b\n", label="1")) == 3
    assert len(read("p,x\ne,x\np,b\n", label="1")) == 3
    assert len(read("label,2019,2020\n1,5,6\n0,7,8\n")) == 2


def test_dates_are_seconds_and_codes_can_be_text(read):
    samples = read("label,day,zip\n1.0,1970-01-02,01234\n0,1970-01-01 00:01:00,7.0\n", text="zip")
    assert contents(samples) == [("1", [[86400, "01234"]]), ("0", [[60, "7"]])]
    with pytest.raises(splf.InputError, match="'day' holds numbers where it had dates"):
        read("day,zip\n45296,7\n", "predict", fitted(samples))


def test_rows_of_a_bag_may_be_apart_and_labelled_once(read):
    samples = read("m,label,a\nx,1,1\ny,0,2\nx,,3\n", bag="m")
    assert contents(samples) == [("1", [[1], [3]]), ("0", [[2]])]
    assert (samples[0].name, samples[0].x.row_names) == ("x", ("line 2", "line 4"))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("label,a\n", {}, "only a header"),
        ("kind,a\nx,1\n", {}, "-o label= .the columns: 'kind', 'a'"),
        (CLEAN, {"label": "lable"}, "no column 'lable'.*nearest is 'label'"),
        (CLEAN, {"ignore": "4"}, "no column '4'"),
        (CLEAN, {"ignore": "2,3"}, "no column is left"),
        ("label,a,a\nx,1,2\n", {}, "two columns are called 'a'"),
        (CLEAN + ",9,red\n", {}, "line 5: the row has no label"),
        (CLEAN + "a,12kg,red\n", {}, "line 5: column 2 holds '12kg'.*-o text=mass"),
        (CLEAN + "a,inf,red\n", {}, "line 5: column 2 holds 'inf'"),
        (CLEAN + 'a,"1,234",red\n', {}, "line 5: the comma in '1,234'"),
        ("label,c\na,red\nlabel,c\nb,blue\nb,pink\n", {}, "line 3: the header occurs again"),
        ("label,price\na,$12\nb,$13\n", {}, r"'price' holds values such as '\$12'"),
        ('label,day\na,5 Jan 2024\nb,"March 3, 2024"\n', {}, "dates as 2024-12-31"),
        ("label,day\na,01/02/2024\nb,03/02/2024\n", {}, "dates as 2024-12-31"),
        ("m,label,a\nx,1,1\ny,0,2\nx,0,3\n", {"bag": "m"}, "line 4: bag 'x' is labelled '0' here and '1' in line 2"),
        ("m,label,a\nx,1,1\n,0,2\n", {"bag": "m"}, "line 3: the row names no bag"),
        ("m,label,a\nx,1,1\nNA,0,2\n", {"bag": "m"}, "line 3: the row names no bag"),
        (CLEAN + "a,2024-01-02,red\n", {}, "line 5: column 'mass' holds a date among numbers"),
        ("label,day\na,2024-01-02\nb,45296\n", {}, "line 3: column 'day' holds numbers where it had dates"),
        ("m,label,a\nx,1,1\nTotal,,2\n", {"bag": "m"}, "line 3: bag 'Total' has no label"),
        ("1 1:2\n0 1:2 1:3\n", {}, "line 2: an index occurs twice"),
        ("1 1:2\n0 1:nan\n", {}, "line 2: '1:nan' is not an index and a finite number"),
        ("1,2 1:2\n", {}, "line 1: '1,2' is several labels"),
    ],
)
def test_a_bad_table_is_refused(read, text, options, message):
    with pytest.raises(splf.InputError, match=message):
        read(text, **options)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    strategies.lists(
        strategies.from_regex(r"[-+−]?[0-9]{1,4}([.,][0-9]{0,3})?(e-?[0-9]{1,3})?", fullmatch=True)
        | strategies.sampled_from(["1_0", "inf", "-nan", "1 2", "e", "+", ".", "1.2.3", "٣", "0x1", ",5", "1e999"]),
        min_size=1,
        max_size=3,
    ),
    strategies.sampled_from(".,"),
)
def test_whole_columns_give_the_values_and_errors_of_single_cells(column, mark):
    table = Table(Path("t"), TableRow(1, []), iter(()), mark)

    def outcome(read):
        try:
            return list(read())
        except splf.InputError as error:
            return str(error)

    singly = outcome(lambda: [table.number(TableRow(line, ["", cell]), 1) for line, cell in enumerate(column)])
    assert outcome(lambda: cells.numbers(table, column, range(len(column)), 1)) == singly


@pytest.mark.parametrize(("name", "cell"), [("customerID", "{}07"), ("", "{}"), ("who", "p{}"), ("n", "{}")])
def test_an_id_column_names_the_rows_and_is_no_feature(read, name, cell):
    text = f"{name},label,a\n" + "".join(f"{cell.format(n)},{n % 2},{n % 3}\n" for n in range(25))
    with pytest.warns(splf.DataWarning, match="looks like an id"):
        samples = read(text)
    assert (samples[3].name, samples[3].x.sheet.layout.features) == (cell.format(3), ("a",))
    if name:
        assert read(text, keep=name)[3].x.sheet.layout.features == (name, "a")


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "odd",
    [
        *(
            f"01;{cell};x;7;u"
            for cell in ("-1e3", " 2 ", "1.234", "1,234", "", "NA", "-nan", "inf", "1_0", "0x1", "−2")
        ),
        *("", " ;;;;", "\xa0;;;;", "a;1", "a;1;x;2;u;v", 'a;1;"x;\ny";2;u', "```;1;x;2;u", "#a;1;x;2;u", ";1;x;2;u"),
    ],
)
def test_plain_lines_give_the_values_and_errors_of_parsed_ones(read, monkeypatch, mark, odd):
    rows = [f"{n % 2};{n}{mark}5; k{n % 3} ;{n * n};w{n % 2}" for n in range(12)]
    text = "\n".join(["label;a;b;c;d", *rows[:9], odd, *rows[9:]])

    def outcome():
        try:
            return [(sample.name, *contents([sample])) for sample in read(text)]
        except splf.InputError as error:
            return str(error)

    parsed = outcome()
    monkeypatch.setattr(blocks, "OPENING_ROWS", 4)
    monkeypatch.setattr(blocks, "_LATER_ROWS", 2)
    assert outcome() == parsed


def test_only_columns_that_give_the_label_away_are_warned_of(read):
    rows = (f"{n % 2},{'ab'[n % 2]},{n % 2 * 100 + n},{n * n},{n % 3}\n" for n in range(40))
    with pytest.warns(splf.DataWarning, match="read off 'status', 'refund'; "):
        read("label,status,refund,fair,fine\n" + "".join(rows))


def test_equal_rows_are_repeats_only_under_one_id(read):
    task = splf.make_task("table")
    assert [task.repeat_key(sample) for sample in read("label,a\n1,2\n1,2\n")] == [None, None]
    first, copy, other = map(task.repeat_key, read("who,label,a,c\np,1,2,u\np,1,2,u\nq,1,2,u\n", id="who"))
    assert first == copy != other


def test_later_files_are_matched_by_name(read):
    task = fitted(read(CLEAN))
    with warnings.catch_warnings(action="error"):
        later = read("Colour,note,mass\nred,x,1.5\nblue,y,\n,z,3\n", "predict", task)
    assert contents(later) == [(None, rows) for _, rows in ROWS]
    with pytest.raises(splf.InputError, match="lacks 'mass'"):
        read("colour,weight\nred,1\n", "predict", task)
    with pytest.raises(splf.InputError, match="no column 'label'"):
        read("colour,mass\nred,1\n", "evaluate", task)
    with pytest.warns(splf.DataWarning, match="'colour' has values that training did not.*'pink'"):
        pink = read("colour,mass\npink,1\n", "predict", task)
    assert not task.joint_feature(pink[0].x, "b", 0)[2:-1].any()


def test_a_file_with_no_header_may_lose_its_label(read):
    task = fitted(read("0,5,6\n1,7,9\n", label="1"))
    assert contents(read("5,6\n7,9\n", "predict", task)) == contents(read("0,5,6\n1,7,9\n", "predict", task))
    with pytest.raises(splf.InputError, match="4 columns where the training data had 3"):
        read("5,6,7,8\n", "predict", task)


def test_svmlight(read, monkeypatch):
    text = "# made by hand\n+1 qid:7 2:0.5 900:1 # note\n-1 qid:8\n+1 qid:7 2:-2e1\n"
    assert contents(read(text)) == [("1", [[0.5, 1]]), ("-1", [[0, 0]]), ("1", [[-20, 0]])]
    assert contents(read(text, bag="qid")) == [("1", [[0.5, 1], [-20, 0]]), ("-1", [[0, 0]])]
    assert contents(read("1:4 2:3\n", "predict", fitted(read(text)))) == [(None, [[3, 0]])]
    monkeypatch.setattr(grids, "MAX_SVMLIGHT_CELLS", 5)
    with pytest.raises(splf.InputError, match="limit of 5 cells"):
        read(text)


def test_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", X=[[1, np.nan], [2, 5], [3, 6]], y=[1.0, 0.0, 1.0], bag=["p", "q", "p"])
    samples = splf.read_samples(splf.make_task("table", bag="bag"), tmp_path / "a.npz")
    assert contents(samples) == [("1", [[1, None], [3, 6]]), ("0", [[2, 5]])]
    np.savez(tmp_path / "a.npz", x=np.ones((3, 2)), y=[1, 0])
    with pytest.raises(splf.InputError, match="one label for each of x's 3 rows"):
        splf.read_samples("table", tmp_path / "a.npz")


def test_data_frames():
    task = splf.make_task("table")
    columns = {"label": list("aba"), "mass": [1.5, None, 3], "colour": ["red", "blue", None]}
    assert contents(task.from_frame(columns)) == ROWS
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(columns, index=[7, 8, 9])
    assert contents(task.from_frame(frame)) == contents(task.from_frame(frame.convert_dtypes())) == ROWS
    frame = frame.assign(mass=pandas.to_datetime(["1970-01-02", None, None]), colour=pandas.Categorical([1, 2, 1]))
    samples = task.from_frame(frame)
    assert (samples[0].name, contents(samples)[:2]) == ("row 7", [("a", [[86400, "1"]]), ("b", [[None, "2"]])])


def test_pandas_is_not_imported():
    script = "import sys, splf_table; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_date_is_refused_where_training_had_numbers(read):
    with pytest.raises(splf.InputError, match="line 2: column 'mass' holds a date among numbers"):
        read("mass,colour\n2024-01-02,red\n", "predict", fitted(read(CLEAN)))


def test_a_column_that_starts_empty_may_hold_dates(read):
    samples = read("label,mass,left\n" + "a,1,\nb,1,\n" * 700 + "b,1,1970-01-02\n")
    assert contents(samples[-1:]) == [("b", [[1, 86400]])]
    with pytest.raises(splf.InputError, match="'left' holds numbers where it had dates"):
        read("mass,left\n1,45296\n", "predict", fitted(samples))


def test_a_row_with_a_gap_for_its_id_is_named_by_its_line(read):
    assert [sample.name for sample in read("k,mass,label\nx,1,a\nNA,2,b\n", id="k")] == ["x", "line 3"]


def test_labels_that_differ_only_in_case_are_warned_of(read):
    with pytest.warns(splf.DataWarning, match="'Yes', 'yes' differ only in case"):
        assert [sample.y for sample in read("mass,label\n1,yes\n2,Yes\n3,no\n")] == ["yes", "Yes", "no"]
