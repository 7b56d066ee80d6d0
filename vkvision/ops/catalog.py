"""The rows of all families."""

import importlib
from functools import cache

from vkvision.ops.cases import Row

# In the order of the manual, with their titles there.
FAMILIES = {
    "filter": "Filters",
    "morphology": "Morphology",
    "border": "Borders",
    "geometry": "Geometry",
    "pixel": "Per pixel",
    "array": "Arrays",
    "color": "Colour",
    "photo": "Photographs",
    "statistics": "Statistics",
    "features": "Features",
    "matching": "Matching",
    "motion": "Motion and depth",
    "objects": "Objects",
    "user": "Your own kernels",
}


def rows_of(family: str) -> list[Row]:
    """Return a family's table."""
    rows: list[Row] = importlib.import_module(f"vkvision.ops.{family}.cases").ROWS
    return rows


@cache
def all_rows() -> dict[str, Row]:
    """Return every operator's row, by its name."""
    return {row.name: row for family in FAMILIES for row in rows_of(family)}
