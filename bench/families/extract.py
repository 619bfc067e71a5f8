"""PostgreSQL's own functions that return parts of a match, with and without the library."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import chart
from devices import LABELS, Devices
from logs import load_tables, read_patterns
from measure import Result, measure, ratio
from regex_peers import export_lines, is_ascii, translate
from report import Table, heading, paragraph
from session import Session
from settings import BenchError, scaled

ROWS = 240_000

ADDRESS = r"'(\d+)\.(\d+)\.(\d+\.\d+)'"
PLACES = {
    "Three subscripts": f"""
        SELECT count((regexp_match(line, {ADDRESS}))[1]), count((regexp_match(line, {ADDRESS}))[2]),
               max((regexp_match(line, {ADDRESS}))[3] COLLATE "C") FROM extracts""",
    "`regexp_match` in `FROM`": f"SELECT count(m) FROM extracts, regexp_match(line, {ADDRESS}) m",
    "`regexp_matches` in `FROM`": f"""
        SELECT count(m) FROM extracts, regexp_matches(line, {ADDRESS}, 'g') m""",
    "`regexp_matches` in the select list": f"""
        SELECT count(m) FROM (SELECT regexp_matches(line, {ADDRESS}, 'g') m FROM extracts) q""",
    "Two replacements, nested": rf"""
        SELECT sum(octet_length(regexp_replace(regexp_replace(line, {ADDRESS}, '\1.x', 'g'),
                                               '\m[0-9a-f]{{8,}}\M', '#', 'g'))) FROM extracts""",
}


def calls() -> dict[str, str]:
    return read_patterns(os.environ.get("EXTRACTIONS") or "bench/log-extractions.tsv")


def counting(call: str) -> str:
    return f"SELECT count({call}) FROM extracts"


@contextmanager
def loaded(session: Session) -> Iterator[str]:
    """Gives the number of rows."""
    load_tables(session)
    session.run(f"CREATE UNLOGGED TABLE extracts AS TABLE logs LIMIT {max(scaled(ROWS), 100)}")
    session.warm("extracts")
    yield f"{int(session.run('SELECT count(*) FROM extracts')):,}"
    session.run("DROP TABLE extracts")


def build_peer(folder: Path) -> Path | None:
    program = folder / "pcre2_offsets"
    command = ["cc", "-O2", "-Isrc", "-o", str(program), "bench/peers/pcre2_offsets.c", "-lpcre2-8"]
    return program if subprocess.run(command, capture_output=True).returncode == 0 else None


def peer_ms(command: list[str], call: str) -> float | None:
    """The call's first string is its pattern, and its last may be its flags."""
    pattern, *others = (text.replace("''", "'") for text in re.findall("'((?:[^']|'')*)'", call))
    flags = others[-1] if len(others) > call.startswith("regexp_replace") else ""
    finds_all = "g" in flags or call.startswith(("regexp_count", "regexp_split"))
    arguments = ["all" if finds_all else "first", "(?i)" * ("i" in flags) + translate(pattern)]
    passes = subprocess.run([*command, *arguments], capture_output=True, text=True).stdout
    return statistics.median(map(float, passes.split()[1::2])) if passes else None


def compare(session: Session, devices: Devices, query: str, check: str) -> list[Result]:
    """The server's own result, and then each device's. `check` must come out the same on all."""
    session.run("SET gpugrep.enable_operators = off")
    results = [measure(partial(session.run, query), most_runs=3)]
    expected = results[0].answer if check == query else session.run(check)
    session.run("SET gpugrep.enable_operators = on")
    for device in devices.names:
        results.append(devices.measure(device, query))
        if session.run(check) != expected:
            raise BenchError(f"on {device}, this differs from the server's own: {check}")
    session.run("SET gpugrep.enable_operators = off")
    return results


def columns(devices: Devices) -> list[str]:
    labels = [LABELS[device] for device in devices.names]
    return ["Stock", *labels, *(f"Stock / {label}" for label in labels)]


def figures(results: list[Result]) -> list[float | None]:
    return [*(each.ms for each in results), *(ratio(results[0].ms, own.ms) for own in results[1:])]


def report_calls(session: Session, devices: Devices, folder: Path) -> None:
    program, lines = build_peer(folder), export_lines(session, folder, "extracts")
    peer = [str(program), str(lines), "ascii" if is_ascii(session) else "utf8"]
    paragraph("PCRE2's JIT only finds the offsets, in rows that are already in memory.")
    report = Table("Call", *columns(devices), "PCRE2's offsets")
    for name, call in calls().items():
        check = f"SELECT sum(hashtext(({call})::text) # id) FROM extracts"
        results = compare(session, devices, counting(call), check)
        pcre2 = peer_ms(peer, call) if program and lines else None
        times = {device: own.ms for device, own in zip(devices.names, results[1:], strict=True)}
        chart.record("Extracting and replacing", {"PostgreSQL alone": results[0].ms} | times)
        report.add([name], [*figures(results), pcre2])
    report.end_with_means()


def run(session: Session, devices: Devices) -> None:
    with loaded(session) as rows, tempfile.TemporaryDirectory() as folder:
        heading(f"Extraction: unchanged calls on {rows} rows")
        report_calls(session, devices, Path(folder))
        heading("Extraction: other places in a query")
        report = Table("Query".ljust(max(map(len, PLACES))), *columns(devices))
        for name, query in PLACES.items():
            report.add([name], figures(compare(session, devices, query, query)))
        report.end()


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    with loaded(session):
        session.run("SET gpugrep.enable_operators = on")
        for name, call in calls().items():
            yield name, counting(call)
        session.run("SET gpugrep.enable_operators = off")
