import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from spl_framework import Anchors, Blocks, Rows, Violations
from spl_framework.qp import inner_products
from spl_framework.qp.ascent import ascend
from spl_framework.qp.sparse_sets import RenumberedSets
from spl_framework.qp.working_sets import WorkingSets


def vectors(rng, count, sparse):
    values = rng.integers(-1, 2, (count, 3)).astype(np.float32)
    return Rows.of(csr_array(values) if sparse else values, 3)


@given(st.integers(0, 10_000), st.integers(1, 6), st.sampled_from([WorkingSets, RenumberedSets]), st.booleans())
def test_vectors_and_kept_products_stay_true_through_any_updates(seed, n, kind, sparse):
    rng, sets, held = np.random.default_rng(seed), kind(n, 3), []
    anchors = np.zeros((n, 3), np.float32)
    sets.set_costs(np.ones(n))
    for turn in range(6):
        anchors = np.where(rng.random((n, 1)) < 0.4, vectors(rng, n, False).to_sparse().toarray(), anchors)
        rows, keep = np.sort(rng.integers(n, size=rng.integers(8))), rng.random(len(sets.entries)) < 0.6
        # A candidate's loss is its name.
        new = Violations(rows, vectors(rng, len(rows), sparse and turn > 1), 1 + turn + np.arange(len(rows)) / 10)
        held = [each for each in held if each[0] in sets.entries["loss"][keep]]
        held += zip(new.losses, rows, new.features.to_sparse().toarray().tolist(), strict=True)
        sets.move(Anchors(Rows.of(anchors.astype(np.float32), 3), np.zeros(n)))
        sets.update(keep, new)
        sets.margins[:] = 0
        ascend(sets, np.zeros(sets.width), 0.0, 2, rng)

        stored = sets.pool.rows.to_sparse().toarray()[sets.entries["slot"], : sets.width]
        whole = np.reshape([sets.lengthened(vector) for vector in stored], (-1, 3))
        owners, candidate = sets.samples[sets.entries["group"]], sets.is_candidate
        assert (
            sorted(zip(sets.entries["loss"][candidate], owners[candidate], whole[candidate].tolist(), strict=True))
            == held
        )
        assert np.array_equal(whole[~candidate], anchors[owners[~candidate]])
        fresh = np.concatenate([(group @ group.T).ravel() for group in np.split(whole, sets.starts[1:-1])])
        known = ~np.isnan(kept := sets.gram[: len(fresh)])
        assert np.array_equal(kept[known], fresh[known])


def test_sweeps_on_inner_products_reach_the_w_of_sweeps_on_w(monkeypatch):
    def weights(shortest):
        monkeypatch.setattr(inner_products, "_SHORTEST", shortest)
        rng, sets, w = np.random.default_rng(0), WorkingSets(12, 3 * 80), np.zeros(3 * 80)

        def blocks(count):
            values = rng.normal(size=(count, 80)) * (rng.random((count, 1)) < 0.9)
            return Rows.of(Blocks(values, 80 * rng.integers(3, size=count)), len(w))

        sets.set_costs(np.full(12, 0.02))
        for _ in range(8):
            sets.move(Anchors(blocks(12), np.zeros(12)))
            sets.update(rng.random(len(sets.entries)) < 0.5, Violations(np.arange(12), blocks(12), np.ones(12)))
            sets.entries["weight"] = 0
            w = sets.weights()
            for _ in range(8):
                sets.margins[:], sets.entries["last_weight"] = 0, sets.entries["weight"]
                ascend(sets, w, 0.0, 20, np.random.default_rng(1))
            assert w == pytest.approx(sets.weights(), abs=1e-12)
        return w, len(sets.products.table)

    (direct, unused), (by_products, used) = weights(10**6), weights(10)
    assert used and not unused and direct.any()
    assert by_products == pytest.approx(direct, abs=1e-6)
