"""Markdown, printed as it is measured, so that a run cut short still reports something."""

import statistics
from collections.abc import Sequence

NAME_WIDTH = 58  # for a first column whose names are not known in advance


def heading(text: str) -> None:
    print(f"### {text}\n")


def paragraph(text: str) -> None:
    print(f"{text}\n")


def figure(value: float | None) -> str:
    if value is None:
        return "-"
    places = 0 if value >= 100 else 1 if value >= 10 else 3 if 0 < value < 0.1 else 2
    return f"{value:,.{places}f}"


class Table:
    """Rows of a name and figures, some of which may be missing."""

    def __init__(self, *columns: str) -> None:
        self.widths = [max(len(column), 8) for column in columns]
        self.widths[0] = max(self.widths[0], 16)
        self.rows: list[Sequence[float | None]] = []
        self.print_cells(columns)
        self.print_cells(["-" * self.widths[0], *("-" * (n - 1) + ":" for n in self.widths[1:])])

    def print_cells(self, cells: Sequence[str]) -> None:
        padded = [cell.rjust(width) for cell, width in zip(cells, self.widths, strict=True)]
        print("|", " | ".join([cells[0].ljust(self.widths[0]), *padded[1:]]), "|")

    def add(self, labels: Sequence[str], figures: Sequence[float | None]) -> None:
        self.rows.append(figures)
        self.print_cells([*labels, *map(figure, figures)])

    def end(self) -> None:
        print()

    def end_with_means(self) -> None:
        """A column with a gap gets no mean, since it could not be compared with the others."""
        means = [
            statistics.geometric_mean(filter(None, column)) if all(column) else None
            for column in zip(*self.rows, strict=True)
        ]
        blanks = [""] * (len(self.widths) - len(means) - 1)
        self.print_cells(["Geometric mean", *blanks, *map(figure, means)])
        self.end()
