"""Operators and pipelines on Dask arrays. This needs the extra: ``pip install vkvision[dask]``."""

from vkvision.dask._graph import map

__all__ = ["map"]
