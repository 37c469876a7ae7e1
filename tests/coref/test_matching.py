import dataclasses
from pathlib import Path

import numpy as np
import pytest

from splf_coref.documents import Mention, first_mentions
from splf_coref.formats.corpus import read_records
from splf_coref.formats.text import as_raw, with_source
from splf_coref.matching import score_documents
from splf_coref.tokens import Habits

# Each word with the number of its head.
WORDS = "The/3 old/3 man/7 and/6 his/6 dog/3 left/0 because/10 they/10 feared/7 him/10 and/13 it/11"
KEY = [[(0, 2), (4, 4), (10, 10)], [(0, 5), (8, 8)], [(4, 5), (12, 12)]]
# The figures are those of the reference CoNLL scorer 8.01 and of the CorefUD scorer, on what our writers give.
CASES = {
    "the key itself": (KEY, 100, 100),
    "shorter spans": ([[(2, 2), (4, 4), (10, 10)], [(0, 5), (8, 8)], [(5, 5), (12, 12)]], 71.42, 100),
    "a span without its head": ([[(0, 1), (4, 4), (10, 10)], [(0, 5), (8, 8)], [(4, 5), (12, 12)]], 85.71, 80.03),
    "two spans with one head": ([[(1, 2), (4, 4), (10, 10)], [(1, 5), (8, 8)], [(4, 5), (12, 12)]], 71.42, 100),
    "their entities swapped": ([[(1, 5), (4, 4), (10, 10)], [(1, 2), (8, 8)], [(4, 5), (12, 12)]], 71.42, 62.96),
    "false singletons": ([*KEY, [(6, 6)], [(9, 9)]], 87.5, 100),
    "an entity left as singletons": ([*KEY[:2], [(4, 5)], [(12, 12)]], 100, 83.02),
    "a singleton does not take a head": (
        [[(2, 2), (4, 4), (10, 10)], [(0, 2)], [(0, 5), (8, 8), (12, 12)]],
        85.71,
        75.06,
    ),
}


def parsed(words=WORDS, text=None):
    rows = [f"# text = {text}"] if text else []
    for number, entry in enumerate(words.split(), 1):
        word, head = entry.split("/")
        rows.append(f"{number}\t{word}\t_\t_\t_\t_\t{head}\tdep\t_\t_")
    return next(read_records(["# sent_id = 1", *rows], Path("case"))).document


def clustered(document, clusters):
    labels = {span: number for number, cluster in enumerate(clusters) for span in cluster}
    spans = sorted(labels, key=lambda span: (span[0], -span[1]))
    mentions = [Mention((span,)) for span in spans]
    return dataclasses.replace(document, mentions=mentions), first_mentions(labels[span] for span in spans)


@pytest.mark.parametrize("case", CASES)
def test_the_official_scorers_figures(case):
    response, mentions, corefud = CASES[case]
    figures = score_documents([(clustered(parsed(), KEY), clustered(parsed(), response))])
    assert (figures["mentions"], figures["corefud"]) == pytest.approx((mentions, corefud), abs=0.011)


def test_a_stated_head_overrides_the_parse():
    key, entities = clustered(parsed(), [[(0, 2), (10, 10)]])
    response = clustered(parsed(), [[(1, 1), (10, 10)]])
    stated = dataclasses.replace(key, stated_heads={key.mentions[0]: 2})
    assert score_documents([((stated, entities), response)])["corefud"] == 100
    assert score_documents([((key, entities), response)])["corefud"] == pytest.approx(25)


def test_other_tokens_are_matched_by_their_characters():
    key = with_source(parsed("The/4 ex/4 -/4 mayor/5 said/0 he/7 won/5", "The ex-mayor said he won"))
    raw = as_raw(key, Habits()).document
    assert [token.word for token in raw.tokens] == ["The", "ex-mayor", "said", "he", "won"]
    figures = score_documents([(clustered(key, [[(0, 3), (5, 5)]]), clustered(raw, [[(0, 1), (3, 3)]]))])
    assert figures["mentions"] == figures["conll"] == figures["corefud"] == 100
    # No token of the response is "mayor" alone, so only its head can be found.
    figures = score_documents([(clustered(key, [[(3, 3), (5, 5)]]), clustered(raw, [[(1, 1), (3, 3)]]))])
    assert (figures["mentions"], figures["corefud"]) == (50, 100)


def test_a_response_may_be_empty():
    nothing = dataclasses.replace(parsed(), found=True), np.empty(0, np.int32)
    figures = score_documents([(clustered(parsed(), KEY), nothing)])
    assert figures["mentions"] == figures["conll"] == figures["corefud"] == 0
