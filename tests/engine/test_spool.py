import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spl_framework as splf
from spl_framework.core import spool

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


def test_like_follows_its_model():
    assert splf.Spool.like([], "ab") == ["a", "b"]
    assert isinstance(alike := splf.Spool.like(splf.Spool(), "ab"), splf.Spool) and list(alike) == ["a", "b"]


def test_a_full_disk_is_named(monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(spool.pickle, "dump", refuse)
    with pytest.raises(splf.InputError, match=r"No space left on device.*TMPDIR"):
        splf.Spool(range(3))
