"""The fast inference against the definitions, written out plainly."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spl_framework as splf
from splf_motif.alphabet import reverse_complement
from splf_motif.linker import Linker, find_linker
from splf_motif.shuffle import shuffled
from splf_motif.summary import mean_hamming
from splf_motif.task import area_under_roc

LINKER = "GTCTGTGTTCCGTTGTCCGTGCTG"
sequences = st.text("ACGTACGTacgtUNR", max_size=30)
shapes = st.fixed_dictionaries(
    {
        "width": st.integers(6, 9),
        "strands": st.sampled_from(["both", "forward"]),
        "background": st.integers(0, 3),
        "skip_last": st.integers(0, 2),
    }
)


def shares(letter):
    letter = letter.upper().replace("U", "T")
    return np.array([float(letter == base) for base in "ACGT"]) if letter in "ACGT" else np.full(4, 0.25)


def plain_features(x, h, width, strands, background, skip_last):
    span = width + max(background - 1, 0)
    start, strand = divmod(h, 2) if strands == "both" else (h, 0)
    window = x.ljust(span + skip_last, "N")[start : start + span]
    window = reverse_complement(window) if strand else window
    counts = np.zeros(4**background if background else 0)
    for place, omer in itertools.product(range(width), range(len(counts))):
        counts[omer] += np.prod([shares(window[place + i])[omer // 4**i % 4] for i in range(background)])
    return np.concatenate([*map(shares, window[:width]), -counts])


def random_dna(rng, n, length):
    return ["".join(rng.choice(list("ACGT"), length)) for _ in range(n)]


@given(shapes, st.lists(sequences, min_size=1, max_size=3), st.integers(0, 99))
def test_scores_features_and_sums_follow_the_definition(shape, xs, seed):
    task, rng = splf.make_task("motif", **shape), np.random.default_rng(seed)
    w, rows = rng.normal(size=task.n_features), np.arange(len(xs))[::-1].copy()
    batch = task.batch([splf.Sample(x) for x in xs])
    scores, best = batch.latent_scores(w, rows), batch.best_latents(w, rows)
    coefficients, total = rng.random(scores.values.shape), np.zeros(len(w))
    for place, x in enumerate(reversed(xs)):
        own = slice(*scores.bounds[place : place + 2])
        features = np.array([plain_features(x, h, **shape) for h in task.latents(x, "bound")])
        np.testing.assert_allclose([task.joint_feature(x, "bound", h) for h in range(len(features))], features)
        np.testing.assert_allclose(scores.values[own, 0], features @ w, atol=1e-9)
        assert scores.values[own, 1].tolist() == [0] + [-np.inf] * (len(features) - 1)
        assert best.scores[place] == pytest.approx([(features @ w).max(), 0])
        assert features[best.latents[place, 0]] @ w == pytest.approx(best.scores[place, 0])
        assert not task.joint_feature(x, "control", 0).any()
        total += coefficients[own, 0] @ features
    np.testing.assert_allclose(batch.sum_features(rows, scores.bounds, coefficients, len(w)), total, atol=1e-9)


@given(shapes, sequences)
def test_a_reported_site_holds_the_bases_that_were_scored(shape, x):
    task = splf.make_task("motif", **shape)
    for h in task.latents(x, "bound"):
        if site := task.scanner.site(x, h):
            expected = np.concatenate([shares(letter) for letter in site.letters])
            assert task.joint_feature(x, "bound", h)[: len(expected)].tolist() == expected.tolist()
        assert site or len(x) < shape["width"] + shape["background"]


def test_the_paper_preset_has_the_published_starts_and_features():
    task = splf.make_task("motif", preset="paper")
    assert task.n_features == 4 * 10 + 16
    assert list(task.latents("A" * 60, "bound")) == list(range(60 - 10 - 2))


def test_moves_shift_the_best_site_and_keep_the_mean_score():
    task = splf.make_task("motif", width=8, strands="forward")
    w = np.concatenate([shares(base) for base in "ACGGTCAT"]) - 0.5
    moves = task.moves(w)
    assert [task.latent_inference(move, "TTTTTACGGTCATCCCCC", "bound") for move in moves] == [6, 4, 7, 3]
    assert [move.sum() for move in moves] == pytest.approx([w.sum()] * 4)


@given(st.lists(st.text("ACGTN", max_size=40), min_size=1, max_size=4))
def test_a_shuffle_keeps_the_pairs_and_the_ends(xs):
    for x, control in zip(xs, shuffled(xs, Linker(), np.random.default_rng(0)), strict=True):
        assert Counter(itertools.pairwise(control)) == Counter(itertools.pairwise(x))
        assert (control[:1], control[-1:]) == (x[:1], x[-1:])


def test_every_possible_shuffle_is_equally_likely():
    x = "ACAGCAAGA"
    orders = {"".join(order) for order in itertools.permutations(x[1:-1])}
    possible = {
        y for y in (f"A{o}A" for o in orders) if Counter(itertools.pairwise(y)) == Counter(itertools.pairwise(x))
    }
    drawn = Counter(shuffled([x] * 500 * len(possible), Linker(), np.random.default_rng(0)))
    assert set(drawn) == possible
    assert all(410 < count < 590 for count in drawn.values())


def test_a_linker_is_found_at_either_end_despite_a_few_exceptions():
    inserts = random_dna(np.random.default_rng(0), 50, 20)
    probes = ["TTGACCAGGTAC" + insert + LINKER.lower() for insert in inserts] + inserts[:3]
    linker = find_linker(probes)
    assert linker == Linker("TTGACCAGGTAC", LINKER)
    assert linker.insert(probes[0]) == linker.insert(probes[0][:-1] + "A") == (12, 32)
    assert linker.insert(inserts[0]) == (0, 20)
    assert find_linker(inserts) == find_linker([LINKER] * 50) == Linker()


@given(st.lists(st.text("ACGT", min_size=5, max_size=5), min_size=2, max_size=6))
def test_mean_hamming_is_the_mean_over_pairs(sites):
    counts = sum(np.array([shares(base) for base in site]) for site in sites)
    pairs = [np.mean([a != b for a, b in zip(*pair, strict=True)]) for pair in itertools.combinations(sites, 2)]
    assert mean_hamming(counts) == pytest.approx(np.mean(pairs))


def test_auc_counts_a_tie_as_half():
    assert area_under_roc(np.array([3.0, 1.0]), np.array([2.0, 1.0, 0.0])) == 4.5 / 6
