import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import spl_framework as splf
from splf_coref import find_chains
from splf_coref.choices import Menus
from splf_coref.detection import detector, resolver
from splf_coref.detection.words import Words, dictionary_of
from splf_coref.documents import Token
from splf_coref.features.links import Rows
from splf_coref.formats.corpus import read_records
from splf_coref.formats.text import raw_record

MODELS = Path(__file__).parents[1] / "models"


def stories(task, seed, count):
    groups = itertools.groupby(task.demo(np.random.default_rng(seed)), lambda sample: sample.group)
    return [sample for _, group in itertools.islice(groups, count) for sample in group]


def trained(count=9, **options):
    task = splf.make_task("coref", **options)
    return splf.train(task, stories(task, 0, count), solver="cccp", epsilon=0.01)


def record(sentence, *clusters):
    return next(read_records([json.dumps({"sentences": [sentence.split()], "clusters": clusters})], Path("test")))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("detection") / "model.splf"
    trained().save(path)
    return path


@pytest.fixture(scope="module")
def unseen(saved):
    path, model = saved.with_name("test.conll"), splf.load_model(saved)
    path.write_text(model.render(stories(model.task, 1, 4), "conll"))
    return path


def test_mentions_are_found_and_linked_in_unseen_stories(saved, unseen):
    model = splf.load_model(saved, mentions="predicted")
    samples = splf.read_samples(model.task, unseen, "evaluate")
    scores = model.evaluate(samples)
    assert len(samples) == 4
    assert scores["mentions"] > 95
    assert scores["conll"] > 70


def test_only_words_reach_the_resolver(saved, unseen):
    model = splf.load_model(saved, mentions="predicted")
    document = splf.read_samples(model.task, unseen, "predict")[0].x.document
    tagged = [Token(each.word, each.sentence, "VERB", "be", parent=0, speaker="A") for each in document.tokens]
    plain, misled = map(model.task.resolver().resolve, (document, replace(document, tokens=tagged, mentions=[])))
    assert plain.document.mentions == misled.document.mentions != []
    assert plain.entities.tolist() == misled.entities.tolist()


def test_a_string_that_is_not_unicode_is_refused(saved):
    with pytest.raises(splf.InputError, match="surrogate at offset 2"):
        find_chains(splf.load_model(saved), b"Zo\xeb came.".decode(errors="surrogateescape"))


@pytest.mark.parametrize("text", ["", ". . .", "She"])
def test_a_text_with_one_mention_or_none_is_resolved(saved, tmp_path, text):
    model = splf.load_model(saved)
    document, entities = model.predict(model.task.raw_samples([raw_record(text, "text", model.task.habits)]))[0].y
    assert len(document.mentions) == len(entities) == (text == "She")


def test_nested_mentions_are_learnt_even_from_one_document():
    sentences = [f"{owner} {kin} waited .".split() for owner in ("her", "his", "my") for kin in ("son", "aunt")] * 6
    clusters = [[[4 * row, 4 * row + length]] for row in range(len(sentences)) for length in (0, 1)]
    document = next(read_records([json.dumps({"sentences": sentences, "clusters": clusters})], Path("test"))).document
    found = detector.train_detector([document])[0].find(record("his aunt waited .", [[0, 0]]).document)
    assert found.spans.tolist() == [[1, 0, 1], [0, 0, 0]]


def test_each_marked_mention_has_a_head_of_its_own():
    document = record("the cook and her son left", [[0, 4]], [[0, 1], [3, 3]], [[3, 4]]).document
    assert sorted(detector._heads(document).tolist()) == [[1, 0, 1], [2, 0, 4], [3, 3, 3], [4, 3, 4]]


def test_the_surer_of_two_crossing_or_equal_spans_stays():
    heads, scores, sure = np.array([1, 2, 3, 4]), np.array([0.2, 0.9, 0.5, 0.1]), np.ones(4)
    edges = [np.stack([[0, 2, 2, 4], sure]), np.stack([[2, 4, 4, 4], sure])]
    assert detector._candidates(np.arange(6), heads, scores, edges).spans.tolist() == [[2, 2, 4], [4, 4, 4]]


def test_a_training_document_is_not_told_its_own_mentions():
    documents = [record(text, [[0, 1]]).document for text in ("the cook left", "the zork left")]
    first, second = (Words(each, detector._heads(each)) for each in documents)
    as_new = Words(documents[1]).labels(dictionary_of([first]))
    as_training = second.labels(dictionary_of([first, second]))
    assert all(np.array_equal(as_new[name], as_training[name]) for name in as_new)


def test_an_option_has_the_steps_of_those_before_it():
    one_each = Rows(np.arange(6), np.arange(5, dtype=np.uint32), np.empty(0, np.float32))
    menus = Menus(np.array([0, 2, 5]), one_each, 10, np.empty(0), replace(one_each, columns=one_each.columns + 5))
    features = menus.features(np.array([0, 0, 1, 1, 1]), np.array([0, 1, 0, 1, 2])).toarray()
    assert np.flatnonzero(features[3]).tolist() == [3, 7, 8]
    w = np.random.default_rng(0).normal(size=10)
    assert menus.scored(w, np.arange(2))[2] == pytest.approx(features @ w)


def test_a_run_on_marked_mentions_trains_no_detector_until_it_is_saved(monkeypatch, tmp_path):
    calls = []

    def interrupted(*arguments):
        calls.append(arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(resolver, "train_detector", interrupted)
    model, test = trained(2), stories(splf.make_task("coref"), 1, 1)
    scores = model.evaluate(test)
    assert not calls
    with pytest.warns(splf.DataWarning, match="interrupted"):
        model.save(tmp_path / "model.splf")
    assert splf.load_model(tmp_path / "model.splf").evaluate(test) == scores


@pytest.mark.parametrize("which", ["released", "skipped", "forest"])
def test_a_model_with_no_detector_says_to_train_again(which, tmp_path):
    (tmp_path / "text.txt").write_text("Anna met her brother.")
    path = MODELS / "v1" / ("coref-paper.splf" if which == "forest" else "coref.splf")
    model = trained(2, detector=False) if which == "skipped" else splf.load_model(path)
    with pytest.raises(splf.InputError, match="train it again"):
        splf.read_samples(model.task, tmp_path / "text.txt", "predict")


def test_a_released_detector_finds_the_chains_that_it_did():
    expected = json.loads((MODELS / "v1" / "coref-text.json").read_text())
    chains = find_chains(splf.load_model(MODELS / "v1" / "coref-text.splf"), expected["text"])
    assert [[chain.name, [[start, end] for start, end, _ in chain.mentions]] for chain in chains] == expected["chains"]


def test_a_damaged_detector_is_refused(saved):
    state = splf.load_model(saved).task.state()
    state["resolver"]["linker"] = state["resolver"]["linker"][:-1]
    with pytest.raises(splf.InputError, match="damaged"):
        splf.make_task("coref").restore(state, 2)
