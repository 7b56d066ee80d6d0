"""Numbers and lists, as people type them and as they keep them in text files."""

import ast
import re
from contextlib import suppress
from fractions import Fraction
from typing import Any

from vkvision import Separable

BOOLEANS = {"true": True, "false": False}

_COMMENT = re.compile(r"#(?![A-Z]).*")  # but not a spreadsheet's #DIV/0! or #N/A
_CLOSERS = {"[": "]", "(": ")"}


def parse(text: str, as_table: bool = False) -> Any:
    """Return a number, a list, a list of rows or a Separable. With `as_table`, one row is a table too."""
    text = _COMMENT.sub("", text).replace("\N{MINUS SIGN}", "-").strip()
    if text.startswith("{"):
        with suppress(ValueError, SyntaxError, TypeError):
            return Separable(**ast.literal_eval(text))
        raise ValueError("a separable kernel has a 'column' and a 'row' of plain numbers")
    if text.startswith(tuple(_CLOSERS)):
        return _bracketed(text)
    rows = [row for line in text.splitlines() if (row := _row(line))]
    if not rows or len(set(map(len, rows))) > 1:
        raise ValueError("its rows differ in length" if rows else "it holds no numbers")
    if as_table or min(len(rows), len(rows[0])) > 1:
        return rows
    numbers = [number for row in rows for number in row]
    return numbers if len(numbers) > 1 or "," in text else numbers[0]


def _number(word: str) -> int | float:
    if word.lower() in BOOLEANS:
        return BOOLEANS[word.lower()]
    with suppress(ValueError):
        return int(word, 0 if re.match(r"[-+]?0[xob]", word, re.IGNORECASE) else 10)
    with suppress(ValueError):
        return float(word)
    with suppress(ValueError, ZeroDivisionError, OverflowError):
        above, below = map(float, word.split("/"))
        return float(Fraction(above) / Fraction(below))
    raise ValueError(f"{word[:40]!r} is not a number" + " (the decimal mark is a point)" * ("," in word))


def _row(line: str) -> list[int | float]:
    """A line has one kind of separator, so that a decimal comma is never taken for another."""
    separator = next((each for each in ";\t," if each in line.strip()), None)
    cells = [cell.strip().strip('"') for cell in line.strip().split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return [_number(cell) for cell in cells]


def _bracketed(text: str) -> Any:
    """Read nested lists, with commas as Python writes them or with spaces as numpy does."""
    lists: list[list[Any]] = [[]]
    closers: list[str] = []
    for token in re.findall(r"[][()]|[^][(),\s]+", text):
        if token in _CLOSERS:
            closers.append(_CLOSERS[token])
            lists.append([])
        elif closers and token == closers[-1]:
            closers.pop()
            lists[-2].append(lists[-1])
            lists.pop()
        else:
            lists[-1].append(_number(token))
    if closers:
        raise ValueError(f"a {closers[-1]!r} is missing")
    return lists[0][0] if len(lists[0]) == 1 else lists[0]
