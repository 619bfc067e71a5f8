"""The gpugrep index beside ~, its peers and a batched table scan."""

import time
from collections.abc import Iterator
from pathlib import Path

import chart
from devices import LABELS, Devices
from logs import check_answer, load_tables, log_patterns, measure_stock
from regex_peers import Counter, measure_peers
from report import Table, figure, heading, paragraph
from session import Session, literal

COPIED_ROWS = 500_000
COPY_RUNS = 3


def seconds(session: Session, statement: str) -> float:
    started = time.perf_counter()
    session.run(statement)
    return time.perf_counter() - started


def allow_scans(session: Session, *kinds: str) -> None:
    for kind in ("seqscan", "indexscan"):
        session.run(f"SET enable_{kind} = {kind in kinds}")


def compare_copy(session: Session) -> None:
    """Into logged tables, from a file that the server has written."""
    path = Path(session.run("SHOW data_directory")).parent / "copied_rows"
    session.run(f"""
        COPY (SELECT * FROM logs LIMIT {COPIED_ROWS}) TO {literal(str(path))};
        CREATE TABLE plain (LIKE logs);
        CREATE TABLE indexed (LIKE logs);
        CREATE INDEX ON indexed USING gpugrep (line)""")
    times: dict[str, list[float]] = {"plain": [], "indexed": []}
    for table in [*times] * COPY_RUNS:
        session.run(f"TRUNCATE {table}; CHECKPOINT")
        times[table].append(seconds(session, f"COPY {table} FROM {literal(str(path))}"))
    plain, indexed = map(min, times.values())
    rows = int(session.run("SELECT count(*) FROM plain"))
    session.run("DROP TABLE plain, indexed")
    path.unlink()
    paragraph(
        f"COPY of {rows:,} rows into a logged table takes {figure(plain)} s with no index and "
        f"{figure(indexed)} s with it: {figure(indexed / plain)} times as long."
    )


def build_index(session: Session) -> None:
    elapsed = seconds(session, "CREATE INDEX packed ON logs USING gpugrep (line)")
    size, ratio = session.run("""
        SELECT pg_size_pretty(8192 * pg_prewarm('packed')),
            round(pg_relation_size('packed')::numeric / nullif(sum(octet_length(line)), 0), 3)
        FROM logs""").split("|")
    paragraph(f"The index took {elapsed:.1f} s to build and holds {size}, {ratio} times the text.")
    session.run("SELECT gpugrep_prewarm('packed')")


def compare_counts(session: Session, devices: Devices, peers: dict[str, Counter]) -> None:
    paragraph(
        "`count(*)` with `~`. Batched is a table scan on the CPU, and Plan is the planner's choice "
        "there. The devices' columns are scans of the index, with a warm cache."
    )
    labels = [LABELS[device] for device in devices.names]
    rivals = ["`~`", *peers]
    ratios = [f"{rival} / CPU" for rival in rivals]
    report = Table("Pattern", "Matches", "Plan", *rivals, "Batched", *labels, *ratios)
    for name, pattern in log_patterns().items():
        query = f"SELECT count(*) FROM logs WHERE line ~ {literal(pattern)}"
        allow_scans(session, "seqscan")
        expected = measure_stock(session, query)
        session.run("SET gpugrep.enable_operators = on")
        batched = devices.measure("cpu", query)
        allow_scans(session, "seqscan", "indexscan")
        plan = "index" if "packed" in session.run(f"EXPLAIN {query}") else "table"
        allow_scans(session, "indexscan")
        ours = [devices.measure(device, query) for device in devices.names]
        theirs = [expected, *(count(pattern) for count in peers.values())]
        for who, result in zip(
            [*rivals, "Batched", *labels], [*theirs, batched, *ours], strict=True
        ):
            check_answer(who, pattern, result, expected)
        times = [result.ms if result else None for result in theirs]
        chart.record(
            "Regex through the index",
            dict(zip(["PostgreSQL's ~", *peers], times, strict=True))
            | {device: result.ms for device, result in zip(devices.names, ours, strict=True)},
        )
        gains = [ms / ours[0].ms if ms and ours[0].ms else None for ms in times]
        report.add(
            [name, f"{int(expected.answer):,}", plan],
            [*times, batched.ms, *(result.ms for result in ours), *gains],
        )
    report.end_with_means()


def run(session: Session, devices: Devices) -> None:
    heading("The index")
    load_tables(session)
    peers = measure_peers(session)
    session.run("SET enable_bitmapscan = off")
    build_index(session)
    compare_copy(session)
    compare_counts(session, devices, peers)
    allow_scans(session, "seqscan", "indexscan")
    session.run("DROP INDEX packed; RESET enable_bitmapscan; SET gpugrep.enable_operators = off")


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    load_tables(session)
    build = "CREATE INDEX packed ON logs USING gpugrep (line)"
    yield "Building", f"BEGIN; {build}; ROLLBACK"
    session.run("CREATE TABLE indexed (LIKE logs); CREATE INDEX ON indexed USING gpugrep (line)")
    yield "Inserting", f"TRUNCATE indexed; INSERT INTO indexed TABLE logs LIMIT {COPIED_ROWS // 5}"
    session.run(f"DROP TABLE indexed; {build}; SELECT pg_prewarm('packed'); CHECKPOINT")
    session.run("SET enable_bitmapscan = off; SET enable_seqscan = off")
    for name, pattern in log_patterns().items():
        yield name, f"SELECT count(*) FROM logs WHERE line ~ {literal(pattern)}"
    session.run("DROP INDEX packed; RESET enable_bitmapscan; RESET enable_seqscan")
