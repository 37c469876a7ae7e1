import itertools
from pathlib import Path

import pytest

from spl_framework import InputError
from splf_coref.formats import conll


def test_a_conll_document_with_too_many_mentions_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr(conll, "MAX_MENTIONS", 10)
    rows = itertools.repeat("it\t(1)", 1000)
    with pytest.raises(InputError, match="limit of 10 mentions"):
        list(conll.read(itertools.chain(["#begin document"], rows), Path("a")))
    assert len(list(rows)) > 900
