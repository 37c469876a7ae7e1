"""The chain model: its features, its constraints, partial labels and probabilities."""

import itertools

import numpy as np
import pytest

import spl_framework as splf
from spl_framework.testing import law_cases
from splf_chain import word_features


def tagged(*lines):
    return [splf.Sample(*zip(*(token.split("/") for token in line.split()), strict=True)) for line in lines]


def fitted(samples, **options):
    task = splf.make_task("chain", **options)
    task.fit(samples)
    return task


NAMES = tagged("Anna/B-PER Holt/I-PER left/O", "we/O saw/O Rome/B-LOC", "New/B-LOC York/I-LOC won/O")


test_laws = law_cases("chain", examples=10)


def test_word_features_are_the_ones_that_the_model_uses():
    words = fitted(NAMES)
    own = fitted([splf.Sample(word_features(sample.x), sample.y) for sample in NAMES])
    assert set(words.vocabulary.numbers) == set(own.vocabulary.numbers)

    def named(task, x):
        tokens, names = task.batch([splf.Sample(x)]).tokens, list(task.vocabulary.numbers)
        return [{names[a] for a in tokens.attributes[i:j]} for i, j in itertools.pairwise(tokens.starts)]

    new = ["we", "saw", "Newark", "."]
    assert named(words, new) == named(own, word_features(new))
    assert {"-1:word=saw", "-2:word=we", "shape=Aa", "prefix3=new"} <= named(words, new)[2]


def test_rare_features_and_those_of_untagged_tokens_get_no_weights():
    samples = tagged("a/X b/? a/X c/Y")
    assert {"word=a", "word=b", "word=c"} & set(fitted(samples, min_count=1).vocabulary.numbers) == {"word=a", "word=c"}
    assert {"word=a", "word=b", "word=c"} & set(fitted(samples, min_count=2).vocabulary.numbers) == {"word=a"}


def test_real_values_count_and_survive_saving(tmp_path):
    samples = [splf.Sample([{"v": v}, {"v": -v}], ["up", "down"]) for v in (0.5, 2.0)]
    samples += [splf.Sample([{"v": -v}, {"v": v}], ["down", "up"]) for v in (0.5, 2.0)]
    splf.train("chain", samples).save(tmp_path / "m.splf")
    model = splf.load_model(tmp_path / "m.splf")
    assert model.predict([splf.Sample([{"v": -9.0, "new": 1}, {"v": 9.0}])])[0].y == ("down", "up")
    with pytest.raises(splf.InputError, match="features of their own, but some here are plain words"):
        model.predict([splf.Sample(["a", "b"])])


def test_no_weights_make_a_prediction_ill_formed():
    task, rng = fitted(NAMES), np.random.default_rng(0)
    found = [task.predict(rng.normal(size=task.n_features), ["Holt", "York", "won", "x"])[0] for _ in range(60)]
    inside = [(before, tag) for tags in found for before, tag in itertools.pairwise(["O", *tags]) if tag[0] == "I"]
    assert inside
    assert all(before[1:] == tag[1:] for before, tag in inside)


@pytest.mark.parametrize("start", ["tagger", "random"])
def test_a_known_tag_binds_its_hidden_neighbour(start):
    task, rng = fitted([*NAMES, *tagged("x/?")], start=start), np.random.default_rng(0)
    x, y = ["we", "York", "won"], ["?", "I-LOC", "O|B-PER"]
    for h in task.initial_latent(x, y, rng), task.latent_inference(rng.normal(size=task.n_features), x, y):
        assert h in {("B-LOC", "I-LOC", "O"), ("B-LOC", "I-LOC", "B-PER")}
    assert task.loss(x, y, None, ("O", "O", "B-LOC")) == 2


def test_iob1_is_learnt_and_scored_as_bio():
    samples = tagged("Anna/I-PER Holt/I-PER Bo/B-PER left/O", "in/O Rome/I-LOC")
    with pytest.warns(splf.DataWarning, match="in 2 sentences a span opens with I-"):
        model = splf.train("chain", samples)
    assert [guess.y for guess in model.predict(samples)] == [("B-PER", "I-PER", "B-PER", "O"), ("O", "B-LOC")]
    assert model.evaluate(samples) == {"error": 0, "f1": 100, "precision": 100, "recall": 100}


@pytest.mark.parametrize("solver", ["cccp", "em"])
@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (tagged("a/? b/?"), "no token has a known tag"),
        ([splf.Sample(["a", "b"], ["X"])], "has 2 tokens"),
        ([splf.Sample(["a", "b"], "XY")], "has 2 tokens"),
        ([splf.Sample(["a"], [3])], "the tag 3 is not a string"),
        ([splf.Sample(["a"], [f"t{n}"]) for n in range(1001)], "1,001 tags"),
        (tagged("a/B-X b/E-X c/S-X", "d/B-X e/O"), "no well-formed spans agree with the tags of the sentence 'd e'"),
    ],
)
def test_bad_labels_are_explained(samples, message, solver):
    with pytest.raises(splf.InputError, match=message):
        splf.train("chain", samples, solver)


@pytest.mark.parametrize(("start", "low", "high"), [("tagger", 0.9, 1), ("random", 0, 0.4)])
def test_the_quick_tagger_guesses_most_hidden_tags(start, low, high):
    rng = np.random.default_rng(0)
    samples = splf.make_task("chain").demo(rng)
    task = fitted(samples, start=start)
    guesses = [
        tag == "O"
        for sample in samples
        for word, cell, tag in zip(sample.x.words, sample.y, task.initial_latent(sample.x, sample.y, rng), strict=True)
        if cell == "?" and word.islower()
    ]
    assert low <= np.mean(guesses) <= high


def test_token_probabilities_are_sums_over_whole_taggings():
    task, x = fitted(NAMES), ["Anna", "saw", "York"]
    w = np.random.default_rng(0).normal(size=task.n_features) / 3
    expected = np.zeros((3, len(task.tags.names)))
    for tags in task.outputs(x):
        expected[range(3), task.encode(x, tags, tags)] += np.exp(task.joint_feature(x, tags, tags) @ w)[0]
    assert task.token_probabilities(w, [x])[0] == pytest.approx(expected / expected[0].sum())


@pytest.mark.filterwarnings("ignore:the objective is so far below")
@pytest.mark.parametrize("solver", ["cccp", "em"])
def test_empty_and_very_long_sentences_train_and_predict(solver):
    long = splf.Sample(["we", "saw", "Rome"] * 700, ["O", "?", "B-LOC"] * 700)
    model = splf.train("chain", [*NAMES, long, splf.Sample([], [])], solver)
    guesses = model.predict([long, splf.Sample([])])
    assert (guesses[0].y[2::3], guesses[1].y) == (("B-LOC",) * 700, ())


def test_an_empty_sentence_may_stand_among_those_with_features():
    samples = [splf.Sample([], []), splf.Sample([{"a": 1}, {"b": 1}], ["X", "Y"])]
    assert [guess.y for guess in splf.train("chain", samples, C=1).predict(samples)] == [(), ("X", "Y")]


def test_tags_that_can_close_no_span_are_plain():
    samples = tagged("a/B b/I c/S", "c/S a/B b/I")
    assert [guess.y for guess in splf.train("chain", samples, C=1).predict(samples)] == [s.y for s in samples]


def test_partial_spans_with_no_outside_tag_are_pointed_out():
    with pytest.warns(splf.DataWarning, match="no token is tagged O"):
        fitted(tagged("Anna/B-PER Holt/I-PER left/?"))
