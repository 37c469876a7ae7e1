"""Collections of known motifs, matching against them, and what a person sees of several motifs."""

import io
import itertools
import re
import subprocess
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pytest
from Bio import motifs as bio_motifs
from lxml import etree, html
from PIL import Image

import spl_framework as splf
from spl_framework.report.task_views import draw_views
from splf_motif import matching
from splf_motif.alphabet import reverse_complement
from splf_motif.collection import KnownMotif, read_collection
from splf_motif.demo import PLANTED
from splf_motif.logo import aligned_logos
from splf_motif.matching import compare, match_known, with_matches

MARKUP = "<b>[red]x\x1b & y"
COUNTS = [[8, 1, 1, 0], [0, 2, 8, 0], [1, 0, 0, 9], [0, 7, 3, 0]]
POSITION_ROWS = "".join("\t".join(str(count / 10) for count in row) + "\n" for row in COUNTS)
MEME = f"MEME version 4\n\nMOTIF M1 Fox a\n\nletter-probability matrix: alength= 4 w= 4\n{POSITION_ROWS}"


def matrix(word):
    return np.array([[91.0 if base == letter else 3.0 for base in "ACGT"] for letter in word])


def decoys():
    rng = np.random.default_rng(0)
    return [KnownMotif(f"D{n}", f"decoy{n}", rng.dirichlet([0.3] * 4, rng.integers(5, 15))) for n in range(100)]


def jaspar(collection):
    return "".join(
        f">{known.id} {known.name}\n"
        + "".join(f"{base} [ {' '.join(map(str, row))} ]\n" for base, row in zip("ACGT", known.counts.T, strict=True))
        for known in collection
    )


def read(tmp_path, text):
    (tmp_path / "known").write_bytes(text.encode())
    return read_collection(tmp_path / "known")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (">M1\tFox a\nA [8 0 1 0]\nC [1 2 0 7]\nG [1 8 0 3]\nT [0 0 9 0]\n", ("M1", "Fox a")),
        ("\ufeff# Mine\r\n>M1\r\n\r\nU| 0 0 9 0\r\ng: 1 8 0 3\r\nC 1 2 0 7\r\nA[8 0 1 0]\r\n", ("M1", "M1")),
        (">M1 Fox\n8 0 1 0\n1 2 0 7\n1 8 0 3\n0 0 9 0", ("M1", "Fox")),
        (">Mine Fox 2\nA 8 0 1 0\nC 1 2 0 7\nG 1 8 0 3\nT 0 0 9 0", ("Mine", "Fox 2")),
        (f">AGTC\tFox(Forkhead)/Liver\t6.05\t-1e3\t0\n{POSITION_ROWS}", ("Fox(Forkhead)/Liver", "Fox(Forkhead)")),
        (f"{MEME}URL none\n", ("M1", "Fox a")),
        (
            "MOTIF AGTC MEME-1\twidth =  4  sites = 10\n-----\nlog-odds matrix: w= 4\n-9 9 -9 -9\n-----\n"
            f"letter-probability matrix:\n{POSITION_ROWS}-----\nTime 1 secs.\n",
            ("AGTC", "MEME-1"),
        ),
    ],
)
def test_each_format_gives_the_same_matrix(tmp_path, text, names):
    (known,) = read(tmp_path, text)
    assert (known.id, known.name) == names
    np.testing.assert_allclose(10 * known.counts / known.counts.sum(axis=1, keepdims=True), COUNTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line begins a motif"),
        (">peak\nACGTACGT\n", "line 2: 'ACGTACGT' is not a count"),
        (">M1\nA 1 2\nC 1 2\nG 1 2\n", "line 1: this motif needs one row for each"),
        (">M1\nA 1 2\nC 1 2\nG 1 2\nG 1 2\n", "one row for each"),
        (">M1\nA 1 2\nC 1 2\nG 1 2\nT 1\n", "differ in length"),
        (">M1\nA 1\nC -1.5\nG 1\nT 1\n", "line 3: '-1.5' is not a count"),
        (">\nA 1\nC 1\nG 1\nT 1\n", "no name"),
        ("A 1\nC 1\nG 1\nT 1\n>M2\nA 1\nC 1\nG 1\nT 1\n", "line 1: this row belongs to no motif"),
        (MEME.replace("w= 4", "w= 5"), "w= is 5, but 4 rows follow"),
        (MEME.replace("0.8", "0,8"), "line 6: '0,8' is not"),
        (MEME.replace("0.8", "nan"), "'nan' is not"),
        (MEME.replace("0.8", "0.4 0.4"), "5 numbers"),
        (MEME.replace("letter-probability", "log-odds"), "needs one letter-probability matrix"),
    ],
)
def test_a_bad_collection_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(tmp_path, text)


def test_a_missing_collection_is_refused_before_any_data_is_read(tmp_path):
    with pytest.raises(splf.InputError, match=r"absent\.jaspar"):
        splf.make_task("motif", known=str(tmp_path / "absent.jaspar"))


@pytest.mark.parametrize(
    ("word", "offset", "strand"),
    [("GATTACAGGC", 2, "+"), ("GCCTGTAATC", 2, "-"), ("AAACTGATTACAG", -3, "+"), ("TTTACGCCTGTAA", 4, "-")],
)
def test_a_match_is_placed_and_drawn_in_line(word, offset, strand):
    query = matrix("CTGATTACAGGCG")
    match = match_known(query, [*decoys(), KnownMotif("M1", "Fox", matrix(word))])
    assert (match["id"], match["offset"], match["strand"]) == ("M1", offset, strand)
    assert match["evalue"] == pytest.approx(101 * match["pvalue"]) and match["counts"] == matrix(word).tolist()
    upper, lower = np.split(np.asarray(Image.open(io.BytesIO(aligned_logos(query, match, "ACGT").png()))), 2)
    step = upper.shape[1] // (max(13, offset + len(word)) - min(0, offset))
    shared = slice(step * (4 - min(0, offset)), step * (10 - min(0, offset)))
    assert upper[:, shared].std() > 50 and np.abs(upper[:, shared].astype(int) - lower[:, shared]).mean() < 1


def test_a_poor_match_is_none_and_rna_has_one_strand():
    collection = [*decoys(), KnownMotif("M1", "Fox", matrix("GCCTGTAATC"))]
    assert match_known(matrix("GATTACAGGC"), decoys()) is None
    summary = {"counts": matrix("GATTACAGGC").tolist()}
    assert with_matches(summary, collection)["motifs"][0]["match"]["name"] == "Fox"
    assert with_matches({**summary, "alphabet": "RNA"}, collection)["motifs"][0]["match"] is None


def test_runners_up_have_other_names():
    words = {"Fox": "GATTACAGGC", "Fox ": "GATTACAGG", "Hox": "GATTACAG"}
    alike = [KnownMotif(word, name.strip(), matrix(word)) for name, word in words.items()]
    assert match_known(matrix("GATTACAGGC"), decoys() + alike)["runners_up"] == ["Hox"]


@pytest.mark.parametrize("width", [1, 2, 3, 5])
def test_the_p_value_is_that_of_enumerating_every_target(width):
    scores = np.random.default_rng(width).integers(-9, 10, (3, 4))
    totals = np.array(
        [
            [sum(scores[i, target[i - at]] for i in range(3) if 0 <= i - at < width) for at in range(1 - width, 3)]
            for target in itertools.product(range(4), repeat=width)
        ]
    )
    for total in range(1, totals.max() + 1):
        logarithm = matching._log_chance_of_less(scores, np.array([total]), np.array([width]))
        assert np.exp(logarithm[0]) == pytest.approx((totals < total).mean(axis=0).prod(), abs=1e-12)


def test_flat_ends_do_not_count_towards_a_match():
    collection = [*decoys(), KnownMotif("M1", "Fox", matrix("GATTACAG")), KnownMotif("M2", "gap", matrix("N" * 20))]
    match = match_known(matrix("NNNNNNNGATTACAGNNNNN"), collection)
    assert (match["name"], match["offset"], match["runners_up"]) == ("Fox", 7, [])
    assert match_known(matrix("N" * 8), collection) is None


def test_flat_and_empty_matrices_match_nothing():
    flat = [KnownMotif("M1", "flat", np.zeros((3, 4)))]
    assert compare(np.ones((5, 4)), flat, True)[0] == pytest.approx(1)


def motif(word, log10_evalue):
    return {
        "consensus": word,
        "iupac": word,
        "width": len(word),
        "sites": 100,
        "counts": matrix(word).tolist(),
        "log10_evalue": log10_evalue,
        "significant": log10_evalue < -1.3,
        "bound_share": 0.5,
        "control_share": 0.012,
        "positions": {"edges": [-50, -10, 10, 50], "counts": [5, 90, 5]},
    }


def summary_of(*motifs):
    summary = {**motifs[0], "base_frequencies": [0.25] * 4, "motifs": list(motifs)}
    return with_matches(summary, [*decoys(), KnownMotif("M1", MARKUP, matrix("GATTACAGGC"))])


SEVERAL = summary_of(motif("GATTACAGGC", -450.001), motif("GATTACAGGC", -2.5), motif("CCCCGGGGTT", 0.5))


def written(name, summary, **options):
    (chosen,) = (each for each in splf.make_task("motif", **options).formats() if each.name == name)
    return chosen.render(splf.Results(np.zeros(1), [], [], summary))


def drawn(summary):
    run = splf.Run(np.zeros(1), [], [], np.empty(0), lambda rows: [], summary)
    task = splf.make_task("motif")
    (view,), faults = draw_views(task, run, lambda: task.views(run)[:1])
    assert not faults
    return html.fromstring(f"<div>{view['html']}</div>")


def test_the_meme_file_has_every_motif_with_its_match_and_e_value(tmp_path):
    text = written("meme", SEVERAL)
    parsed = bio_motifs.parse(io.StringIO(text), "minimal")
    assert [each.name for each in parsed] == ["GATTACAGGC", "GATTACAGGC-2", "CCCCGGGGTT"]
    assert list(map(Decimal, re.findall(r"E= (\S+)", text))) == [Decimal("1e-450"), Decimal("0.0032"), Decimal("3.2")]
    assert [known.name for known in read(tmp_path, text)] == ["<b>[red]x?_&_y", "<b>[red]x?_&_y", "CCCCGGGGTT"]


def test_a_model_without_a_test_claims_no_significance_and_can_be_named_later(tmp_path):
    old = {key: SEVERAL[key] for key in ("consensus", "iupac", "sites", "counts", "base_frequencies")}
    assert bio_motifs.parse(io.StringIO(written("meme", old)), "minimal")[0].evalue == 1
    page = drawn(old)
    assert "not tested" in page.text_content() and page.xpath("//th/text()") == ["logo", "motif"]
    (tmp_path / "known").write_text(jaspar([*decoys(), KnownMotif("M1", "Fox", matrix("GATTACAGGC"))]))
    assert "MOTIF GATTACAGGC Fox\n" in written("meme", old, known=str(tmp_path / "known"))


def test_the_logos_show_every_motif():
    svg = etree.fromstring(written("svg", SEVERAL))
    titles = [text for text in svg.itertext() if text.startswith("Motif")]
    assert titles[0].endswith("like <b>[red]x? & y") and titles[2] == "Motif 3, 100 sites, E = 3.2 (not significant)"
    assert Image.open(io.BytesIO(written("logo", SEVERAL))).height == 2 * int(svg.get("height"))


def test_the_report_has_a_row_for_each_motif():
    page = drawn(SEVERAL)
    first, _, third = ([cell.text_content() for cell in row] for row in page.xpath("//tr[td]"))
    assert first[2].startswith("<b>[red]x? & y\n(M1, p = ") and first[4:7] == ["1.0e-450", "50.0%", "1.2%"]
    assert (third[2], third[4]) == ("none", "3.2\n(not significant)")
    assert len(page.xpath("//td/img")) == 6 and not page.xpath("//b")
    assert "from -10 to +10" in page.xpath("//td/img/@alt")[1]
    assert "No motif is significant" not in page.text_content()


def test_no_significant_motif_is_said_plainly():
    summary = summary_of(motif("CCCCGGGGTT", 0.5))
    assert drawn(summary).findtext("h2") == "No significant motif"
    assert splf.make_task("motif").summary_table(summary).caption.startswith("No motif is significant")


def test_training_names_the_motif_and_the_model_needs_the_collection_no_more(tmp_path):
    known, path = tmp_path / "private.jaspar", tmp_path / "m.splf"
    known.write_text(jaspar([*decoys(), KnownMotif("M1", MARKUP, matrix(reverse_complement(PLANTED)))]))
    command = ["train", "--task", "motif", "--solver", "cccp", "-o", f"known={known}", "--out", path]
    output = subprocess.run(
        [sys.executable, "-m", "spl_framework", *command], capture_output=True, text=True, check=True
    )
    assert re.search(r"^1 +[A-Z]+ .*<b>\[red\]x\? & y \(M1, p = ", output.stdout, re.MULTILINE)
    known.unlink()
    with zipfile.ZipFile(path) as archive:
        assert not any(b"private.jaspar" in archive.read(name) for name in archive.namelist())
    model = splf.load_model(path)
    assert " <b>[red]x?_&_y\n" in model.render([], "meme")
    assert "(M1, p = " in drawn(model.summary).text_content()
