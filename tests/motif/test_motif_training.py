"""Whole runs, from files to a motif and back to files."""

import csv
import io

import numpy as np
import pytest
from Bio import motifs
from PIL import Image

import spl_framework as splf
from splf_motif.alphabet import reverse_complement
from splf_motif.demo import PLANTED
from splf_motif.logo import letter_heights

pytestmark = pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")

LINKER = "GTCTGTGTTCCGTTGTCCGTGCTG"


def demo(seed=0):
    return splf.make_task("motif").demo(np.random.default_rng(seed))


def holds(model, motif):
    consensus = model.summary["consensus"]
    return motif in consensus or reverse_complement(motif) in consensus


def write_fasta(path, sequences):
    path.write_text("".join(f">s{number}\n{x}\n" for number, x in enumerate(sequences)))
    return str(path)


@pytest.fixture(scope="module")
def model():
    return splf.train(splf.make_task("motif"), demo(), solver="spl")


@pytest.mark.parametrize("solver", ["cccp", "spl", "spl-plus", "em"])
def test_every_solver_recovers_the_planted_motif(solver):
    model = splf.train(splf.make_task("motif"), demo(), solver=solver)
    assert holds(model, PLANTED)
    assert model.summary["width"] == len(PLANTED)
    assert model.evaluate(demo(1))["auc"] > 0.95


@pytest.mark.parametrize("width", [7, 14])
def test_the_width_can_be_set(width):
    model = splf.train(splf.make_task("motif", width=width), demo(), solver="cccp")
    assert len(model.summary["consensus"]) == width
    assert any(holds(model, PLANTED[start : start + width]) for start in range(max(len(PLANTED) - width, 0) + 1))


def test_sites_at_the_very_ends_are_found():
    others = [s.x[:12] for s in demo() if s.y == "control"]
    samples = [splf.Sample(x + "CACGTG" if n % 2 else "CACGTG" + x, "bound") for n, x in enumerate(others[:100])]
    samples += [splf.Sample(x + x[::-2], "control") for x in others[100:]]
    model = splf.train(splf.make_task("motif"), samples, solver="cccp")
    assert "CACGTG" in model.summary["iupac"]
    assert model.summary["sites"] == 100


def test_a_motif_in_two_halves_is_found_whole():
    rng = np.random.default_rng(0)

    def dna(length):
        return "".join(rng.choice(list("ACGT"), length))

    samples = [splf.Sample(dna(n % 30) + "TGTGAC" + dna(6) + "CCATAG" + dna(30 - n % 30), "bound") for n in range(200)]
    samples += [splf.Sample(dna(48), "control") for _ in range(200)]
    model = splf.train(splf.make_task("motif"), samples, solver="cccp")
    assert holds(model, "TGTGAC") and holds(model, "CCATAG")


@pytest.mark.parametrize("controls", ["shuffled", "with linker", "without linker"])
def test_a_linker_does_not_become_the_motif(tmp_path, controls):
    task, samples = splf.make_task("motif"), demo()
    sources = [write_fasta(tmp_path / "bound.fa", [LINKER + s.x for s in samples if s.y == "bound"])]
    if controls != "shuffled":
        others = [LINKER * (controls == "with linker") + s.x for s in samples if s.y == "control"]
        sources.append("control=" + write_fasta(tmp_path / "control.fa", others))
    splf.train(task, splf.read_samples(task, sources), solver="cccp").save(tmp_path / "model")
    model = splf.load_model(tmp_path / "model")
    assert holds(model, PLANTED)
    probe = LINKER + "CCCC" + PLANTED + "CCCC"
    _, start, end, *_ = model.render([splf.Sample(probe)], "bed").split("\t")
    assert PLANTED in probe[int(start) : int(end)]


def test_a_few_bound_sequences_among_many_controls_are_still_called(tmp_path):
    task, controls = splf.make_task("motif"), [s.x for seed in range(8) for s in demo(seed) if s.y == "control"]
    bound = write_fasta(tmp_path / "bound.fa", [s.x for s in demo()[:100] if s.y == "bound"])
    samples = splf.read_samples(task, [bound, "control=" + write_fasta(tmp_path / "control.fa", controls)])
    assert splf.train(task, samples, solver="cccp").evaluate(demo(9))["error"] < 15


def test_tsv_and_bed_give_the_site_on_either_strand(model):
    site = model.summary["consensus"]
    samples = [
        splf.Sample("TTTTT" + site + "TTT", name="=forward one"),
        splf.Sample("TTT" + reverse_complement(site).lower() + "TTTTT"),
        splf.Sample("N" * 40, name="masked"),
        splf.Sample("ACG", name="short"),
    ]
    with pytest.warns(splf.DataWarning, match="1 of 4 sequences are too short"):
        rows = list(csv.DictReader(io.StringIO(model.render(samples, "tsv")), delimiter="\t"))
    assert [(row["name"], row["class"], row["start"], row["strand"]) for row in rows] == [
        ("'=forward one", "bound", "6", "+"),
        ("2", "bound", "4", "-"),
        ("masked", "control", "", ""),
        ("short", "control", "", ""),
    ]
    assert float(rows[0]["score"]) == pytest.approx(model.predict(samples)[0].score)
    bed = [line.split("\t") for line in model.render(samples, "bed").splitlines()]
    assert [(*line[:4], line[5]) for line in bed[:2]] == [
        ("=forward_one", "5", str(5 + len(site)), site, "+"),
        ("2", "3", str(3 + len(site)), site.lower(), "-"),
    ]
    assert len(bed) == 2


def test_biopython_reads_the_meme_file_back(model):
    (motif,) = motifs.parse(io.StringIO(model.render([], "meme")), "minimal")
    assert str(motif.consensus) == motif.name == model.summary["consensus"]
    assert np.transpose([motif.counts[base] for base in "ACGT"]).tolist() == model.summary["counts"]
    assert sum(motif.background.values()) == pytest.approx(1, abs=1e-3)


def test_the_logo_shows_information(model):
    heights = letter_heights(np.array([[8.0, 0, 0, 0], [4, 4, 0, 0], [2, 2, 2, 2]]))
    np.testing.assert_allclose(heights, [[2, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 0, 0, 0]])
    colours = Image.open(io.BytesIO(model.render([], "logo"))).convert("RGB").getcolors(2**20)
    assert sum(count > 2000 for count, (red, green, blue) in colours if not red == green == blue) == 4


def test_each_iteration_notes_the_distance_between_its_sites(model):
    distances = [step.notes["hamming"] for step in model.history]
    assert len(distances) > 2
    assert min(distances) < distances[-1] < 0.35


def test_the_report_gets_the_logo_and_the_distance_curve(model):
    run = splf.Run(model.w, [], model.history, np.empty(0), lambda rows: [], model.summary)
    table, curve = model.task.views(run)
    assert model.summary["consensus"] in table.rows[0][1].title
    assert curve.values == [step.notes["hamming"] for step in model.history]


def test_short_sequences_are_counted():
    samples = [*demo(), splf.Sample("ACGT", "bound"), splf.Sample("", "control")]
    with pytest.warns(splf.DataWarning, match="2 of 602 sequences are too short"):
        model = splf.train(splf.make_task("motif"), samples, solver="cccp")
        model.evaluate(samples)
    assert model.summary["too_short"] == 2


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ([("ACGT", "bound"), ("ACGTACGTACGTAAC", "control")], "every bound sequence is too short"),
        ([("ACGTACGTACGTAAC", "bound")], "one class only"),
        ([("ACGTACGTACGTAAC", 1), ("ACGTACGTACGTAAC", -1)], "'bound' or 'control'"),
        ([("ACGTACGTACGTAAC", "bound"), ("MENLNMDLLYMAAAV", "control")], "not a nucleotide"),
    ],
)
def test_unusable_samples_are_refused(samples, message):
    with pytest.raises(splf.InputError, match=message):
        splf.train(splf.make_task("motif", width=12), [splf.Sample(*sample) for sample in samples], solver="cccp")


def test_klf1_peaks_give_the_klf1_motif(data):
    task = splf.make_task("motif")
    samples = splf.read_samples(task, [str(data / "motif/meme_examples/Klf1.fna.gz")])
    assert holds(splf.train(task, samples, solver="spl"), "CCACACCC")
