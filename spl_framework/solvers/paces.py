"""Pace functions: each turns a sample's loss l and its threshold λ into a weight v."""

import numpy as np

from spl_framework import FloatArray, Pacing


def hard(pacing: Pacing) -> FloatArray:
    """v = 1 up to λ, and 0 above (Kumar, Packer and Koller 2010)."""
    return (pacing.losses <= pacing.thresholds).astype(np.float64)


def linear(pacing: Pacing) -> FloatArray:
    """v = 1 − l/λ (Jiang et al. 2014)."""
    return np.clip(1 - pacing.losses / pacing.thresholds, 0, 1)


def logarithmic(pacing: Pacing) -> FloatArray:
    """v = log(l + ζ) / log ζ with ζ = 1 − λ, on losses scaled so that λ = ½ (Jiang et al. 2014)."""
    return np.clip(np.log(0.5 * pacing.losses / pacing.thresholds + 0.5) / np.log(0.5), 0, 1)


def mixture(pacing: Pacing) -> FloatArray:
    """v = 1 up to λ/2, then λ/l − 1 (Jiang et al. 2014)."""
    return np.clip(pacing.thresholds / np.maximum(pacing.losses, pacing.thresholds / 2) - 1, 0, 1)


def diversity(pacing: Pacing) -> FloatArray:
    """v = 1 for the k-th easiest of a class if l < λ + λ/(√k + √(k−1)) (Jiang et al., NIPS 2014)."""
    order = np.lexsort((pacing.losses, pacing.strata))
    classes = pacing.strata[order]
    ranks = np.empty(len(order))
    ranks[order] = np.arange(1, len(order) + 1) - np.searchsorted(classes, classes)
    return (pacing.losses < pacing.thresholds * (1 + 1 / (np.sqrt(ranks) + np.sqrt(ranks - 1)))).astype(np.float64)


def random(pacing: Pacing) -> FloatArray:
    """A random subset as large as the hard pace's: a control (Wu, Dyer and Neyshabur 2021)."""
    return (pacing.rng.permutation(len(pacing.losses)) < hard(pacing).sum()).astype(np.float64)
