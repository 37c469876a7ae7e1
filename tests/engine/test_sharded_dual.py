import numpy as np
import pytest
from toys import Bags, FastBags, bags

import spl_framework as splf
from spl_framework.execution.dataset import Dataset
from spl_framework.testing import check


@pytest.mark.parametrize("task", [FastBags, Bags])
def test_shards_reach_the_optimum_of_data_that_is_sorted_by_class(task):
    samples = sorted(bags(n=45, noise=3, size=1), key=lambda sample: sample.y)
    whole, sharded = (splf.train(task, samples, "cccp", qp=f"dual:shards={k}", C=1) for k in (1, 3))
    assert sharded.converged and sharded.objective == pytest.approx(whole.objective, abs=0.001)
    assert whole.objective < 0.98


@pytest.mark.parametrize("solver", ["spl", "spl-robust"])
def test_jobs_do_not_change_a_sharded_result(solver):
    how = {"qp": "dual:shards=2", "restarts": 2, "C": 1, "epsilon": 0.01}
    one, two = (splf.train(FastBags, bags(n=18), solver, jobs=jobs, **how) for jobs in (1, 2))
    assert one.w.any() and np.array_equal(one.w, two.w)


def test_no_shard_repeats_a_pass_for_the_coordinator(monkeypatch):
    asked, scan = [], Dataset.scan

    def noted(dataset, w, rows, *more, **named):
        asked.extend((id(dataset.samples[row]), w.tobytes()) for row in rows)
        return scan(dataset, w, rows, *more, **named)

    monkeypatch.setattr(Dataset, "scan", noted)
    model = splf.train(FastBags, bags(n=18), "cccp", qp="dual:shards=2", C=1)
    at_the_result = [sample for sample, w in asked if w == model.w.tobytes()]
    assert len(at_the_result) == len(set(at_the_result)) == 18


def test_more_shards_than_samples_are_one_for_each():
    many, each = (splf.train(FastBags, bags(n=3), "cccp", qp=f"dual:shards={k}", C=1) for k in (50, 3))
    assert many.converged and np.array_equal(many.w, each.w)


def test_many_small_shards_get_a_warning():
    with pytest.warns(splf.DataWarning, match="9 shards of only 2 samples"):
        splf.train(FastBags, bags(n=18), "cccp", qp="dual:shards=9", C=1, epsilon=0.1)


@pytest.mark.slow
def test_the_sharded_dual_keeps_the_laws():
    assert all(report.passed for report in check("dual", options={"shards": 2}, examples=4))
