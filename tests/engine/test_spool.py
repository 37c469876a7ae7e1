import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import FastBags, bags

import spl_framework as splf
from spl_framework.core import spool
from spl_framework.execution.dataset import Dataset
from spl_framework.model.suspects import find_suspects
from spl_framework.training.plan import fit_task

BOUNDS = st.none() | st.integers(-14, 14)


@pytest.fixture(autouse=True, scope="module")
def small_pages():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "_PAGE", 3)
        yield


@given(st.lists(st.lists(st.integers(), max_size=7), max_size=4), BOUNDS, BOUNDS, st.sampled_from([None, 2, -1]))
def test_it_reads_as_a_list_does_while_it_grows(additions, start, stop, step):
    on_disk, listed = splf.Spool(), []
    for more in additions:
        for each in on_disk, listed:
            each.extend(more)
            each.append(None)
        assert list(on_disk) == listed and on_disk[start:stop:step] == listed[start:stop:step]
        assert [on_disk[row] for row in range(-len(on_disk), len(on_disk))] == 2 * listed
    with pytest.raises(IndexError):
        on_disk[len(listed)]
    assert pickle.loads(pickle.dumps(on_disk)) == listed


def test_two_readers_keep_their_own_places():
    numbers = splf.Spool(range(10))
    assert list(zip(numbers, reversed(numbers), strict=True)) == [(k, 9 - k) for k in range(10)]


@pytest.mark.parametrize("count", [2, 5, 10])
def test_a_change_does_not_last_however_few_the_items_are(count):
    lists = splf.Spool([] for _ in range(count))
    for each in [*lists, lists[0], lists[-1]]:
        each.append(1)
    assert not any(lists)


def test_rows_in_any_order_are_read_page_by_page(monkeypatch):
    monkeypatch.setattr(spool, "_PAGE", 100)
    samples, reads, read = bags(n=300), [], splf.Spool._read
    monkeypatch.setattr(splf.Spool, "_read", lambda self, number: reads.append(number) or read(self, number))
    with Dataset(fit_task(FastBags(), samples), on_disk := splf.Spool(samples)) as dataset:
        doubts, reads[:] = np.random.default_rng(0).random(300), []
        suspects = find_suspects(dataset, np.ones(dataset.length), doubts > 0.5, doubts)
    assert [each.row for each in suspects] == (rows := np.argsort(-doubts)[: (doubts > 0.5).sum()].tolist())
    assert [each.y for each in spool.picked(on_disk, rows)] == [samples[row].y for row in rows]
    assert len(reads) < 20


def test_like_follows_its_model():
    assert splf.Spool.like([], "ab") == ["a", "b"]
    assert isinstance(alike := splf.Spool.like(splf.Spool(), "ab"), splf.Spool) and list(alike) == ["a", "b"]


def test_a_full_disk_is_named(monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spool.pickle, "dump", refuse)
    with pytest.raises(splf.InputError, match=r"No space left on device.*TMPDIR"):
        splf.Spool(range(3))
