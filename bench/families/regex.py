"""gpu_regex_match beside ~ and the peers."""

import json
from collections.abc import Iterator
from typing import Any

import chart
from devices import LABELS, Devices, report_resident_rate
from logs import (
    Patterns,
    check_answer,
    load_non_ascii,
    load_tables,
    log_patterns,
    measure_stock,
    read_patterns,
)
from measure import measure_query
from regex_peers import Counter, measure_peers
from report import Table, figure, heading, paragraph
from session import Session, literal

NON_ASCII_PATTERNS = "bench/non-ascii-patterns.tsv"


def ours(table: str, pattern: str, columns: str = "count(*)") -> str:
    return f"SELECT {columns} FROM {table} WHERE gpu_regex_match(line, {literal(pattern)})"


def stock(table: str, pattern: str, columns: str = "count(*)") -> str:
    return f"SELECT {columns} FROM {table} WHERE line ~ {literal(pattern)}"


def describe(session: Session, table: str) -> None:
    reading = measure_query(session, f"SELECT sum(octet_length(line)) FROM {table}")
    rows = int(session.run(f"SELECT count(*) FROM {table}"))
    paragraph(
        f"`count(*)` over {rows:,} rows with {figure(int(reading.answer) / 1e6)} MB of text. "
        f"Adding up the rows' lengths takes {figure(reading.ms)} ms."
    )


def compare_counts(
    session: Session, devices: Devices, table: str, patterns: Patterns, peers: dict[str, Counter]
) -> dict[str, int]:
    """Prints the table of times, and returns each pattern's number of matches."""
    labels = [LABELS[device] for device in devices.names]
    report = Table("Pattern", "Matches", "`~`", *peers, *labels, *(f"`~` / {x}" for x in labels))
    matches = {}
    for name, pattern in patterns.items():
        expected = measure_stock(session, stock(table, pattern))
        results = {peer: count(pattern) for peer, count in peers.items()}
        results |= {d: devices.measure(d, ours(table, pattern)) for d in devices.names}
        for who, result in results.items():
            check_answer(who, pattern, result, expected)
        times = [result.ms if result else None for result in results.values()]
        chart.record(
            "Regex on logs" if table == "logs" else "Regex on non-ASCII text",
            {"PostgreSQL's ~": expected.ms} | dict(zip(results, times, strict=True)),
        )
        ratios = [expected.ms / ms if expected.ms and ms else None for ms in times[len(peers) :]]
        matches[pattern] = int(expected.answer)
        report.add([name, f"{matches[pattern]:,}"], [expected.ms, *times, *ratios])
    report.end_with_means()
    return matches


def compare_limit(session: Session, devices: Devices, pattern: str) -> None:
    heading("Regex: the first ten matches")
    paragraph(f"`LIMIT 10` on the commonest pattern, `{pattern}`.")
    report = Table("Query", "`~`", *(LABELS[device] for device in devices.names))
    expected = measure_query(session, stock("logs", pattern, "id") + " LIMIT 10")
    results = [devices.measure(d, ours("logs", pattern, "id") + " LIMIT 10") for d in devices.names]
    for device, result in zip(devices.names, results, strict=True):
        check_answer(device, pattern, result, expected)
    report.add(["`LIMIT 10`"], [expected.ms, *(result.ms for result in results)])
    report.end()


def peak_memory(query: str, device: str) -> float:
    """A new backend's private memory, at its largest while the query's rows pass."""
    private = r"substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)')::integer"
    with Session() as fresh:
        fresh.run(f"SET gpugrep.device = {device}; SET max_parallel_workers_per_gather = 0")
        sampled = query.replace("count(*)", f"max({private}) FILTER (WHERE id % 97 = 0)")
        return int(fresh.run(sampled) or 0) / 1024


def compare_memory(devices: Devices, pattern: str) -> None:
    heading("Regex: a backend's private memory, in MB")
    report = Table("Query", "`~`", *(LABELS[device] for device in devices.names))
    peaks = [peak_memory(ours("logs", pattern), device) for device in devices.names]
    report.add(["A whole scan"], [peak_memory(stock("logs", pattern), "cpu"), *peaks])
    report.end()


def cpu_rate(session: Session, pattern: str) -> float | None:
    session.run(f"SET gpugrep.device = cpu; SELECT gpugrep_stats_reset(); {ours('logs', pattern)}")
    rate = session.run("SELECT sum(bytes) / nullif(sum(total_ms), 0) / 1e6 FROM gpugrep_stats")
    return float(rate) if rate else None


def gpu_figures(session: Session, pattern: str) -> list[float | None]:
    session.run("SET gpugrep.device = gpu")
    explained = session.run(f"EXPLAIN (ANALYZE, FORMAT JSON) {ours('logs', pattern)}")
    node: dict[str, Any] = json.loads(explained)[0]["Plan"]
    while node.get("Custom Plan Provider") != "GpuBatch":
        node = node["Plans"][0]
    rate = node["Bytes"] / node["Kernel Time"] / 1e6 if node["Kernel Time"] else None
    return [rate, node["Packing Time"], node["Copying Time"], node["Kernel Time"]]


def report_kernels(session: Session, devices: Devices, patterns: Patterns) -> None:
    heading("Regex: kernels alone")
    paragraph(
        "These rates leave out the table scan, packing and copies. They are not query speeds."
    )
    with_gpu = "gpu" in devices.names
    gpu_columns = ["GPU GB/s", "Packing ms", "Copying ms", "Kernel ms"] if with_gpu else []
    report = Table("Pattern", "CPU GB/s", *gpu_columns)
    for name, pattern in patterns.items():
        gpu = gpu_figures(session, pattern) if with_gpu else []
        report.add(
            [name], [cpu_rate(session, pattern), *(None if devices.emulated else x for x in gpu)]
        )
    report.end_with_means()


def run(session: Session, devices: Devices) -> None:
    patterns = log_patterns()
    if "gpu" in devices.names and not devices.emulated:
        report_resident_rate("Regex")
    load_tables(session)
    session.run("SET enable_bitmapscan = off")  # only pg_trgm's column may use its index

    heading("Regex: logs")
    describe(session, "logs")
    matches = compare_counts(session, devices, "logs", patterns, measure_peers(session))

    heading("Regex: mostly non-ASCII text")
    load_non_ascii(session)
    describe(session, "non_ascii")
    compare_counts(session, devices, "non_ascii", read_patterns(NON_ASCII_PATTERNS), {})

    commonest = max(matches, key=matches.__getitem__)
    compare_limit(session, devices, commonest)
    compare_memory(devices, commonest)
    report_kernels(session, devices, patterns)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    load_tables(session)
    for name, pattern in log_patterns().items():
        yield name, ours("logs", pattern)
    yield "`LIMIT 10`", ours("logs", r"\d", "id") + " LIMIT 10"
    load_non_ascii(session)
    for name, pattern in read_patterns(NON_ASCII_PATTERNS).items():
        yield f"Not ASCII: {name}", ours("non_ascii", pattern)
