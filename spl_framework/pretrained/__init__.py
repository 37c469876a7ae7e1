"""Frozen pretrained models as sources of features. Running one needs the extra ``pretrained``."""

from spl_framework.pretrained.arrays import cached_arrays
from spl_framework.pretrained.models import Pretrained

__all__ = ["Pretrained", "cached_arrays"]
