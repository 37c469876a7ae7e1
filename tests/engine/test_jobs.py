import os
from contextlib import closing

import numpy as np
import pytest
from toys import Bags, FastBags, bags

import spl_framework as splf
from spl_framework.execution.dataset import Dataset
from spl_framework.execution.workers import ProcessWorker


@pytest.mark.parametrize("solver", ["spl", "em"])
def test_threads_do_not_change_the_result(solver):
    one, three = (splf.train(FastBags, bags(), solver, jobs=jobs) for jobs in (1, 3))
    assert np.array_equal(one.w, three.w)


def test_processes_do_not_change_the_result_and_name_a_failing_sample():
    class Fussy(Bags):
        def predict(self, w, x):
            return 1 / int(x[0, 0] != 7) and super().predict(w, x)

    samples = bags(n=12)
    samples[1].x[0, 0] = 7
    with Dataset(Fussy(), samples, jobs=2) as dataset:
        dataset.dispatcher.pool.workers()[1].latest.result()
        model = splf.train(dataset.task, dataset, "spl")
        with pytest.raises(splf.PluginError, match=r"Fussy failed in predict on sample 2 \(bag1\): ZeroDivision"):
            dataset.predict(model.w, False)
    assert np.array_equal(model.w, splf.train(Fussy, samples, "spl").w)


def test_a_process_that_dies_is_one_message():
    caller = os.getpid()

    class Fatal(Bags):
        def predict(self, w, x):
            return super().predict(w, x) if os.getpid() == caller else os._exit(1)

    with Dataset(Fatal(), bags(n=4), jobs=2) as dataset:
        dataset.dispatcher.pool.workers()[1].latest.result()
        with pytest.raises(splf.PluginError, match="a worker process died"):
            dataset.predict(np.zeros(dataset.length), False)


def test_a_task_that_a_worker_cannot_unpickle_is_named():
    class Homebound(Bags):
        def __reduce__(self):
            return int, ("elsewhere",)

    with Dataset(Homebound(), bags(n=4), jobs=2) as dataset:
        dataset.dispatcher.pool.workers()[1].latest.exception()
        with pytest.raises(splf.PluginError, match="Homebound cannot be loaded on a worker process"):
            dataset.predict(np.zeros(dataset.length), False)


@pytest.mark.parametrize("given", [{"jobs": None}, {"seed": None}, {"seed": 1.5}, {"restarts": 2.5}, {"C": "10"}])
def test_a_setting_of_the_wrong_type_is_bad_input(given):
    with pytest.raises(splf.InputError, match=f"{next(iter(given))} cannot be"):
        splf.train(FastBags, bags(n=3), **given)


def test_a_worker_that_grows_keeps_its_state():
    def grow(state, megabytes):
        from loky import process_executor

        process_executor._MEMORY_LEAK_CHECK_DELAY = 0
        state[len(state)] = np.ones(megabytes * 2**20, np.uint8)
        return len(state)

    with closing(ProcessWorker()) as worker:
        assert [worker.submit("a test", grow, megabytes)() for megabytes in (0, 350, 0)] == [1, 2, 3]
