"""What calamine drops of a sheet. The module of each format finds it, and `workbook.py` puts it back."""

from dataclasses import dataclass, field
from typing import TypeAlias

Position: TypeAlias = tuple[int, int]  # a row and a column, counted from 0

_LETTERS = 26


@dataclass
class SheetStyles:
    """The styles that change what a sheet's cells mean."""

    struck: set[Position] = field(default_factory=set)  # the cells whose own font strikes out
    texts: dict[Position, str] = field(default_factory=dict)  # with marks and raised figures, in place of calamine's


def position_of(letters: bytes, row: bytes) -> Position:
    """Return the position of a cell such as AB12."""
    column = 0
    for letter in letters:
        column = _LETTERS * column + letter - ord("A") + 1
    return int(row) - 1, column - 1


def comment(position: Position, text: str) -> str:
    """Return what stands in the text for a cell's comment."""
    row, column = position
    letters = ""
    while column >= 0:
        column, letter = divmod(column, _LETTERS)
        letters = chr(ord("A") + letter) + letters
        column -= 1
    return f"Comment on {letters}{row + 1}: {text}"
