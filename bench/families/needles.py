"""The index on the CPU: rare literals, which summaries find, and whole passes with a worker."""

import random
import re
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from devices import Devices
from logs import check_answer, load_tables, log_patterns
from measure import Result, measure, ratio, take_turns
from regex_peers import PEERS
from report import Table, figure, heading, paragraph
from session import Backend, Session, literal
from settings import BenchError, choose

LENGTHS = [10, 14, 20, 32]
NEEDLES_PER_LENGTH = 12
TRIES_PER_LENGTH = 400
MOST_ROWS = 200  # a literal with more is not looked at further
SEGMENT_BYTES = 2 << 20
COPIED_ROWS = 500_000
PATIENCE_MS = 400

BUILD = "CREATE INDEX packed ON logs USING gpugrep (line)"

# Text has no such bytes, and an alternative so short leaves summaries nothing to rule out.
DEFEAT_SUMMARIES = r"|\u0001\u0002\u0003\u0004"


def counting(pattern: str) -> str:
    return f"SELECT count(*) FROM logs WHERE line ~ {literal(pattern)}"


def once(backend: Backend, query: str, setup: str = "") -> Result:
    backend.run(setup)
    return measure(lambda: backend.run(query), most_runs=1)


def side_by_side(jobs: Mapping[str, Callable[[], Result]], patience_ms: float) -> dict[str, Result]:
    runs = take_turns(jobs, patience_ms)
    if len({run.answer for side in runs.values() for run in side}) > 1:
        raise BenchError(f"the answers differ: {runs}")
    return {
        name: Result(side[0].answer, statistics.median(run.ms or 0 for run in side))
        for name, side in runs.items()
    }


def compare_writing(session: Session, baseline: Backend) -> None:
    """COPY goes into a logged table, from a file that each server has written."""
    session.run("CREATE TABLE indexed (LIKE logs); CREATE INDEX ON indexed USING gpugrep (line)")
    building, copying = {}, {}
    for name, backend in [("ours", session.checkout), ("theirs", baseline)]:
        path = literal(f"{backend.folder}/private/copied_rows")
        backend.run(f"COPY (TABLE logs LIMIT {COPIED_ROWS}) TO {path}")
        building[name] = partial(once, backend, f"BEGIN; {BUILD}; ROLLBACK")
        copying[name] = partial(
            once, backend, f"COPY indexed FROM {path}", "TRUNCATE indexed; CHECKPOINT"
        )
    report = Table("Statement", "Baseline", "Checkout", "Checkout / baseline")
    for name, jobs in [("Building", building), ("`COPY`", copying)]:
        ours, theirs = side_by_side(jobs, 5 * PATIENCE_MS).values()
        report.add([name], [theirs.ms, ours.ms, ratio(ours.ms, theirs.ms)])
    report.end()
    session.run("DROP TABLE indexed")


def compare_passes(session: Session) -> None:
    paragraph("`count(*)` with `~`, in one process and with one worker beside it.")
    workers = "SET max_parallel_workers_per_gather = "
    columns = ["Baseline", "Baseline / alone"] if session.baseline else []
    report = Table("Pattern", "Alone", "With a worker", "Alone / with", *columns)
    for name, pattern in log_patterns().items():
        query = counting(pattern)
        if "Gather" not in session.checkout.run(f"{workers} 1; EXPLAIN {query}"):
            raise BenchError(f"the plan has no worker: {query}")
        jobs = {str(n): partial(once, session.checkout, query, f"{workers} {n}") for n in (0, 1)}
        if session.baseline:
            jobs["baseline"] = partial(once, session.baseline, query)
        alone, helped, *theirs = (result.ms for result in side_by_side(jobs, PATIENCE_MS).values())
        beside = [x for ms in theirs for x in (ms, ratio(ms, alone))]
        report.add([name], [alone, helped, ratio(alone, helped), *beside])
    report.end_with_means()
    session.run(f"{workers} 0")


def find_needles(backend: Backend, length: int) -> list[str]:
    """Pieces of random rows that lie in at most two stretches of the table as long as a segment."""
    chance = random.Random(length)
    pages, segments = map(
        int,
        backend.run(f"""
            SELECT pg_relation_size('logs') / 8192,
                   1 + pg_relation_size('packed') / {SEGMENT_BYTES}""").split("|"),
    )
    needles: list[str] = []
    for _ in range(TRIES_PER_LENGTH):
        line = backend.run(f"SELECT line FROM logs WHERE ctid = '({chance.randrange(pages)},1)'")
        start = chance.randrange(max(len(line) - length, 0) + 1)
        pattern = re.sub(r"([][\\.^$|()*+?{}])", r"\\\1", line[start : start + length])
        is_rare = f"""
            SELECT count(*) < {MOST_ROWS} AND
                   count(DISTINCT floor((ctid::text::point)[0] * {segments} / {pages})) <= 2
            FROM (SELECT ctid FROM logs WHERE line ~ {literal(pattern)} LIMIT {MOST_ROWS}) q"""
        if len(line) >= length and backend.run(is_rare) == "t":
            needles.append(pattern)
        if len(needles) == NEEDLES_PER_LENGTH:
            break
    return needles


def time_needle(session: Session, pattern: str) -> dict[str, Result]:
    """A comment at its end makes the first run compile the pattern anew."""
    first = once(session.checkout, counting(pattern + "(?#)"))
    jobs = {
        "ours": partial(once, session.checkout, counting(pattern)),
        "pass": partial(once, session.checkout, counting(pattern + DEFEAT_SUMMARIES)),
    }
    if session.baseline:
        jobs["pass"] = partial(once, session.baseline, counting(pattern))
    return side_by_side(jobs, PATIENCE_MS / 4) | {"first": first}


def compare_needles(session: Session) -> None:
    found = {length: find_needles(session.checkout, length) for length in LENGTHS}
    results = {
        pattern: time_needle(session, pattern) for each in found.values() for pattern in each
    }
    session.run("DROP INDEX packed")
    wanted = "pg_trgm" in choose("PEERS", list(PEERS))
    if count := PEERS["pg_trgm"](session, Path()) if wanted else None:
        for pattern, result in results.items():
            theirs = count(pattern)
            check_answer("pg_trgm", pattern, theirs, result["ours"])
            result["pg_trgm"] = theirs or Result("", None)
        session.run("DROP INDEX trigrams")

    whose = "the baseline's" if session.baseline else "with summaries defeated"
    paragraph(
        "`count(*)` of random literals that at most two segments have, as geometric means. "
        f"The full pass is {whose}. A first run also compiles the pattern."
    )
    report = Table("Bytes", "Literals", "Full pass", "Ours", "First run", "pg_trgm", "Pass / ours")
    for length, patterns in found.items():
        means = [
            statistics.geometric_mean(results[pattern][who].ms or 0 for pattern in patterns)
            if patterns and who in results[patterns[0]]
            else None
            for who in ("pass", "ours", "first", "pg_trgm")
        ]
        report.add([str(length), str(len(patterns))], [*means, ratio(means[0], means[1])])
    report.end_with_means()
    if results:
        full, ours = (sum(r[who].ms or 0 for r in results.values()) for who in ("pass", "ours"))
        paragraph(f"By total time, summaries are {figure(full / ours)} times as fast.")


def run(session: Session, devices: Devices) -> None:
    heading("The index on the CPU")
    load_tables(session)
    if session.baseline:
        compare_writing(session, session.baseline)
    session.run(f"""
        {BUILD}; SELECT pg_prewarm('packed'); CHECKPOINT;
        SET gpugrep.device = cpu; SET enable_seqscan = off; SET enable_bitmapscan = off;
        SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0""")
    compare_passes(session)
    compare_needles(session)
    session.run("""
        RESET enable_seqscan; RESET enable_bitmapscan;
        RESET parallel_setup_cost; RESET min_parallel_table_scan_size""")
