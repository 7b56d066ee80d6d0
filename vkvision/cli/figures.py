"""Statistics, points and tables as text."""

import csv
import io
import json
import math
from typing import Any

import numpy as np

from vkvision.frontend.trees import map_leaves


def as_json(figures: Any) -> str:
    """JSON has no NaN and no infinity, so they become null."""
    plain = map_leaves(
        lambda leaf: leaf.tolist() if isinstance(leaf, np.ndarray | np.generic) else leaf, figures
    )
    return json.dumps(
        map_leaves(lambda leaf: None if type(leaf) is float and not math.isfinite(leaf) else leaf, plain)
    )


def as_csv(tables: Any) -> str:
    """Take a dict of columns. Those of a batch are joined, after a column that numbers the images."""
    if isinstance(tables, list):
        numbers = np.repeat(range(len(tables)), [len(table["label"]) for table in tables])
        tables = {"image": numbers} | {
            name: np.concatenate([table[name] for table in tables]) for name in tables[0]
        }
    rows = zip(*(column.tolist() for column in tables.values()), strict=True)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([tables, *rows])
    return text.getvalue()
