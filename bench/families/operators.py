"""PostgreSQL's own operators, with and without the library, and what loading it costs."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

import chart
from devices import LABELS, Devices
from logs import check_answer, load_tables, log_patterns, measure_stock
from report import Table, heading, paragraph
from session import Session, literal
from settings import generated_rows

LIKES = ["ILIKE '%error%'", "LIKE '%POSSIBLE BREAK-IN%'"]
PGBENCH_ROUNDS = 15
ROWS_PER_TRANSACTION = 500


def counting(condition: str, table: str = "logs") -> str:
    return f"SELECT count(*) FROM {table} WHERE line {condition}"


def compare(session: Session, devices: Devices, title: str, conditions: dict[str, str]) -> Table:
    labels = [LABELS[device] for device in devices.names]
    ratios = [f"Stock / {label}" for label in labels]
    report = Table("Condition", "Stock", *labels, "CPU, 1 worker", *ratios, "Worker's gain")
    for name, condition in conditions.items():
        expected = measure_stock(session, counting(condition))
        session.run("SET gpugrep.enable_operators = on")
        results = [devices.measure(device, counting(condition)) for device in devices.names]
        session.run("SET max_parallel_workers_per_gather = 1")
        parallel = devices.measure("cpu", counting(condition))
        session.run("SET max_parallel_workers_per_gather = 0; SET gpugrep.enable_operators = off")
        for result in [*results, parallel]:
            check_answer("the batched operator", condition, result, expected)
        times = {device: result.ms for device, result in zip(devices.names, results, strict=True)}
        chart.record(title, {"PostgreSQL alone": expected.ms} | times)
        pairs = [*((expected, result) for result in results), (results[0], parallel)]
        report.add(
            [name],
            [result.ms for result in [expected, *results, parallel]]
            + [slow.ms / fast.ms if slow.ms and fast.ms else None for slow, fast in pairs],
        )
    return report


def pgbench_ms(arguments: list[str], preloaded: str) -> float:
    options = f"-c session_preload_libraries={preloaded}" if preloaded else ""
    transactions = max(generated_rows() // ROWS_PER_TRANSACTION, 100)
    output = subprocess.check_output(
        ["pgbench", "--no-vacuum", f"--transactions={transactions}", *arguments],
        env=os.environ | {"PGOPTIONS": options},
        text=True,
    )
    return 1000 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def add_overhead(report: Table, name: str, arguments: list[str]) -> None:
    """Short runs take turns, so that a slow spell of the machine falls on both."""
    rounds = [
        (pgbench_ms(arguments, ""), pgbench_ms(arguments, "gpugrep")) for _ in range(PGBENCH_ROUNDS)
    ]
    times = [1000 * statistics.median(column) for column in zip(*rounds, strict=True)]
    report.add([name], [*times, statistics.median(100 * (b / a - 1) for a, b in rounds)])


def report_overhead(session: Session) -> None:
    heading("Operators: what loading the library costs")
    paragraph(f"Microseconds a query, as medians of {PGBENCH_ROUNDS} alternating pgbench runs.")
    subprocess.run(["pgbench", "--initialize"], check=True, capture_output=True)
    session.run("CREATE TABLE small AS TABLE logs LIMIT 100; ANALYZE small")
    report = Table("Query", "Stock", "Loaded", "Change, %")
    add_overhead(report, "`pgbench -S`", ["--select-only"])
    for condition in ["~ 'timed? ?out'", "ILIKE '%error%'", "LIKE 'Dec%'"]:
        with tempfile.NamedTemporaryFile("w") as script:
            print(counting(condition, "small"), file=script, flush=True)
            add_overhead(report, f"100 rows, `{condition}`", [f"--file={script.name}"])
    report.end()


def run(session: Session, devices: Devices) -> None:
    load_tables(session)
    session.run("SET enable_bitmapscan = off; SET enable_indexscan = off")
    heading("Operators: unchanged queries with `~`")
    patterns = {name: f"~ {literal(pattern)}" for name, pattern in log_patterns().items()}
    compare(session, devices, "Unchanged queries with ~", patterns).end_with_means()
    heading("Operators: `LIKE` and `ILIKE`")
    likes = {f"`{like}`": like for like in LIKES}
    compare(session, devices, "Unchanged queries with LIKE and ILIKE", likes).end()
    session.run("RESET enable_bitmapscan; RESET enable_indexscan")
    if not devices.emulated:
        report_overhead(session)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    """~ has the plan of gpu_regex_match, so a few patterns stand for all."""
    load_tables(session)
    session.run("SET gpugrep.enable_operators = on")
    for like in LIKES:
        yield f"`{like}`", counting(like)
    for workers in [1, 0]:
        session.run(f"SET max_parallel_workers_per_gather = {workers}")
        for name, pattern in list(log_patterns().items())[::4]:
            yield name + ", 1 worker" * workers, counting(f"~ {literal(pattern)}")
    session.run("SET gpugrep.enable_operators = off")
