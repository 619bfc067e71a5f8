"""Timing."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from session import Session

MOST_RUNS = 7
PATIENCE_MS = 1500

T = TypeVar("T")


@dataclass
class Result:
    answer: str
    ms: float | None  # None on the emulated driver, whose speed means nothing


def measure(job: Callable[[], str], most_runs: int = MOST_RUNS) -> Result:
    times: list[float] = []
    while len(times) < most_runs and sum(times) < PATIENCE_MS:
        started = time.perf_counter()
        answer = job()
        times.append(1000 * (time.perf_counter() - started))
    return Result(answer, statistics.median(times))


def measure_query(session: Session, query: str) -> Result:
    return measure(lambda: session.run(query))


def take_turns(jobs: Mapping[str, Callable[[], T]], patience_ms: float) -> dict[str, list[T]]:
    """The jobs alternate, so that a slow spell falls on all. The first round only warms up.

    A job drops out once it has taken `patience_ms`, but only a very slow one after a single run.
    """
    for job in jobs.values():
        job()
    results: dict[str, list[T]] = {name: [] for name in jobs}
    spent_ms = dict.fromkeys(jobs, 0.0)
    for turn in range(MOST_RUNS):
        for name, job in jobs.items():
            if spent_ms[name] < patience_ms * (4 if turn == 1 else 1):
                started = time.perf_counter()
                results[name].append(job())
                spent_ms[name] += 1000 * (time.perf_counter() - started)
    return results


def ratio(a: float | None, b: float | None) -> float | None:
    return a / b if a and b else None
