import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spl_framework import Rows, Violations
from spl_framework.qp.working_sets import WorkingSets


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_the_kept_products_equal_fresh_ones_after_any_updates(seed, n):
    rng, sets = np.random.default_rng(seed), WorkingSets(n, 3)
    anchors = np.zeros((n, 3))
    for _ in range(4):
        anchors = np.where(rng.random((n, 1)) < 0.4, rng.integers(-1, 2, (n, 3)), anchors)
        rows, keep = np.sort(rng.integers(n, size=rng.integers(8))), rng.random(len(sets.owners)) < 0.7
        owners = sorted([*sets.owners[keep], *rows])
        new = Violations(rows, Rows.of(rng.integers(-1, 2, (len(rows), 3)), 3), np.ones(len(rows)))
        sets.move(Rows.of(anchors, 3))
        sets.update(keep, new)

        assert sorted(sets.owners) == owners
        assert sorted(sets.samples) == sorted(set(owners))
        psi = anchors[sets.owners] - sets.candidates.to_sparse().toarray()
        groups = (psi[sets.owners == sample] for sample in sets.samples)
        assert sets.gram.tolist() == [product for group in groups for product in (group @ group.T).ravel()]
