"""The log tables and patterns, which several families share."""

import functools
import os
from pathlib import Path

from measure import Result, measure_query
from session import Session
from settings import BenchError, generated_rows

Patterns = dict[str, str]


def read_patterns(path: str) -> Patterns:
    patterns = {}
    for number, line in enumerate(Path(path).read_text("utf-8-sig").split("\n"), 1):
        name, tab, pattern = line.partition("\t")
        if line and (not tab or name in patterns):
            raise BenchError(f"{path}, line {number}: expected a new name, a tab and a pattern")
        if line:
            patterns[name] = pattern
    if not patterns:
        raise BenchError(f"{path} has no patterns")
    return patterns


def log_patterns() -> Patterns:
    return read_patterns(os.environ.get("PATTERNS") or "bench/log-patterns.tsv")


def generate(session: Session, table: str, function: str, rows: int) -> None:
    session.run(f"""
        INSERT INTO {table}
        SELECT n, timestamp '2025-03-01' + n * interval '1 s', 'sample', pg_temp.{function}(n)
        FROM generate_series(1, {rows}) AS n""")


@functools.cache
def load_tables(session: Session) -> None:
    session.run("CREATE UNLOGGED TABLE logs (id bigint, ts timestamp, source text, line text)")
    if path := os.environ.get("ROWS"):
        session.copy_csv("logs", path, "id, ts, source and line")
    else:
        generate(session, "logs", "log_line", generated_rows())
    session.warm("logs")


@functools.cache
def load_non_ascii(session: Session) -> None:
    session.run("CREATE UNLOGGED TABLE non_ascii (LIKE logs)")
    count = int(session.run("SELECT count(*) FROM logs"))
    generate(session, "non_ascii", "non_ascii_line", count // 4 + 1)
    session.warm("non_ascii")


def check_answer(who: str, pattern: str, result: Result | None, expected: Result) -> None:
    if result and result.answer != expected.answer:
        raise BenchError(f"{who} gave {result.answer} and ~ gave {expected.answer} for {pattern}")


@functools.cache
def measure_stock(session: Session, query: str) -> Result:
    """These take most of the benchmark's time, so each is measured once."""
    session.run("SET gpugrep.enable_operators = off")
    return measure_query(session, query)
