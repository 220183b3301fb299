"""A table as read from a user's file, and typed readings of its columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from paribus.errors import InputError, suggest
from paribus.files import cells
from paribus.files.cells import fold, quote
from paribus.files.numbers import commonest_unit, decimal_marks, is_ambiguous, parse_number

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    """The rows of a file, with their places and the notes on how they were read.

    Every row has every column: what the file lacks is "" in a sheet and None in JSON. The typed
    readings refuse an empty cell unless `empty` says what it stands for. They add to `notes`, so
    print the notes after them.
    """

    path: Path
    columns: tuple[str, ...]
    rows: list[dict[str, Any]] = field(repr=False)
    notes: list[str]
    positions: Sequence[int] = field(repr=False)
    unit: str = "row"
    # Semicolons and tabs are what spreadsheets write where 1.234 may be a thousand and more.
    point_is_decimal: bool = True

    def place(self, index: int) -> str:
        """Return where the user finds `rows[index]`, such as "loans.csv, row 14"."""
        return f"{self.path.name}, {self.unit} {self.positions[index]}"

    def bad_cell(self, index: int, column: str, cause: str) -> InputError:
        """Return the error that quotes a cell, followed by `cause` and a hint."""
        held = quote(self.rows[index][column])
        return InputError(f'{self.place(index)}: column "{column}" holds {held}, {cause}')

    def empty_cell(self, index: int, column: str) -> InputError:
        return InputError(
            f'{self.place(index)}: column "{column}" is empty. Fill it in or remove the row.'
        )

    def find(self, name: str) -> str | None:
        """Return the header as typed, whatever its case or stray spaces, or None if absent."""
        if name in self.columns:
            return name
        for key in (fold, cells.fold_name):
            found = [column for column in self.columns if key(column) == key(name)]
            if len(found) > 1:
                raise InputError(
                    f'{self.path.name}: "{name}" could be column "{found[0]}" or "{found[1]}". '
                    "Rename one of them."
                )
            if found:
                return found[0]
        return None

    def column(self, name: str) -> str:
        """Return what `find` does, and refuse a table that lacks the column."""
        if (found := self.find(name)) is None:
            raise InputError(
                f'{self.path.name} has no column "{name}". {suggest(name, self.columns)}'
            )
        return found

    def flags(self, name: str, *, empty: bool | None = None) -> list[bool]:
        """Read a column of yes and no, true and false, or 1 and 0."""
        return self._read(self.column(name), cells.flag, empty)

    def numbers(self, name: str, *, empty: float | None = None) -> list[float]:
        """Read a column of numbers. Its plain cells settle whether 1,234 is over a thousand."""
        column = self.column(name)
        texts = {row[column] for row in self.rows if isinstance(row[column], str)}
        marks = decimal_marks(texts)
        if not marks and any(map(is_ambiguous, texts)):
            marks = {"."} if self.point_is_decimal else self._marks_in_other_columns()
            # A comma-separated file may still be European, so its "1,234" stays in doubt.
            if any("," in text for text in texts) and self.point_is_decimal:
                marks = set()
        unit = commonest_unit(texts)
        values = self._read(column, lambda cell: parse_number(cell, marks, unit), empty)
        if "," in marks:
            self._note(column, "has decimal commas.")
        if unit == "%":
            self._note(column, "has percentages, which were read as fractions (45% is 0.45).")
        return values

    def levels(self, name: str, *, empty: str | None = None) -> list[str]:
        """Read a column of names.

        Spellings that differ only in case or spaces become the commonest.
        """
        column = self.column(name)
        values = self._read(column, cells.level, empty)
        spellings = defaultdict(list)
        for spelling, _ in Counter(values).most_common():
            spellings[fold(spelling)].append(spelling)
        merged = {other: same[0] for same in spellings.values() for other in same[1:]}
        self._note_lookalikes(column, [same[0] for same in spellings.values()])
        if not merged:
            return values
        pairs = [f"{quote(other)} as {quote(kept)}" for other, kept in merged.items()]
        self._note(column, f"has levels spelt in several ways. Read {cells.some(pairs)}.")
        return [merged.get(value, value) for value in values]

    def _note_lookalikes(self, column: str, levels: Sequence[str]) -> None:
        """Note levels that differ only in markup or a full stop, as merging them is a guess."""
        firsts: dict[str, str] = {}
        pairs = [
            f"{quote(level)} and {quote(first)}"
            for level in levels
            if (first := firsts.setdefault(cells.undecorated(level), level)) != level
        ]
        if pairs:
            self._note(
                column, f"has levels that look alike and were kept apart: {cells.some(pairs)}."
            )

    def _read(self, column: str, convert: Callable[[Any], T], empty: T | None) -> list[T]:
        def read(cell: Any, index: int) -> T:
            if not cells.is_empty(cell):
                try:
                    return convert(cell)
                except cells.CellError as error:
                    raise self.bad_cell(index, column, str(error)) from None
            if empty is None:
                raise self.empty_cell(index, column)
            return empty

        # Columns repeat a few strings many times. Other types skip the memo, where True == 1.
        known: dict[Hashable, T] = {}
        values = []
        for index, row in enumerate(self.rows):
            cell = row[column]
            if not isinstance(cell, str):
                values.append(read(cell, index))
                continue
            if cell not in known:
                known[cell] = read(cell, index)
            values.append(known[cell])
        return values

    def _marks_in_other_columns(self) -> set[str]:
        return decimal_marks({cell for row in self.rows[:1000] for cell in row.values()})

    def _note(self, column: str, text: str) -> None:
        if (note := f'{self.path.name}: column "{column}" {text}') not in self.notes:
            self.notes.append(note)
