"""Several motifs in one model, and whether each is more than chance."""

import csv
import io
import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import binom

import spl_framework as splf
from splf_motif.alphabet import decode, encode, reverse_complement
from splf_motif.discovery import Found, discover, is_shifted_copy
from splf_motif.linker import Linker
from splf_motif.seeding import Seed
from splf_motif.shuffle import shuffled
from splf_motif.significance import held_out, independent_rows, log10_pvalue

FIRST, SECOND = "TGACGCAATC", "GGATTAGCCT"


def dna(rng, length=60):
    return decode(rng.integers(4, size=length, dtype=np.uint8))


def planted(seed=0, n=300, length=60):
    """FIRST is in every bound sequence but each fourth, and SECOND in every other."""
    rng, samples = np.random.default_rng(seed), []
    for row in range(n):
        x = dna(rng, length)
        for motif, start, present in (
            (FIRST, rng.integers(15), row % 4),
            (SECOND, 30 + rng.integers(15), row % 2 == 0),
        ):
            x = x[:start] + motif + x[start + len(motif) :] if present else x
        samples.append(splf.Sample(reverse_complement(x) if rng.random() < 0.5 else x, "bound"))
    return samples + [splf.Sample(dna(rng, length), "control") for _ in range(n)]


def plain(consensus):
    return min(consensus, reverse_complement(consensus))


def found_in(samples, most=10):
    is_bound = np.array([sample.y == "bound" for sample in samples])
    return discover([sample.x for sample in samples], is_bound, [None] * len(samples), 2, None, most)


@pytest.fixture(scope="module")
def model():
    return splf.train("motif", planted())


def test_both_motifs_are_found_and_no_more(model):
    first, second = model.summary["motifs"]
    assert [plain(first["consensus"]), plain(second["consensus"])] == [plain(FIRST), plain(SECOND)]
    assert 0 < first["evalue"] < second["evalue"] < 1e-6 and second["significant"]
    assert [first["bound_share"], second["bound_share"]] == pytest.approx([0.75, 0.5], abs=0.02)
    assert first["control_share"] < 0.02 and sum(first["positions"]["counts"]) == first["sites"]
    assert all(model.summary[key] == first[key] for key in ("consensus", "iupac", "width", "sites", "counts"))
    assert model.evaluate(planted(1))["error"] < 3


def test_the_option_caps_the_motifs():
    model = splf.train(splf.make_task("motif", motifs=1), planted())
    assert [plain(motif["consensus"]) for motif in model.summary["motifs"]] == [plain(FIRST)]


def test_a_table_gives_the_site_of_the_motif_that_is_there(model, tmp_path):
    model.save(tmp_path / "m")
    samples = [splf.Sample("AAAA" + motif + "AAAAAAAA") for motif in (FIRST, SECOND)]
    rows = list(csv.DictReader(io.StringIO(splf.load_model(tmp_path / "m").render(samples, "csv"))))
    assert [(row["class"], row["start"], plain(row["site"]), plain(row["motif"])) for row in rows] == [
        ("bound", "5", plain(motif), plain(motif)) for motif in (FIRST, SECOND)
    ]
    assert [float(row["score"]) for row in rows] == pytest.approx([each.score for each in model.predict(samples)])


def test_inference_and_sums_agree_with_listing_every_pair_of_sites(model):
    task, xs, ys = model.task, ["ACGTNTGACGCA", "GGATT", "GGATTAGCCTA"], ["bound", "bound", "control"]
    batch, rows, weights = task.batch([*map(splf.Sample, xs, ys)]), np.arange(3), np.array([1.0, 2.0, 3.0])
    pairs = [[(y, h) for y in task.classes for h in task.latents(x, y)] for x in xs]
    features = [np.array([task.joint_feature(x, *pair) for pair in own]) for x, own in zip(xs, pairs, strict=True)]
    assert len(pairs[0]) == 7 * 7 + 1
    for seed, truth_only in itertools.product(range(5), (False, True)):
        w = np.random.default_rng(seed).normal(size=task.n_features) / 3
        assert batch.predict(w, rows).scores == pytest.approx([(phi @ w).max() for phi in features])
        allowed = [
            phi[[y == label or not truth_only for y, _ in own]]
            for phi, own, label in zip(features, pairs, ys, strict=True)
        ]
        sums, expected = batch.sums(w, rows, weights, truth_only), [logsumexp(phi @ w) for phi in allowed]
        assert sums.log_sums == pytest.approx(expected)
        means = [np.exp(phi @ w - total) @ phi for phi, total in zip(allowed, expected, strict=True)]
        np.testing.assert_allclose(sums.features, weights @ means, atol=1e-6)
        for x, label, phi in zip(xs, ys, allowed, strict=True):
            if truth_only:
                h = task.latent_inference(w, x, label)
                assert task.joint_feature(x, label, h) @ w == pytest.approx((phi @ w).max())


def test_latent_values_may_pass_64_bits():
    task, rng = splf.make_task("motif"), np.random.default_rng(0)
    task.restore({"seed": rng.normal(size=(72, 4)), "widths": [6] * 12, "linker": ["", ""]}, 2)
    x, w = dna(rng, 200), rng.normal(size=task.n_features)
    h = task.latent_inference(w, x, "bound")
    assert h > 2**64 and task.is_valid(x, "bound", h)
    assert task.joint_feature(x, "bound", h) @ w == pytest.approx(
        task.batch([splf.Sample(x)]).predict(w, [0]).scores[0]
    )


@pytest.mark.parametrize("solver", ["spl-plus", "spl-robust", "em"])
def test_every_kind_of_solver_trains_several_motifs(solver):
    model = splf.train("motif", planted(n=120), solver)
    assert len(model.summary["motifs"]) == 2 and model.evaluate(planted(1))["auc"] > 0.97


def test_a_run_with_several_motifs_resumes(model, tmp_path):
    def stop(step):
        raise KeyboardInterrupt

    with pytest.raises(splf.Interrupted):
        splf.train("motif", planted(), on_step=stop, checkpoint=tmp_path / "run")
    resumed = splf.train("motif", planted(), checkpoint=tmp_path / "run", resume=True)
    assert resumed.objective == pytest.approx(model.objective, rel=0.02)


def test_random_sequences_give_a_warning_and_their_best_motif():
    rng = np.random.default_rng(0)
    samples = [splf.Sample(dna(rng), y) for y in ("bound", "control") for _ in range(200)]
    with pytest.warns(splf.DataWarning, match="no motif is significant"):
        model = splf.train("motif", samples)
    (motif,) = model.summary["motifs"]
    assert motif["evalue"] > 0.05 and not motif["significant"]
    assert float(model.render([], "meme").partition("E= ")[2].split()[0]) == pytest.approx(motif["evalue"], rel=0.05)


@pytest.mark.parametrize("trap", ["longer bound sequences", "copies"])
def test_what_only_looks_like_enrichment_is_not_significant(trap):
    rng = np.random.default_rng(0)
    bound = [dna(rng, 200) for _ in range(300)] if trap != "copies" else [dna(rng, 50) for _ in range(20)] * 15
    samples = [splf.Sample(x, "bound") for x in bound] + [splf.Sample(dna(rng, 50), "control") for _ in range(300)]
    assert not found_in(samples)[0].is_significant


@pytest.mark.parametrize("trap", ["masked controls", "a few long controls", "copies in groups"])
def test_unlike_controls_and_copies_across_groups_are_not_significant(trap):
    rng = np.random.default_rng(0)
    bound, control = ([dna(rng) for _ in range(200)] for _ in range(2))
    groups = [None] * 400
    if trap == "masked controls":
        control = [x[:20] + "N" * 40 for x in control]
    elif trap == "a few long controls":
        control = [dna(rng, 15 if row % 20 else 915) for row in range(200)]
    else:
        bound[1::2], groups[:200] = bound[1:40:2] * 5, [row // 2 for row in range(200)]
    assert not discover(bound + control, np.arange(400) < 200, groups, 2, None, 1)[0].is_significant


def test_erased_sites_do_not_make_a_second_motif_in_short_reads():
    rng, bound = np.random.default_rng(27), []
    for _ in range(400):
        x, start = dna(rng, 20), rng.integers(10)
        bound.append(x[:start] + FIRST + x[start + 10 :])
    sequences = bound + shuffled(bound, Linker(), rng)
    assert len(discover(sequences, np.arange(800) < 400, [*range(400)] * 2, 2, None, 2)) == 1


def test_copies_on_either_strand_are_held_out_together_and_count_once():
    rng = np.random.default_rng(0)
    own = [dna(rng) for _ in range(100)]
    sequences = [*own, *map(reverse_complement, own), *(x.lower().replace("t", "u") for x in own)]
    held = held_out(sequences, [None] * 300)
    assert held.tolist() == held_out(own, [None] * 100).tolist() * 3
    assert independent_rows(sequences, np.ones(300, bool), [None] * 300, held) == np.flatnonzero(held[:100]).tolist()


def test_overlapping_sequences_of_a_group_count_once():
    x = dna(np.random.default_rng(0), 300)
    sequences = [
        x[10:50],
        x[:60],
        reverse_complement(x[35:95]),
        x[100:160],
        "A" * 30 + x[200:230],
        "A" * 30 + x[250:280],
    ]
    everything = np.ones(6, bool)
    assert independent_rows(sequences, everything, [0] * 6, everything) == [1, 3, 4, 5]


def test_bound_sequences_of_n_alone_are_refused():
    with pytest.raises(splf.InputError, match="only N"):
        splf.train("motif", [splf.Sample("N" * 40, "bound"), splf.Sample("ACGT" * 10, "control")])


def test_no_e_value_is_told_for_a_motif_that_will_not_be_reported(recwarn):
    rng = np.random.default_rng(0)
    samples = [splf.Sample(dna(rng), y) for y in ("bound", "control") for _ in range(20)]
    splf.make_task("motif", start="random").fit(samples)
    with pytest.raises(splf.InputError, match="too short"):
        splf.make_task("motif", width=100).fit(samples)
    assert not recwarn.list


def test_a_motif_of_the_strongest_peaks_alone_is_found(monkeypatch):
    monkeypatch.setattr("splf_motif.discovery._MOST_BASES", 0)
    monkeypatch.setattr("splf_motif.discovery._FEWEST_SEQUENCES", 100)
    rng = np.random.default_rng(0)
    samples = planted(n=100)[:100] + [splf.Sample(dna(rng), y) for y in ("bound", "control") for _ in range(3000)]
    assert found_in(samples, 1)[0].is_significant
    assert not found_in(samples[100:1000] + samples[:100] + samples[1000:], 1)[0].is_significant


def test_the_p_value_is_the_binomial_tail():
    is_bound, hits = np.arange(100) < 25, np.isin(np.arange(100), [*range(12), 50, 51, 52])
    assert 10 ** log10_pvalue(hits, is_bound, np.ones(100)) == pytest.approx(binom.sf(11, 15, 0.25))
    assert 10 ** log10_pvalue(hits, is_bound, 1 + 2 * is_bound) == pytest.approx(binom.sf(11, 15, 0.5))


def test_a_group_is_held_out_whole():
    rng = np.random.default_rng(0)
    held = held_out([dna(rng) for _ in range(400)], [*range(200)] * 2)
    assert held[:200].tolist() == held[200:].tolist() and 30 < held[:200].sum() < 70


@pytest.mark.parametrize(
    ("other", "strands", "is_copy"),
    [
        (FIRST[2:] + "GG", 1, True),
        (reverse_complement(FIRST[1:]), 2, True),
        (reverse_complement(FIRST), 1, False),
        (SECOND, 2, False),
        (FIRST[6:] + "GGCTAG", 2, False),
    ],
)
def test_shifted_copies_are_told_from_other_motifs(other, strands, is_copy):
    assert is_shifted_copy(*(4 * np.eye(4)[encode(word)] for word in (FIRST, other)), strands) == is_copy


def test_two_motifs_with_a_few_bases_in_common_are_not_blended():
    rng, words = np.random.default_rng(0), ["CCTAAGGTCAAC", "GAGTCCGATTAG"]
    bound = [dna(rng, 20 + row % 9) + (words[row % 2] if row % 5 else "") + dna(rng, 30) for row in range(400)]
    samples = [splf.Sample(x, "bound") for x in bound] + [splf.Sample(dna(rng, len(x)), "control") for x in bound]
    found = [decode(each.seed.log_odds.argmax(axis=1).astype(np.uint8)) for each in found_in(samples)]
    assert sorted(map(plain, found)) == sorted(map(plain, words))


def test_a_half_site_is_counted_only_where_the_whole_motif_is_not():
    rng, left, right = np.random.default_rng(0), "GGAGCTGTCCA", "TGGTGCTGA"
    bound = [dna(rng, 20 + row % 9) + left + (right if row % 3 else "") + dna(rng, 30) for row in range(450)]
    samples = [splf.Sample(x, "bound") for x in bound] + [splf.Sample(dna(rng, len(x)), "control") for x in bound]
    task = splf.make_task("motif", start="enriched")
    seeds = [Seed(np.where(np.eye(4)[encode(word)], 2.0, -6.0), 1.5 * len(word)) for word in (left + right, left)]
    task._discover = lambda *_: [Found(seed, -10.0) for seed in seeds]
    assert [motif["sites"] for motif in splf.train(task, samples).summary["motifs"]] == [300, 150]
