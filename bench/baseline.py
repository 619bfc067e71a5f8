"""A family's queries on the CPU, beside the same queries in another revision."""

import statistics
from collections.abc import Iterable
from functools import partial

from measure import Result, measure, take_turns
from report import NAME_WIDTH, Table
from session import Backend, Session
from settings import BenchError

PATIENCE_MS = 700


def run_once(backend: Backend, query: str) -> Result:
    return measure(lambda: backend.run(query), most_runs=1)


def compare(session: Session, queries: Iterable[tuple[str, str]]) -> None:
    session.run("SET gpugrep.device = cpu")
    report = Table("Query".ljust(NAME_WIDTH), "Baseline", "Checkout", "Checkout / baseline")
    for name, query in queries:
        jobs = {backend.server: partial(run_once, backend, query) for backend in session.backends}
        runs = take_turns(jobs, PATIENCE_MS)
        if len({run.answer for side in runs.values() for run in side}) > 1:
            raise BenchError(f"the baseline gives another answer for {query}")
        ours, theirs = ([run.ms or 0.0 for run in side] for side in runs.values())
        ratios = [a / b for a, b in zip(ours, theirs, strict=False)]
        report.add([name], [statistics.median(column) for column in [theirs, ours, ratios]])
    report.end_with_means()
