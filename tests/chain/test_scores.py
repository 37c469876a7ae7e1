import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from spl_framework import InputError, Prediction, Results, Sample, TaggedToken
from splf_chain.scores import metrics, spans
from splf_chain.sentences import may_follow, tag_scheme
from splf_chain.views import views


def scored(truth, guesses):
    samples = [Sample(["w"] * len(y), tuple(y)) for y in truth]
    return metrics(Results(np.zeros(1), samples, [Prediction(tuple(y), tuple(y), 0.0) for y in guesses]))


def random_tags(prefixes):
    """Mostly ill formed, which is where scorers differ."""
    rng = np.random.RandomState(0)
    tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in ("PER", "WORK-OF-ART"))]
    truth = [[tags[n] for n in rng.randint(len(tags), size=rng.randint(1, 9))] for _ in range(200)]
    return truth, [[tags[rng.randint(len(tags))] if rng.rand() < 0.3 else tag for tag in y] for y in truth]


# The figures are those of seqeval 1.2.2, in its default mode.
@pytest.mark.parametrize(
    ("prefixes", "f1", "precision", "recall"),
    [("BI", 69.61507, 68.548387, 70.715474), ("BIES", 74.825175, 74.72067, 74.929972)],
)
def test_span_scores_equal_seqevals(prefixes, f1, precision, recall):
    figures = scored(*random_tags(prefixes))
    assert [figures[name] for name in ("f1", "precision", "recall")] == pytest.approx([f1, precision, recall], abs=1e-6)


def test_error_counts_known_tags_and_any_alternative():
    assert scored([["A", "?", "B|C", "B|C", None, "A"]], [["A", "B", "C", "A", "A", "A"]]) == {"error": 25.0}
    with pytest.raises(InputError, match="nothing to score"):
        scored([["?"]], [["A"]])


def test_f1_leaves_out_partly_tagged_sentences():
    figures = scored([["B-X", "?"], ["B-X", "I-X"]], [["O", "O"], ["B-X", "I-X"]])
    assert figures["f1"] == 100 and figures["error"] == pytest.approx(100 / 3)
    assert "f1" not in scored([["B-X", "?"]], [["O", "O"]])


@pytest.mark.parametrize(("prefixes", "scheme"), [("BI", "BIO"), ("BIES", "BIOES"), ("BILU", "BILOU")])
def test_well_formed_sequences_and_sets_of_spans_match_one_to_one(prefixes, scheme):
    tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")]
    assert tag_scheme(tags) == scheme and tag_scheme([*tags, "NOUN"]) is None
    allowed = [
        y
        for y in itertools.product(tags, repeat=3)
        if all(may_follow(scheme, *pair) for pair in itertools.pairwise([None, *y, None]))
    ]
    # The ways to cover n tokens with O and spans of two kinds go 1, 3, 11, 41.
    assert len(allowed) == len({frozenset(spans(y)) for y in allowed}) == 41


def test_views_show_confusions_and_imputed_tags():
    samples = [Sample(["a", "b"], ("X", "X")), Sample(["c", "d", "e"], ("?", "X", "X|Y"), name="hard")]
    run = SimpleNamespace(
        samples=samples, losses=np.array([0.5, 2.0]), latents=lambda rows: [("XX", "YXY")[row] for row in rows]
    )
    table, text = views(run, lambda samples: [("Y",) * len(sample.y) for sample in samples])
    assert table.rows == [("X", "Y", 3, 3, "a, b, d")] and "3 of the 4 known tags" in table.caption
    assert text.sentences[0] == (
        "hard · loss 2.00",
        [TaggedToken("c", "Y", True), TaggedToken("d", "X", False, "Y"), TaggedToken("e", "Y", True)],
    )
