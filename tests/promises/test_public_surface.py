"""Whatever a release made public stays, and takes the same calls. surface.py says how to add to it."""

import pytest
from promises import surface


@pytest.mark.parametrize("part", surface.PARTS)
def test_nothing_public_is_removed_or_changed(part, request):
    if part.endswith("on_real_data"):
        request.getfixturevalue("data")
    promised = surface.promised(part)
    faults = surface.broken(promised, surface.current(part))
    assert promised and not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("now", "kept"),
    [
        ("(a, b=1, *, c=2, **rest)", True),
        ("(a=0, b=1, c=2, d=3, *more, e=4, **others)", True),
        ("(x, b=1, *, c=2, **rest)", False),
        ("(a, *, b=1, c=2, **rest)", False),
        ("(a, d=3, b=1, *, c=2, **rest)", False),
        ("(a, b, *, c=2, **rest)", False),
        ("(a, b=1, *, c=3, **rest)", False),
        ("(a, b=1, *, c=2, d, **rest)", False),
        ("(a, b=1, **rest)", False),
        ("(a, b=1, *, c=2)", False),
        ("", False),
    ],
)
def test_a_signature_may_only_grow(now, kept):
    assert (not surface.broken({"f": "(a, b=1, *, c=2, **rest)"}, {"f": now, "added": ""})) == kept
