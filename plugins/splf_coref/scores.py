"""MUC, B³ and CEAF-e as the CoNLL-2012 scorer defines them, mention F1, and the paper's two losses."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from math import comb

import numpy as np

from spl_framework import FloatArray, IntArray

Clustering = Mapping[Hashable, Hashable]
"""Each mention's entity."""


def score(documents: Iterable[tuple[Clustering, Clustering]]) -> dict[str, float]:
    """Figures in percent from each document's (key, response). Counts are added up before they are divided."""
    totals = np.zeros((5, 4))
    for key, response in documents:
        totals += counts(key, response)
    muc, b3, ceafe = (100 * _f1(*row) for row in totals[:3].tolist())
    disagreeing, pairs = totals[3, :2].tolist()
    return {
        "conll": (muc + b3 + ceafe) / 3,
        "muc": muc,
        "b3": b3,
        "ceafe": ceafe,
        "mentions": 100 * _f1(*totals[4].tolist()),
        "mitre_loss": 100 - muc,
        "pairwise_loss": 100 * disagreeing / max(pairs, 1),
    }


def counts(key: Clustering, response: Clustering) -> FloatArray:
    """Recall's numerator and denominator and precision's for each measure; disagreeing and all pairs; mentions."""
    keys, responses = Counter(key.values()), Counter(response.values())
    shared = Counter((entity, response[mention]) for mention, entity in key.items() if mention in response)
    links = shared.total() - len(shared)
    recall = sum(size**2 / keys[entity] for (entity, _), size in shared.items())
    precision = sum(size**2 / responses[entity] for (_, entity), size in shared.items())
    aligned = _best_alignment({pair: 2 * size / (keys[pair[0]] + responses[pair[1]]) for pair, size in shared.items()})
    in_key, in_response, in_both = (sum(comb(size, 2) for size in each.values()) for each in (keys, responses, shared))
    return np.array(
        [
            [links, len(key) - len(keys), links, len(response) - len(responses)],
            [recall, len(key), precision, len(response)],
            [aligned, len(keys), aligned, len(responses)],
            [in_key + in_response - 2 * in_both, comb(len({*key, *response}), 2), 0, 0],
            [shared.total(), len(key), shared.total(), len(response)],
        ]
    )


def _best_alignment(similarities: Mapping[tuple[Hashable, Hashable], float]) -> float:
    """The heaviest one-to-one matching. It stays sparse, since a long document has thousands of entities."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not similarities:
        return 0.0
    rows, columns = (_numbered(side) for side in zip(*similarities, strict=True))
    # Every entity may also go unmatched, to a column of its own. Adding 1 keeps those edges from being zeros.
    real = csr_array((1 + np.array(list(similarities.values())), (rows, columns)))
    weights = hstack([real, eye_array(real.shape[0])], format="csr")
    return float(weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum() - real.shape[0])


def _numbered(names: Iterable[Hashable]) -> IntArray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int32)


def _f1(recalled: float, relevant: float, correct: float, claimed: float) -> float:
    if not recalled or not correct:
        return 0.0
    return 2 / (relevant / recalled + claimed / correct)
