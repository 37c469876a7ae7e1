"""RNA, FASTQ, k-mers and BED, as other programs write and read them."""

import dataclasses
import io

import numpy as np
import pytest
from Bio import motifs

import spl_framework as splf
from splf_motif.alphabet import reverse_complement

pytestmark = pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")

MOTIF = "TTGCATGAC"


def planted(site, seed):
    flanks = ("".join(bases) for bases in np.random.default_rng(seed).choice(list("ACGT"), (30, 31)))
    return [flank[:place] + site + flank[place:] for place, flank in enumerate(flanks)]


BOUND, CONTROL = planted(MOTIF, 0), planted(reverse_complement(MOTIF), 1)
FEW = BOUND[:6]


def rna(x):
    return x.replace("T", "U")


def labelled(bound=rna, control=rna):
    return [splf.Sample(bound(x), "bound") for x in BOUND] + [splf.Sample(control(x), "control") for x in CONTROL]


def train(samples, **options):
    return splf.train(splf.make_task("motif", **options), samples, solver="cccp")


def read(folder, text, purpose="predict"):
    (folder / "a").write_text(text)
    return splf.read_samples(splf.make_task("motif"), folder / "a", purpose)


@pytest.fixture(scope="module")
def forward():
    return train(labelled(str, str), strands="forward")


@pytest.mark.parametrize("spellings", [(rna, rna), (lambda x: rna(x).lower(),) * 2, (rna, str)])
def test_rna_is_searched_on_one_strand_and_the_model_keeps_that(tmp_path, forward, spellings):
    samples = labelled(*spellings)
    with pytest.warns(splf.DataWarning, match="taken as RNA and one strand"):
        train(samples).save(tmp_path / "a.splf")
    model = splf.load_model(tmp_path / "a.splf")
    np.testing.assert_allclose(model.w, forward.w)
    assert model.evaluate(samples)["error"] == 0
    meme = model.render([], "meme")
    (motif,) = motifs.parse(io.StringIO(meme), "minimal")
    assert "ALPHABET= ACGU" in meme
    assert "strands" not in meme
    assert rna(MOTIF) in str(motif.consensus) == motif.name


def test_the_alphabet_can_be_stated(forward):
    np.testing.assert_allclose(train(labelled(str, str), alphabet="rna").w, forward.w)
    model = train(labelled(), alphabet="dna")
    assert "strands: + -" in model.render([], "meme")
    with pytest.warns(splf.DataWarning, match="this model searches both strands"):
        model.render(labelled(), "tsv")


def test_one_long_sequence_with_u_does_not_make_rna():
    task = splf.make_task("motif")
    task.fit([*labelled(str, str), splf.Sample("U" * 5000, "bound")])
    assert task.scanner.shape.strands == 2


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_bed_scores_are_whole_and_above_zero_for_hits(forward, scale):
    forward = dataclasses.replace(forward, w=forward.w * scale)
    samples = labelled(str, str)
    scores = [int(line.split("\t")[4]) for line in forward.render(samples, "bed").splitlines()]
    assert [score > 0 for score in scores] == [sample.y == "bound" for sample in samples]
    assert min(scores) == 0
    assert max(scores) == pytest.approx(min(100 * max(p.score for p in forward.predict(samples)), 1000), abs=1)


@pytest.mark.parametrize("quality", [">" + "I" * 39, "@" * 40, "+" * 40, "#" * 40, ";" * 40, "A[" * 20, "ACGT" * 10])
@pytest.mark.parametrize(
    "record",
    [
        lambda name, x, q: f"@{name} 1:N:0:ACGT\n{x}\n+\n{q}\n",
        lambda name, x, q: f"@{name}\r\n{x[:25]}\r\n{x[25:]}\r\n+{name}\r\n{q[:25]}\r\n{q[25:]}\r\n\r\n",
    ],
)
def test_fastq_whatever_its_qualities(tmp_path, record, quality):
    reads = [("empty", ""), *((f"r{n}", x) for n, x in enumerate(FEW))]
    samples = read(tmp_path, "".join(record(name, x, quality[: len(x)]) for name, x in reads))
    assert [(sample.name, sample.x) for sample in samples] == reads


def kmers(x, k, step=1, separator=" "):
    return separator.join(x[start : start + k] for start in range(0, len(x) - k + step, step))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("sequence\tlabel\n", lambda x, y: f"{kmers(x, 6)}\t{y}"),
        ("", lambda x, y: f"{kmers(x, 3)}\t{'pos' if y else 'neg'}"),
        ("text,label\n", lambda x, y: f'"{kmers(x, 6, step=3)}",{y}'),
        ("", lambda x, y: f"{kmers(x, 6)} {y}"),
        ("", lambda x, y: f"{y},{kmers(x, 4, separator=',')}"),
    ],
)
def test_overlapping_kmers_are_merged(tmp_path, header, row):
    assert_labelled(tmp_path, header, row, FEW)


@pytest.mark.parametrize("header", ["", "sequence label\n"])
def test_spaces_may_part_both_kmers_and_labels(tmp_path, header):
    def row(x, y):
        return kmers(x, 6, separator=" " if y else "\xa0") + f" {y}"

    assert_labelled(tmp_path, header, row, [x[n:] for n, x in enumerate(FEW)])


def assert_labelled(folder, header, row, sequences):
    samples = read(folder, header + "".join(row(x, n % 2) + "\n" for n, x in enumerate(sequences)), "train")
    assert [(sample.x, sample.y) for sample in samples] == list(zip(sequences, ["control", "bound"] * 3, strict=True))


@pytest.mark.parametrize(
    "entry",
    [
        lambda x: kmers(x, 5),
        lambda x: kmers(x, 3, separator="\xa0"),
        lambda x: f"NA,NA,NaN,NaN,{x}",
        lambda x: f">a\n{kmers(x[:25], 6)}\n{kmers(x[20:], 6)}",
        lambda x: f">a\n{kmers(x, 10, step=10)}",
        lambda x: f">a\n{kmers(x, 3, step=3)}",
    ],
)
@pytest.mark.parametrize("sequences", [FEW, [x[: 40 - n] for n, x in enumerate(FEW)], [*FEW, "A" * 40]])
def test_unlabelled_kmers_and_plain_blocks(tmp_path, entry, sequences):
    assert [sample.x for sample in read(tmp_path, "\n".join(map(entry, sequences)))] == sequences


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@a\nACGT\n+\n>III\n@b\nACGT\n+\nII", "line 5: this FASTQ read lacks"),
        ("@a\nACGT\n+\n>III\n@b\nACGT\n", "line 5: this FASTQ read lacks"),
        ("@a\nACGT\n+\n>III\nACGT\n+\nIIII\n", "line 5: expected the '@' line"),
        ("@HD\tVN:1.6\nr\t4\t*\t0\t0\t*\t*\t0\t0\tACGTACGTAC\tIIIIIIIIII\n", "samtools fasta"),
        ("LOCUS  X1  10 bp  DNA\nORIGIN\n  1 acgtacgtac\n//\n", "GenBank"),
        (f"{kmers(FEW[0], 6)}\t1\n{kmers(FEW[1], 6)} GGGGGG\t0\n", "line 2: the file's k-mers overlap by 5"),
        ("".join(kmers(x, 5, step=5) + " 1\n" for x in FEW), "8 columns hold pieces"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("units", "totals"),
    [("", "Total,,3\n"), ("", ",Sum,3\nMittel,,0.5\n"), (",,-\n", ""), ("text,nt,0/1\n", "all,Total:,3\n")],
)
def test_units_and_totals_are_no_samples(tmp_path, units, totals):
    rows = "".join(f"s{n},{x},{n % 2}\n" for n, x in enumerate(FEW))
    for purpose in ("train", "predict"):
        with pytest.warns(splf.DataWarning, match="units or totals"):
            samples = read(tmp_path, f"name,sequence,label\n{units}{rows}{totals}", purpose)
        assert [sample.x for sample in samples] == FEW


def test_a_total_is_not_the_brightest_probe(tmp_path):
    rows = "".join(f"p{n}\t{x}\t{n}.5\n" for n, x in enumerate(FEW))
    (tmp_path / "a").write_text(f"id\tsequence\tsignal\n\t\ta.u.\n{rows}Total\t\t18\n")
    samples = splf.read_samples(splf.make_task("motif", positives=2), tmp_path / "a")
    assert [sample.x for sample in samples if sample.y == "bound"] == FEW[-2:]


def test_a_labelled_row_keeps_its_place_without_a_sequence(tmp_path):
    assert [sample.x for sample in read(tmp_path, f"sequence,label\n,bound\n{FEW[0]},control\n")] == ["", FEW[0]]


def test_an_empty_column_of_sequences_is_named(tmp_path):
    with pytest.raises(splf.InputError, match="column 2 holds no sequence"):
        read(tmp_path, f"name,sequence,insert\na,,{FEW[0]}\nb,,{FEW[1]}\n")
