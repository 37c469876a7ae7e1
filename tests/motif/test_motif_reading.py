import gzip
from collections import Counter

import pytest

import spl_framework as splf

pytestmark = pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")

A, B, C, D = "ACGTTGCAAGGCTTAC", "TTGACCATGGCATGCA", "GGCATCGATTACGGAT", "CATGCCGTAATCGGCT"
LABELLED = [(A, "bound"), (B, "control"), (C, "bound"), (D, "control")]
FASTA = f">a\n{A}\n>c\n{C}\n"


@pytest.fixture
def read(tmp_path):
    """Read texts as files. A text may be a (label, text) pair."""

    def run(*texts, purpose="train", **options):
        sources = []
        for number, text in enumerate(texts):
            label, text = text if isinstance(text, tuple) else (None, text)
            path = tmp_path / f"{number}.txt"
            path.write_bytes(text.encode())
            sources.append(f"{label}={path}" if label else str(path))
        return splf.read_samples(splf.make_task("motif", **options), sources, purpose=purpose)

    return run


def pairs(samples):
    return [(sample.x, sample.y) for sample in samples]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"4\nrn:1:0:{A}\nrn:-1:0:{B}\nchr1:5-9:+1:0:{C}\n:-1:0:{D}\n", {}),
        (f"{A}\t1\n{B}\t0\n{C}\t1\n{D}\t0\n", {}),
        (f"0,1\n{A},1.0e+00\n{B},0.0e+00\n{C},1.0e+00\n{D},-0.0\n", {}),
        (f"1.0,{A}\n-1.0,{B}\n1.0,{C}\n-1.0,{D}\n", {}),
        (f"\ufeffMy peaks\r\nDNA;Class\r\n{A};POS\r\n\r\n{B};Neg\r\n{C};pos\r\n{D};neg\r\n", {}),
        (f"FoldID EventID seq Bound\nA p1 {A} 1\nA p2 {B} 0\nB p3 {C} 1\nB p4 {D} 0\n", {}),
        (f"1,{A},TRUE\n2,{B},FALSE\n3,{C},TRUE\n4,{D},FALSE\n", {}),
        (f"data,kind\n{A},liver\n{B},heart\n{C},liver\n{D},heart\n", {"bound": "Liver"}),
        (f"{A},0\n{B},1\n{C},0\n{D},1\n", {"bound": "0"}),
        (f"{A},1\n{B},0\n{C},1\n{D},0\n", {"positives": 1}),
        (f"900.5\t{A}\n-3\t{B}\n1e3\t{C}\n20\t{D}\n", {"positives": 2}),
        (f"{A}\t900\t1\n{B}\t3\t8\n{C}\t1000\t2\n{D}\t20\t9\n", {"positives": 2}),
        (f"{A}\t1\t900\n{B}\t8\t3\n{C}\t2\t1000\n{D}\t9\t20\n", {"positives": 2, "column": "3"}),
        (f"Sequence,Flag,Signal\n{A},0,9\n{B},1,3\n{C},0,8\n{D},0,2\n", {"positives": 2}),
    ],
)
def test_every_layout_gives_the_same_samples(read, text, options):
    assert pairs(read(text, **options)) == LABELLED


def test_fasta_as_people_write_it(read):
    text = ";old comment\n>one first peak\r\nACGU nn\r\nryAC\r\n\r\n>\nacgt\n>one\n>\x1b[31m\nGG"
    samples = read(text, purpose="predict")
    assert [(s.name, s.x) for s in samples] == [("one", "ACGUnnryAC"), ("", "acgt"), ("one", ""), (" [31m", "GG")]


@pytest.mark.parametrize("labels", [("bound", "control"), ("POS", "neg"), (None, "control"), ("liver", "control")])
def test_files_are_labelled_whole(read, labels):
    samples = read((labels[0], FASTA), (labels[1], f"{B}\n{D}\n"))
    assert sorted(pairs(samples)) == sorted(LABELLED)


def test_gzipped_files_in_a_folder(tmp_path):
    (tmp_path / "peaks.FA.gz").write_bytes(gzip.compress(FASTA.encode()))
    (tmp_path / "notes.pdf").write_text("not sequences")
    assert [s.x for s in splf.read_samples(splf.make_task("motif"), [str(tmp_path)], purpose="predict")] == [A, C]


def test_positives_alone_get_shuffled_controls_of_their_group(read):
    with pytest.warns(splf.DataWarning, match="all 2 sequences are taken as bound"):
        samples = read(FASTA, shuffles=3)
    assert Counter((s.y, s.group) for s in samples) == {
        ("bound", 0): 1,
        ("bound", 1): 1,
        ("control", 0): 3,
        ("control", 1): 3,
    }
    assert all(sorted(s.x) == sorted(samples[s.group].x) for s in samples)
    assert pairs(read(FASTA, shuffles=3)) == pairs(samples)
    assert len(read(FASTA, purpose="evaluate")) == 4
    assert len(read(FASTA, purpose="predict")) == 2


def test_each_array_gives_its_own_brightest_and_the_classes_weigh_the_same(read):
    samples = read(f"9 {A}\n8 {B}\n7 {C}\n6 {D}\n", f"{A} 20\n{B} 30\n{C} 50\n{D} 40\n", positives=1)
    assert [s.x for s in samples if s.y == "bound"] == [A, C]
    assert {s.y: s.weight for s in samples} == pytest.approx({"bound": 2, "control": 2 / 3})


def test_positives_that_cannot_apply_are_reported(read):
    with pytest.warns(splf.DataWarning, match="positives has no effect"):
        read(FASTA, positives=1)


def test_an_array_needs_no_labels_for_prediction(read):
    assert [s.x for s in read(f"9 {A}\nNaN {B}\n7 {C}\n", purpose="predict")] == [A, B, C]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([""], {}, "empty"),
        ([">a\n>b\n"], {}, "holds no sequence"),
        (["sequence,label\n"], {}, "holds no sequence"),
        ([">p\nMENLNMDLLYMAAAVMMGLAAIGAAIG\n"], {}, "line 1: .*protein"),
        ([">p\nMKVHDRYWSMKVHAT\n"], {}, "protein"),
        (["MENLNMDLLYMAAAVMMG,1\nPLLRTQFFIVMGLVDAIP,0\n"], {}, "protein"),
        ([f">a\n{A}\n>b\nACGT-ACGT\n"], {}, "line 3: .*'-' at base 5.*gaps"),
        ([f"ACGTTGCAAGGCTTAC3,1\n{B},0\n"], {}, "line 1: .*'3'"),
        ([f"{A}\n>b\n{B}\n"], {}, "line 1: .*before the first"),
        ([f"@r\n{A}\n+\n{'I' * 15}\n"], {}, "FASTQ"),
        ([">MA0004.1 Arnt\nA [ 4 19 0 ]\nC [ 16 0 20 ]\n"], {}, "motif matrices"),
        (["chr1\t100\t200\nchr2\t300\t400\n"], {}, "coordinates"),
        ([f"3\nrn:1:0:{A}\nrn:-1:0:{B}\n"], {}, "counts 3 sequences but 2 follow"),
        ([f"2\nrn:1:0:{A}\nrn:-1\n"], {}, "line 3: expected name:label"),
        ([FASTA, FASTA], {}, "label each file"),
        ([("bound", FASTA), FASTA], {}, "1.txt: cannot tell"),
        ([("liver", FASTA), ("heart", FASTA)], {}, "-o bound=LABEL"),
        ([("liver", FASTA), ("heart", FASTA)], {"bound": "lung"}, "no sequence has the label 'lung'"),
        ([("control", FASTA)], {}, "every sequence is a control"),
        ([f"{A},1\n{B},2\n"], {}, "line 2: cannot tell whether '2'"),
        ([f"{A},1\n{B},0\n{C},-1\n"], {}, "0 may not mean control"),
        ([f"{A},1\n{B},\n{C},0\n"], {}, "line 2: the label is missing"),
        ([f"{A},1,0\n{B},0,1\n"], {}, "-o column=N"),
        ([f"{A},1\n{B},0\n"], {"column": "5"}, "no column '5'"),
        ([f"{A},{B},1\n{C},{D},0\n"], {}, "two columns hold sequences"),
        ([f"9\tfailed\n8\t{B}\n7\t{C}\n6\t{D}\n"], {"positives": 1}, "line 1: .*not a nucleotide"),
        ([f"9,000.5\t{A}\n8,000.5\t{B}\n7,000.5\t{C}\n"], {"positives": 1}, "line 1: .*not a finite number"),
        ([f"9 {A}\n8 {B}\n7 {C}\n"], {}, "-o positives=500"),
        ([f"9 {A}\n8 {B}\n7 {C}\n"], {"positives": 3}, "leaves no control"),
        ([f"9 {A}\n8 {B}\n7 {C}\nNaN {D}\n"], {"positives": 1}, "line 4: .*not a finite number"),
    ],
)
def test_bad_or_ambiguous_input_is_refused_with_its_cause(read, texts, options, message):
    with pytest.raises(splf.InputError, match=message):
        read(*texts, **options)


@pytest.mark.parametrize(
    ("name", "bound", "control"),
    [
        ("paper/train052_1.data.gz", 10475, 10475),
        ("uniprobe/Egr1_2580.1_v1_deBruijn.txt.gz", 500, 41397),
        ("dream5/Cebpb_HK.txt.gz", 500, 39691),
        ("deepbind_encode/REST_GM12878_NRSF_HudsonAlpha_B.seq.gz", 500, 500),
        ("meme_examples/Klf1.fna.gz", 904, 904),
        ("meme_examples/crp0.s", 18, 18),
        ("format_samples/dups.fasta", 5, 5),
    ],
)
def test_real_files(data, name, bound, control):
    samples = splf.read_samples(
        splf.make_task("motif", positives=500), [str(data / "motif" / name)], purpose="evaluate"
    )
    assert Counter(sample.y for sample in samples) == {"bound": bound, "control": control}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">ATGA\tAP-1\t6.04\n0.419\t0.275\t0.277\t0.028\n0.001\t0.001\t0.001\t0.997\n", "motif matrices"),
        (">MA0004.1 Arnt\n4 19 0 0 0 0\n16 0 20 0 0 0\n", "motif matrices"),
        ("chr1\t100\t300\tpeak1\t0\t+\nchr2\t500\t700\tpeak2\t0\t-\n", "bedtools getfasta"),
    ],
)
def test_the_other_files_of_a_homer_user_are_refused_by_name(read, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(text)


def test_files_passed_over_in_a_folder_are_reported(tmp_path):
    for name in ("a.fa", "b.fsa"):
        (tmp_path / name).write_text(FASTA)
    with pytest.warns(splf.DataWarning, match="passed over 1 file.*b.fsa"):
        assert len(splf.read_samples(splf.make_task("motif"), tmp_path, "predict")) == 2


def test_a_masked_window_is_no_site():
    scanner = splf.make_task("motif", width=4).scanner
    assert scanner.site("NNnnA", 0) is None
    assert scanner.site("NNnnA", 2).letters == "NnnA"
