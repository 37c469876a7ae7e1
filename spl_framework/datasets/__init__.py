"""Public data sets by name. They are downloaded on first use, checked, and kept in a cache folder."""

from spl_framework.datasets.cache import cache_root, fetch, locate

__all__ = ["cache_root", "fetch", "locate"]
