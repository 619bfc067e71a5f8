"""Timing."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from session import Session

MOST_RUNS = 7
PATIENCE_MS = 1500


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
