"""A Hypothesis strategy for sentences that are small enough for brute force."""

from hypothesis import strategies

from spl_framework import Sample

_WORDS = ("Anna", "Holt", "saw", "the", "garden", "1900", ".")
_CELLS = ("O", "B-PER", "I-PER", "?", "O|B-PER")


@strategies.composite
def small_samples(draw: strategies.DrawFn) -> Sample:
    token = strategies.tuples(strategies.sampled_from(_WORDS), strategies.sampled_from(_CELLS))
    words, cells = zip(*draw(strategies.lists(token, min_size=1, max_size=4)), strict=True)
    return Sample(words, cells)
