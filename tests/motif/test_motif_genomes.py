"""Peak files in, and sites in genome coordinates out."""

import csv
import gzip
import io
import itertools
import os
import shutil
import subprocess
import warnings

import numpy as np
import pytest
from Bio import bgzf

import spl_framework as splf
from spl_framework.core import limits
from splf_motif import occurrences, records
from splf_motif.alphabet import reverse_complement
from splf_motif.regions import Region, region_named

pytestmark = pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")

FIRST, SECOND = "TTGCATGACG", "CCTAAGGTCA"


def random_dna(rng, length, gc=0.5):
    return "".join(rng.choice(list("ACGT"), length, p=[(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2]))


def fasta(sequences, width=60):
    return "".join(
        f">{name}\n" + "".join(x[i : i + width] + "\n" for i in range(0, len(x), width))
        for name, x in sequences.items()
    )


def written(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


SMALL = {name: random_dna(np.random.default_rng(len(name) + n), n) for name, n in (("chr1", 3000), ("chrM", 500))}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "genome").mkdir()
    genome = written(tmp_path / "genome/small.fa", fasta(SMALL))

    def read(text, name="peaks.bed", purpose="predict", **options):
        task = splf.make_task("motif", **{"genome": str(genome), **options})
        return splf.read_samples(task, written(tmp_path / name, text), purpose)

    return read


def names(samples):
    return [sample.name for sample in samples if sample.y != "control"]


NARROW = "chr1\t100\t400\ta\t0\t.\t2.5\t-1\t3\t50\nchr1\t1000\t1200\tb\t0\t.\t9.5\t-1\t3\t-1\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.narrowPeak", NARROW),
        ("p.narrowPeak.gz", NARROW),
        ("p.narrowPeak", "chr\tstart\tend\tV4\tV5\tV6\tV7\tV8\tV9\tV10\n" + NARROW),
        ("idr.txt", NARROW.replace("\n", "\t1.5\t2.5\n")),
        ("joined.bed", "chr1 100 200 a 1 . chr2 900 990 x 0 +\nchr1 1000 1200 b 5 . chr2 10 20 y 0 +\n"),
        ("p.txt", "\ufeff" + NARROW.replace("\n", "\r\n") + "\r\n"),
        ("p.bed", 'browser position chr1:1-9\ntrack name="a, b" useScore=1\n# note\n' + NARROW.replace("\t", "  ")),
        ("p.csv", NARROW.replace("\t", ";").replace(".5", ",5")),
        ("p.bed", NARROW.replace("chr1", "1")),
        ("p.bed", "#chrom\tstart\tend\tname\tscore\tstrand\tsignalValue\tpValue\tqValue\tpeak\n" + NARROW),
        ("p.broadPeak", "chr1\t100\t200\ta\t9\t.\t1\t2\t-1\nchr1\t1000\t1200\tb\t1\t.\t1\t7\t-1\n"),
        ("p_summits.bed", "chr1\t150\t151\tpeak_1\t3.2\nchr1\t1100\t1101\tpeak_2\t11.8\n"),
        ("p.bed", "chr1\t1e+03\t1200\nchr1 100\t200.0\n"),
        ("p.bed", "chr1 100 200 a 1 . 100 200 0,0,9 1 100, 0,\nchr1 1000 1200 b 5 . 1000 1100 0 1 200, 0,\n"),
        ("p.bed", "chr1\t100\t200\tmy peak\t.\nchr1\t1000\t1200\tGATA\t2\nchrUn\t5\t9\tc\t3\n"),
        (
            "p.xls",
            "# MACS\n\nchr\tstart\tend\tlength\tabs_summit\tpileup\t-log10(pvalue)\n"
            "chr1\t101\t400\t300\t151\t5\t3\nchr1\t1001\t1200\t200\t1101\t5\t8\n",
        ),
        ("p.csv", '"seqnames","start","end","width","strand"\n"chr1",1001,1200,200,"*"\n"chr1",101,200,100,"*"\n'),
        ("p.tsv", "My peaks\nchr\tstart\tend\tpeak\tpvalue\nchr1\t100\t200\ta\t0.01\nchr1\t1000\t1200\tb\t1e-9\n"),
        ("p.bed", "chr1 100 200 a 2\nchr1 １０００ 1200 b ９．５\n"),
        ("p.csv", "chr,start,end,pvalue\nchr1,100,200,1e−5\nchr1,1000,1200,<1e-300\n"),
        ("p.csv", "chr,start,end,pvalue\nchr1,100,200,0.9\nchr1,1000,1200,0.2\nTotal,1100,1400,1.1\n"),
        ("p.csv", "chr,start,end,width\nchr1,1001,1200,200\nchr1,101,200,100\nTotal,1102,1400,300\n"),
    ],
)
def test_peak_files_give_windows_around_summits_strongest_first(read, name, text):
    bound = read(text, name, "evaluate")[:2]
    assert [(sample.name, sample.x) for sample in bound] == [
        ("chr1:1050-1150", SMALL["chr1"][1050:1150]),
        ("chr1:100-200", SMALL["chr1"][100:200]),
    ]


def test_prediction_keeps_the_order_and_whole_intervals_can_be_taken(read):
    assert names(read(NARROW + "MT\t450\t520\tc\t0\t.\t1\t-1\t3\t5\n", window=0)) == [
        "chr1:100-400",
        "chr1:1000-1200",
        "chrM:450-500",
    ]


@pytest.mark.parametrize(
    ("window", "summit", "strand"), list(itertools.product((20, 21), (0, 4, 10, 250, 490, 499), "+-"))
)
def test_the_summit_is_the_centre_on_either_strand_and_at_an_end(read, window, summit, strand):
    (sample,) = read(f"chrM\t{summit}\t{summit + 1}\ta\t0\t{strand}\n", window=window)
    region, centre = region_named(sample.name, len(sample.x)), len(sample.x) // 2
    assert region.part(centre, centre + 1, "+") == ("chrM", summit, summit + 1, strand)
    bases = SMALL["chrM"][region.start : region.end]
    assert sample.x == (bases if strand == "+" else reverse_complement(bases))
    assert len(sample.x) == window or region.start == 0 or region.end == 500


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (NARROW, {"genome": None}, "-o genome=FASTA"),
        (NARROW, {"genome": "absent.fa"}, "no such file"),
        ("chr1\t5\t9\nchr1\t3000\t3100\n", {}, "2.*past the end of chr1, which has 3,000"),
        ("scaffold7\t5\t9\n", {}, r"\(scaffold7\).*has chr1, chrM"),
        ("chr1\t5\t9\nchr1\t90\t20\n", {}, "after the end"),
        ("chr1\t5\t9\nchr1\t90\n", {}, "a start and an end"),
        ("chr1\t5\tx\nchr1\t90\t99\n", {}, "a start and an end"),
        (NARROW.replace("\t50", "\t500"), {}, "summit 500 lies outside"),
        (NARROW[:-6], {}, "has 8 columns"),
        ("chr1\t5\t9\ta\t0\t+\nchr1\t5\t9\ta\t0\tminus\n", {}, "strand is 'minus'"),
        ("chr1\t1 200\t1 600\n", {}, "no peak"),
        ("chr1\t1.000\t2.000\n", {}, "a start and an end"),
        ("track name=empty\n", {}, "no peak"),
        ("chrM\t0\t480\n", {"controls": "matched"}, "too little sequence"),
        (">a\nACGTACGT\n", {"controls": "matched"}, "names no place"),
    ],
)
def test_faults_are_named(read, text, options, message):
    with pytest.raises(splf.InputError, match=message):
        read(text, purpose="train", **options)


def test_peaks_that_are_lost_or_cut_are_counted(read):
    with pytest.warns(splf.DataWarning) as caught:
        read("chr1\t0\t20\nchr1\t500\t600\nchr9\t5\t9\n")
    unknown, cut = (str(warning.message) for warning in caught)
    assert "1 of 3 peaks" in unknown and "chr9" in unknown and "1 of 2 peaks lie at a chromosome's end" in cut


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Total\t\t\t\t903", "line 4, as a row of totals"),
        ("chr1 700 800 d 5.2*", r"1 peak.* no number, such as '5.2\*' on line 4"),
        ("chr1 700 800 d 1,200", "1,200 is read as a decimal mark"),
    ],
)
def test_totals_and_doubtful_strengths_are_named(read, line, message):
    with pytest.warns(splf.DataWarning, match=message):
        read(f"chr1 100 200 a 900\nchr1 300 400 b 3\nchr1 500 600 c NA\n{line}\n")


def test_a_table_with_coordinates_and_sequences_needs_no_genome(read):
    assert [s.x for s in read("chr\tstart\tend\tsequence\nchr1\t1\t9\tACGTTGCA\n", genome=None)] == ["ACGTTGCA"]


def test_genome_files(read, tmp_path, monkeypatch):
    expected = read(NARROW)
    folder = tmp_path / "genome"
    assert [path.name for path in folder.iterdir()] == ["small.fa"]
    written(folder / "small.fa.fai", "chr1\t2000\t6\t50\t51\n")  # Another file's.
    assert read(NARROW) == expected
    with bgzf.BgzfWriter(folder / "blocks.fa.gz") as file:
        file.write(fasta(SMALL))
    windows = written(folder / "windows.fa", fasta(SMALL).replace("\n", "\r\n"))
    for path in (folder / "blocks.fa.gz", folder / "blocks.fa.gz", windows):
        assert read(NARROW, genome=str(path)) == expected
    for name, text, message in (("plain.fa.gz", fasta(SMALL), "bgzip"), ("uneven.fa", ">a\nAC\nACGT\nA\n", "indexed")):
        with pytest.raises(splf.InputError, match=message):
            read(NARROW, genome=str(written(folder / name, text)))
    monkeypatch.setenv("SPLF_DATA_CACHE", str(windows / "cannot-be-made"))
    assert read(NARROW) == expected


def test_an_index_beside_the_genome_is_used_unless_it_is_older(read, tmp_path):
    index = written(tmp_path / "genome/small.fa.fai", "renamed\t3000\t6\t60\t61\nchrM\t500\t3062\t60\t61\n")
    assert names(read("renamed\t100\t200\n")) == ["renamed:100-200"]
    os.utime(index, (0, 0))
    assert names(read("chr1\t100\t200\n")) == ["chr1:100-200"]


def test_overlapping_peaks_and_their_shuffles_share_a_group(read):
    text = "chr1 100 200\nchr1 280 380\nchrM 100 200\nchr1 190 290\nchr1 380 480\nchr1 1000 1010\nchr1 1050 1060\n"
    from_peaks = read(text, purpose="evaluate")
    from_fasta = read(fasta({s.name: s.x for s in from_peaks[:7]}), "peaks.fa", "evaluate")
    for samples in (from_peaks, from_fasta):
        assert [sample.group for sample in samples] == [0, 0, 2, 0, 4, 5, 5] * 2


def test_given_controls_and_several_files_of_peaks(read, tmp_path):
    a = written(tmp_path / "a.bed", "chr1 100 200 a 1\nchr1 300 400 b 2\n")
    b = written(tmp_path / "b.bed", "chr1 500 600 a 900\nchr1 700 800 b 800\n")
    c = written(tmp_path / "c.bed", "chr1 150 250\n")
    task = splf.make_task("motif", genome=str(tmp_path / "genome/small.fa"))
    samples = splf.read_samples(task, [f"control={c}", f"bound={a}", f"bound={b}"])
    assert names(samples) == ["chr1:300-400", "chr1:500-600", "chr1:100-200", "chr1:700-800"]
    assert (samples[4].y, samples[4].group) == ("control", samples[2].group)


@pytest.mark.parametrize("window", [100, 0])
def test_matched_controls_have_the_peaks_gc_and_overlap_nothing(read, tmp_path, window):
    rng = np.random.default_rng(0)
    chrom = "".join(random_dna(rng, 1000, 0.7 if block % 5 == 0 else 0.35) + "N" * 50 for block in range(100))
    options = {"genome": str(written(tmp_path / "g.fa", fasta({"1": chrom}))), "controls": "matched", "window": window}
    text = "".join(f"chr1\t{5250 * i + 100}\t{5250 * i + 200 + 5 * i}\n" for i in range(20))
    samples = read(text, purpose="train", **options)
    assert samples == read(text, purpose="train", **options)
    assert samples[20:] != read(text, purpose="evaluate", **options)[20:]
    covered = np.zeros(len(chrom), int)
    for line in text.splitlines():
        covered[slice(*map(int, line.split()[1:]))] = 1
    gaps = []
    for peak, control in zip(samples[:20], samples[20:], strict=True):
        _, start, end, _ = region_named(control.name, len(peak.x))
        covered[start:end] += 1
        assert control.x == chrom[start:end] and "N" not in control.x and control.group == peak.group
        gaps.append(sum(control.x.count(base) - peak.x.count(base) for base in "CG") / len(peak.x))
    assert covered.max() == 1 and np.abs(gaps).mean() < 0.02


@pytest.mark.parametrize(
    ("name", "region"),
    [
        ("chr1:1000-1200", ("chr1", 1000, 1200, "")),
        ("chr1:1,001-1,200", ("chr1", 1000, 1200, "")),
        ("chr1:1001-1200/rc", ("chr1", 1000, 1200, "-")),
        ("peak:7::chr1:1000-1200(-)", ("chr1", 1000, 1200, "-")),
        ("HLA-A*01:01:0-200(+)", ("HLA-A*01:01", 0, 200, "+")),
        ("chr1:1000-1200(.)", ("chr1", 1000, 1200, "")),
        ("chr1:1000-1300", None),
        ("chr1:0-199", None),
        ("chr1:1000-1200_shuffled", None),
    ],
)
def test_names_with_coordinates(name, region):
    assert region_named(name, 200) == region


def test_a_chromosome_may_be_one_long_line_or_many(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 100)
    monkeypatch.setattr(records, "_LINES_AT_ONCE", 5)
    for width in (60, 5000):
        assert {s.name: s.x for s in read(fasta(SMALL, width), "a.fa")} == SMALL


def test_pvalues_are_those_of_counting_every_word():
    background = np.array([0.35, 0.1, 0.25, 0.3])
    motif = occurrences.LogOdds(np.random.default_rng(0).integers(0, 30, (6, 4)).astype(float), background)
    words = np.array(list(itertools.product(range(4), repeat=6)))
    scores, chances = motif.steps[np.arange(6), words].sum(axis=1), background[words].prod(axis=1)
    exact = np.array([chances[scores >= score].sum() for score in scores])
    found = list(occurrences.find_occurrences(["".join("ACGT"[b] for b in word) for word in words], [motif], 1, 0.05))
    assert [hit.row for hit in found] == np.flatnonzero(exact <= 0.05).tolist()
    assert [hit.pvalue for hit in found] == pytest.approx(exact[exact <= 0.05])


def test_no_site_is_lost_or_doubled_where_a_sequence_is_cut(monkeypatch):
    rng = np.random.default_rng(1)
    motifs = [occurrences.LogOdds(rng.random((width, 4)) * 9, np.ones(4)) for width in (3, 11)]
    sequences = [random_dna(rng, 200) + "N" + random_dna(rng, 30).lower(), "", "AC", random_dna(rng, 11)]
    monkeypatch.setattr(occurrences, "_BASES_AT_ONCE", 16)
    expected = [
        (row, start, number, reverse, motif.steps[np.arange(motif.width), list(map("ACGT".index, word))].sum() / 100)
        for row, x in enumerate(sequences)
        for start in range(len(x))
        for number, motif in enumerate(motifs)
        if len(window := x[start : start + motif.width].upper()) == motif.width and "N" not in window
        for reverse, word in enumerate((window, reverse_complement(window)))
    ]
    assert [hit[:5] for hit in occurrences.find_occurrences(sequences, motifs, 2, 1.0)] == expected


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A genome with one motif in all of 300 peaks and another in 200, and a model of its narrowPeak file."""
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(2)
    genome, planted, lines = {}, {FIRST: [], SECOND: []}, []
    for chrom in ("chr1", "chr2"):
        bases = list(random_dna(rng, 61_000))
        for number, summit in enumerate(range(400, 60_400, 400)):
            places = rng.permutation([summit - rng.integers(12, 45), summit + rng.integers(0, 35)]).tolist()
            for motif, start in zip((FIRST, SECOND) if number % 3 else (FIRST,), places, strict=False):
                strand = "+-"[rng.integers(2)]
                bases[start : start + 10] = motif if strand == "+" else reverse_complement(motif)
                planted[motif].append(Region(chrom, start, start + 10))
            lines.append(
                f"{chrom}\t{summit - 70}\t{summit + 200}\t.\t0\t{'+-.'[number // 3 % 3]}\t{rng.random()}\t-1\t-1\t70\n"
            )
        genome[chrom] = "".join(bases)
    written(folder / "genome.fa", fasta(genome))
    written(folder / "peaks.narrowPeak", "".join(lines))
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setenv("SPLF_DATA_CACHE", str(folder / "cache"))
        task = splf.make_task("motif", genome=str(folder / "genome.fa"), shuffles=2)
        splf.train(task, splf.read_samples(task, folder / "peaks.narrowPeak")).save(folder / "m.splf")
    return folder, genome, planted


def predicted(folder, data, format="bed", **options):
    model = splf.load_model(folder / "m.splf", genome=str(folder / "genome.fa"), **options)
    return model.render(splf.read_samples(model.task, folder / data, "predict"), format)


def cells(bed):
    return [line.split("\t") for line in bed.splitlines()]


def share_found(planted, rows):
    middles = {(row[0], (int(row[1]) + int(row[2])) // 2) for row in rows}
    return np.mean([any((chrom, place) in middles for place in range(start, end)) for chrom, start, end, _ in planted])


@pytest.mark.parametrize(
    ("data", "sites"), [("genome.fa", "all"), ("peaks.narrowPeak", "all"), ("peaks.narrowPeak", "best")]
)
def test_sites_lie_where_they_were_planted(study, data, sites):
    folder, genome, planted = study
    rows = cells(predicted(folder, data, sites=sites))
    for chrom, start, end, letters, _, strand, *_ in rows:
        bases = genome[chrom][int(start) : int(end)]
        assert letters == (bases if strand == "+" else reverse_complement(bases))
    assert share_found(planted[FIRST], rows) > 0.95


def test_both_planted_motifs_are_found_from_the_peaks(study):
    folder, _, planted = study
    rows = cells(predicted(folder, "genome.fa", sites="all"))
    by_motif = [[row for row in rows if row[6] == name] for name in {row[6] for row in rows}]
    shares = [[share_found(sites, own) for sites in planted.values()] for own in by_motif]
    assert sorted(np.round(shares, 1).tolist()) == [[0, 1], [1, 0]]


def test_tables_agree_with_bed(study):
    folder = study[0]
    for sites, columns in (("all", "start end strand"), ("best", "genome_start genome_end genome_strand")):
        table = list(csv.DictReader(io.StringIO(predicted(folder, "peaks.narrowPeak", "csv", sites=sites))))
        start, end, strand = columns.split()
        bed = cells(predicted(folder, "peaks.narrowPeak", sites=sites))
        assert [[r["chrom"], str(int(r[start]) - 1), r[end], r["site"], r[strand]] for r in table] == [
            [*row[:4], row[5]] for row in bed
        ]
    loose, strict = (cells(predicted(folder, "genome.fa", "tsv", sites="all", pvalue=p))[1:] for p in (1e-3, 1e-4))
    assert strict == [row for row in loose if float(row[-1]) <= 1e-4] != loose


def test_a_site_in_two_peaks_is_one_line_and_an_unreachable_pvalue_is_named(study):
    folder = study[0]
    written(folder / "one.bed", "chr1\t350\t450\n")
    written(folder / "two.bed", "chr1\t350\t450\ta\t0\t+\nchr1\t350\t450\tb\t0\t-\n")
    assert predicted(folder, "two.bed", sites="all") == predicted(folder, "one.bed", sites="all") != ""
    with pytest.warns(splf.DataWarning, match="even a perfect match"):
        assert predicted(folder, "one.bed", "csv", sites="all", pvalue=1e-40).count("\n") == 1


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not installed")
def test_bedtools_gives_the_sites_letters_back(study):
    folder, _, planted = study

    def getfasta(bed, *flags):
        command = ["bedtools", "getfasta", "-s", "-fi", folder / "genome.fa", "-bed", folder / bed, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    written(folder / "cut.fa", getfasta("peaks.narrowPeak", "-name"))
    for data, sites in (("genome.fa", "all"), ("cut.fa", "all"), ("cut.fa", "best"), ("peaks.narrowPeak", "all")):
        rows = cells(written(folder / "sites.bed", predicted(folder, data, sites=sites)).read_text())
        assert [row[1] for row in cells(getfasta("sites.bed", "-tab"))] == [row[3] for row in rows]
        assert share_found(planted[FIRST], rows) > 0.95
