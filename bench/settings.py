"""What the user asked for, through make's variables."""

import os

FULL_SIZE = 2_000_000


class BenchError(Exception):
    """A reason to stop that needs no traceback."""


def choose(variable: str, known: list[str]) -> list[str]:
    """The words in a variable, or all the known ones if it is not set."""
    chosen = os.environ.get(variable, " ".join(known)).lower().split()
    if unknown := set(chosen) - set(known):
        raise BenchError(f"{variable} has {', '.join(unknown)}; it takes: {' '.join(known)}")
    return chosen


def generated_rows() -> int:
    size = os.environ.get("SIZE") or str(FULL_SIZE)
    if not size.isdecimal() or int(size) == 0:
        raise BenchError(f"SIZE must be a number of rows, not {size}")
    return int(size)


def scaled(count: int) -> int:
    """What is `count` at the full size, at the size in SIZE."""
    return max(1, count * generated_rows() // FULL_SIZE)
