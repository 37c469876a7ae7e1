import csv
import itertools
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spl_framework.files import read_lines
from splf_coref.formats.corpus import read_records
from splf_coref.scores import counts, score


def test_a_case_worked_by_hand():
    # The key is {abc} {de}; the response is {ab} {cde}.
    figures = score([(dict(zip("abcde", "11122", strict=True)), dict(zip("abcde", "11222", strict=True)))])
    muc, b3, ceafe = 100 * 2 / 3, 100 * (5 / 3 + 2) / 5, 80
    expected = {"muc": muc, "b3": b3, "ceafe": ceafe, "conll": (muc + b3 + ceafe) / 3}
    assert figures == pytest.approx(expected | {"mentions": 100, "mitre_loss": 100 - muc, "pairwise_loss": 40})


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_the_alignment_is_the_best_of_all(labels):
    keys, responses = (Counter(side) for side in zip(*labels, strict=True))
    best = max(
        sum(2 * labels.count((key, other)) / max(keys[key] + responses[other], 1) for key, other in enumerate(order))
        for order in itertools.permutations(range(4))
    )
    assert counts(*(dict(enumerate(side)) for side in zip(*labels, strict=True)))[2, 0] == pytest.approx(best)


@pytest.mark.filterwarnings("ignore::spl_framework.DataWarning")
def test_every_case_of_the_reference_scorer(data):
    folder = data / "coref/scorer_cases"

    def clustering(name):
        (record,) = read_records(read_lines(folder / name), folder / name)
        return dict(zip(record.document.mentions, record.entities.tolist(), strict=True))

    names = {"muc": "muc", "bcub": "b3", "ceafe": "ceafe"}
    table = csv.DictReader(read_lines(folder / "computed_by_reference_scorer.tsv"), delimiter="\t")
    rows = [row for row in table if row["metric"] in names]
    assert len(rows) == 3 * 36
    for row in rows:
        figures = score([(clustering(row["key"]), clustering(row["response"]))])
        assert figures[names[row["metric"]]] / 100 == pytest.approx(float(row["f1"]), abs=1e-4), row
