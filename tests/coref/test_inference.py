import copy
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

import spl_framework as splf
from splf_coref.features.links import NEW


def make(model, given_features=0, **options):
    task = splf.make_task("coref", model=model, **options)
    task.restore({"given_features": given_features}, 1)
    return task


WEIGHTS = np.random.default_rng(0).normal(size=2**18 + 100)


@pytest.mark.parametrize("given_features", [0, 4])
@pytest.mark.parametrize("model", ["antecedent", "forest"])
@settings(max_examples=15)
@given(data=st.data(), shift=st.integers(0, 99), loss=st.sampled_from(["mitre", "pairwise"]))
def test_every_inference_matches_brute_force(model, given_features, data, shift, loss):
    task = make(model, given_features, loss=loss)
    sample = data.draw(task.sample_strategy())
    x, y, w = sample.x, sample.y, 0.3 * WEIGHTS[shift : shift + task.n_features]

    def score(pair):
        features = task.joint_feature(x, *pair)
        return features.data @ w[features.indices]

    everything = [(each, h) for each in task.outputs(x) for h in task.latents(x, each)]
    scores, losses = np.array([(score(pair), task.loss(x, y, *pair)) for pair in everything]).T
    assert all(task.is_valid(x, *pair) for pair in everything)
    assert score(task.predict(w, x)) == pytest.approx(scores.max())
    augmented = task.loss_augmented_inference(w, x, y)
    assert score(augmented) + task.loss(x, y, *augmented) == pytest.approx((scores + losses).max())
    imputed = task.latent_inference(w, x, y)
    assert score((y, imputed)) == pytest.approx(scores[losses == 0].max())
    assert task.is_valid(x, y, imputed)
    assert task.is_valid(x, y, task.initial_latent(x, y, None))
    if model == "antecedent":
        rival = task.rival_inference(w, x, y)
        found = -np.inf if rival is None else score(rival) + task.loss(x, y, *rival)
        assert found == pytest.approx((scores + losses)[losses > 0].max(initial=-np.inf))


def test_the_forests_listed_are_all_forests(read, story):
    task, (sample,) = make("forest"), read(story)
    forests = [frozenset(map(tuple, h.tolist())) for y in task.outputs(sample.x) for h in task.latents(sample.x, y)]
    assert len(forests) == len(set(forests)) == 291  # The labelled forests on five nodes.


def test_listing_is_lazy(read):
    task, (sample,) = make("forest"), read("#begin document\n" + "he (1)\n" * 60 + "#end document\n")
    assert len(list(itertools.islice(task.outputs(sample.x), 5))) == 5
    assert all(task.is_valid(sample.x, sample.y, h) for h in itertools.islice(task.latents(sample.x, sample.y), 5))


@pytest.mark.parametrize(("options", "r"), [({"loss": "mitre"}, 0.3), ({"loss": "pairwise"}, 1.0), ({"r": 2}, 2.0)])
def test_both_models_charge_the_published_loss(read, story, options, r):
    # Anna, her brother, her, He, the sea: one right edge of two, and two wrong ones.
    antecedents = [NEW, NEW, 0, 0, 1]
    (document,), edges = read(story), np.array([[2, 0], [3, 0], [4, 1]])
    assert make("forest", **options).loss(document.x, document.y, None, edges) == pytest.approx(2 - 1 + 2 * r)
    task, mentions = make("antecedent", **options), read(story, model="antecedent")
    losses = [task.loss(each.x, each.y, None, h) for each, h in zip(mentions, antecedents, strict=True)]
    assert losses == pytest.approx([0, 0, 0, 1 + r, r])


def test_a_cycle_or_a_wrong_edge_is_not_valid(read):
    task, (sample,) = make("forest"), read("#begin document\n" + "he (1)\n" * 4 + "she (2)\n#end document\n")
    for edges, valid in [("10 21 32", True), ("10 21 20", False), ("10 21 43", False), ("10 21", False)]:
        assert task.is_valid(sample.x, sample.y, np.array([list(edge) for edge in edges.split()], int)) == valid


def test_a_batch_may_start_and_end_inside_documents():
    task = make("antecedent")
    samples, w = task.demo(np.random.default_rng(0))[30:70], WEIGHTS[: task.n_features]
    assert len({sample.group for sample in samples}) == 2
    batch, rows = task.batch(samples), np.array([39, 0, 7, 7, 25])
    scan = batch.scan(w, rows)
    chosen = [samples[row] for row in rows]
    imputed = [task.decode(each.x, code)[1] for each, code in zip(chosen, scan.truth.codes, strict=True)]
    assert imputed == [task.latent_inference(w, each.x, each.y) for each in chosen]
    for rank in range(scan.rival_codes.shape[1]):
        codes = scan.rival_codes[:, rank]
        losses = [task.loss(s.x, s.y, *task.decode(s.x, code)) for s, code in zip(chosen, codes, strict=True)]
        assert batch.features(rows, codes) @ w == pytest.approx(scan.rival_scores[:, rank])
        assert losses == pytest.approx(scan.rival_losses[:, rank])


@pytest.mark.parametrize("clone", [copy.copy, lambda task: pickle.loads(pickle.dumps(task))])
def test_only_the_antecedent_model_claims_rivals(clone):
    assert isinstance(clone(splf.make_task("coref")), splf.FindsRival)
    assert not isinstance(clone(splf.make_task("coref", preset="paper")), splf.FindsRival)


def test_the_forests_of_whole_stories_are_as_heavy_as_scipys():
    task = make("forest")
    samples, w = task.demo(np.random.default_rng(0))[:3], 0.3 * WEIGHTS[: task.n_features]
    scan = task.batch(samples).scan(w, np.arange(3))
    for row, sample in enumerate(samples):
        count, entities = len(sample.y), len(set(sample.y))
        pairs = np.column_stack(np.tril_indices(count, -1))
        scores = task.batch([sample]).features(np.zeros(len(pairs), int), pairs[:, None]) @ w
        right = sample.y[pairs[:, 0]] == sample.y[pairs[:, 1]]

        def heaviest(gains, pairs=pairs, count=count):
            return -minimum_spanning_tree(csr_array((-gains, pairs.T), (count, count)).toarray()).sum()

        assert scan.truth.scores[row] == pytest.approx(heaviest(right * (scores + 99)) - 99 * (count - entities))
        augmented = heaviest((scores + np.where(right, -1, 0.3)).clip(0)) + count - entities
        assert scan.rivals.scores[row] + scan.losses[row] == pytest.approx(augmented)
