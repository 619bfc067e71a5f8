"""Large sets of literals from a new connection, beside grep -Ff and Hyperscan."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from devices import LABELS, Devices
from logs import load_non_ascii, load_tables
from measure import Result, measure, measure_query, ratio
from regex_peers import PEERS, build_hyperscan, export_lines
from report import Table, figure, heading, paragraph
from session import Session, literal
from settings import BenchError, choose

LITERALS_PER_ROW = 0.15
LITERALS_PER_TOKEN = 100  # of those, one in so many is taken from the rows
SLICE_ROWS = 100_000
WORDS = 1_000
WORDS_ROWS = 1_000  # PostgreSQL takes over a millisecond for each

SHAPES = {
    "`EXISTS`, `strpos`": "EXISTS (SELECT FROM indicators WHERE strpos(line, v) > 0)",
    "`EXISTS`, `LIKE`": "EXISTS (SELECT FROM indicators WHERE line LIKE '%' || escaped || '%')",
    "`LIKE ANY`": "line LIKE ANY (ARRAY(SELECT '%' || escaped || '%' FROM indicators))",
    "`gpu_regex_which`, `q`": "gpu_regex_which(line, ARRAY(SELECT v FROM indicators), 'q') <> '{}'",
}


def counting(condition: str, table: str = "logs") -> str:
    return f"SELECT count(*) FROM {table} WHERE {condition}"


@contextmanager
def loaded(session: Session) -> Iterator[int]:
    """Hashes, addresses, host names and block ids, and some of the rows' own words."""
    load_tables(session)
    count = max(int(int(session.run("SELECT count(*) FROM logs")) * LITERALS_PER_ROW), 3_000)
    session.run(rf"""
        CREATE UNLOGGED TABLE some_logs AS SELECT line FROM logs LIMIT {SLICE_ROWS};
        CREATE UNLOGGED TABLE indicators AS
        SELECT v, regexp_replace(v, '[_%\\]', '\\\&', 'g') AS escaped FROM (
            (SELECT v FROM some_logs, string_to_table(line, ' ') v
             WHERE length(v) >= 7 AND v ~ '\d' GROUP BY v ORDER BY md5(v)
             LIMIT {count // LITERALS_PER_TOKEN})
            UNION ALL
            SELECT CASE n % 4
                WHEN 0 THEN md5(n::text)
                WHEN 1 THEN concat_ws('.', h & 255, h >> 8 & 255, h >> 16 & 255, h >> 24 & 255)
                WHEN 2 THEN left(md5(n::text), 5 + n % 9)
                            || (ARRAY['.com', '.net', '.org', '.example.com'])[1 + n / 4 % 4]
                ELSE 'blk_' || hashint8extended(n, 0) END
            FROM generate_series(1, {count}) n, hashint4(n) h
            LIMIT {count}) q(v)""")
    session.warm("indicators")
    session.warm("some_logs")
    yield count
    session.run("DROP TABLE indicators, some_logs")


def resident_kilobytes(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def from_new_connection(device: str, query: str) -> tuple[Result, int]:
    """Also the bytes that the backend holds besides shared memory, before the query has ended."""
    with Session() as fresh:
        fresh.run(f"""
            LOAD 'gpugrep'; SET gpugrep.device = {device}; SET gpugrep.enable_operators = on;
            SET jit = off; SET max_parallel_workers_per_gather = 0; BEGIN""")
        before = resident_kilobytes(fresh.checkout.pid, "RssAnon")
        cursor = f"DECLARE c NO SCROLL CURSOR FOR {query}; FETCH c"
        result = measure(lambda: fresh.run(cursor), most_runs=1)
        held = resident_kilobytes(fresh.checkout.pid, "RssAnon") - before
        fresh.run("COMMIT")
    return result, held * 1024


def run_peers(session: Session, folder: Path) -> dict[str, Result]:
    """Each is given a file of the lines and one of the literals, and its compiling is timed too."""
    session.run("CREATE VIEW literal_lines AS SELECT v AS line FROM indicators")
    lines = export_lines(session, folder)
    literals = export_lines(session, folder, "literal_lines")
    session.run("DROP VIEW literal_lines")
    peers: dict[str, Result] = {}
    if not lines or not literals:
        return peers
    if shutil.which("grep"):
        command = ["grep", "--text", "-cFf", str(literals), str(lines)]
        environment = os.environ | {"LC_ALL": "C"}
        peers["`grep -Ff`"] = measure(
            lambda: subprocess.run(
                command, env=environment, capture_output=True, text=True
            ).stdout.strip(),
            most_runs=1,
        )
    if "hyperscan" in choose("PEERS", list(PEERS)) and (
        program := build_hyperscan(folder, "hyperscan_literals")
    ):
        count, *times = subprocess.check_output([program, literals, lines], text=True).split()
        compiling_ms, scanning_ms = map(float, times)
        paragraph(
            f"Hyperscan compiles in {figure(compiling_ms)} ms, and scans in {figure(scanning_ms)}."
        )
        peers["Hyperscan"] = Result(count, compiling_ms + scanning_ms)
    return peers


def compare_sets(session: Session, devices: Devices, count: int) -> None:
    heading("Literals: a large set, from a new connection")
    with tempfile.TemporaryDirectory() as folder:
        peers = run_peers(session, Path(folder))
    times = "".join(f" {name} takes {figure(peer.ms)} ms." for name, peer in peers.items())
    paragraph(f"Counting the rows that have any of {count:,} literals, compiling included.{times}")
    labels = [LABELS[device] for device in devices.names]
    report = Table("Query", *labels, "Bytes a literal", *(f"CPU / {name}" for name in peers))
    answers = {peer.answer for peer in peers.values()}
    for name, condition in SHAPES.items():
        runs = [from_new_connection(device, counting(condition)) for device in devices.names]
        answers |= {result.answer for result, _ in runs}
        if len(answers) > 1:
            raise BenchError(f"the counts differ, {answers}, for: {condition}")
        ms = [
            result.ms if i == 0 or not devices.emulated else None
            for i, (result, _) in enumerate(runs)
        ]
        report.add([name], [*ms, runs[0][1] / count, *(ratio(ms[0], p.ms) for p in peers.values())])
    report.end()


def ordinary_rules(session: Session) -> dict[str, str]:
    words = session.run(rf"""
        SELECT string_agg(regexp_replace(v, '\W', '\\\&', 'g'), '|')
        FROM (SELECT v FROM indicators WHERE octet_length(v) = length(v) LIMIT {WORDS}) q""")
    letters = "ARRAY['%ОШИБКА%', '%DÉLAI%', '%Zeitüberschreitung%', '%timed out%']"
    return {
        f"One regex of {WORDS:,} words, over {WORDS_ROWS:,} rows": counting(
            f"line ~ {literal(words)}", f"(TABLE some_logs LIMIT {WORDS_ROWS}) q"
        ),
        "`(?=.*a)(?=.*b)`": counting("line ~ '^(?=.*[Ff]ailed)(?=.*user)'", "some_logs"),
        "`^(?!.*a)`": counting("line ~ '^(?!.*INFO)'", "some_logs"),
        "`ILIKE ANY`, rows that are not ASCII": counting(
            f"line ILIKE ANY ({letters})", f"(TABLE non_ascii LIMIT {SLICE_ROWS}) q"
        ),
    }


def compare_ordinary(session: Session, devices: Devices) -> None:
    heading("Literals: alternations, look-ahead and ILIKE")
    paragraph(f"Over at most {SLICE_ROWS:,} rows, beside PostgreSQL alone.")
    load_non_ascii(session)
    report = Table("Pattern", "PostgreSQL", *(LABELS[device] for device in devices.names))
    for name, query in ordinary_rules(session).items():
        session.run("SET gpugrep.enable_operators = off")
        stock = measure_query(session, query)
        session.run("SET gpugrep.enable_operators = on")
        results = [devices.measure(device, query) for device in devices.names]
        if any(result.answer != stock.answer for result in results):
            raise BenchError(f"the counts differ for {name}: {stock} and {results}")
        report.add([name], [stock.ms, *(result.ms for result in results)])
    report.end()
    session.run("SET gpugrep.enable_operators = off")


def run(session: Session, devices: Devices) -> None:
    with loaded(session) as count:
        compare_sets(session, devices, count)
        compare_ordinary(session, devices)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    """The large set is left out, since the first release would take hours over it."""
    with loaded(session):
        load_non_ascii(session)
        session.run("SET gpugrep.enable_operators = on")
        yield from ordinary_rules(session).items()
        session.run("SET gpugrep.enable_operators = off")
