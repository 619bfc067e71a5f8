"""Searches with typos beside ugrep and edlib, and names compared with one beside fuzzystrmatch."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chart
from devices import LABELS, Devices
from families.diff import Bench, check_same
from logs import load_tables
from measure import Result, measure, measure_query, ratio
from regex_peers import export_lines
from report import Table, heading, paragraph
from session import Session, literal
from settings import BenchError, scaled

TYPOS = 2

# ugrep looks for a needle's first letter, so how common that is decides its time.
NEEDLES = ["authenticate", "disconnected", "Interconnect", "Quarterbacks"]

EDLIB_ROWS = 100_000
NAMES = 1_000_000


def counting(needle: str, rows: str = "logs") -> str:
    return f"SELECT count(*) FROM {rows} WHERE gpu_fuzzy_match(line, {literal(needle)}, {TYPOS})"


def with_ugrep(file: Path, needle: str) -> Result:
    command = ["ugrep", "-J1", "--text", "--count", "-F", f"-Z{TYPOS}", needle, str(file)]
    return measure(lambda: subprocess.run(command, capture_output=True, text=True).stdout.strip())


def with_edlib(bench: Bench, program: Path, needle: str) -> float | None:
    """On the first rows that are ASCII, as it compares bytes. The time is scaled to all rows."""
    session = bench.session
    rows = f"""(SELECT line FROM logs WHERE length(line) = octet_length(line)
        LIMIT {EDLIB_ROWS}) first""".replace("\n", "")
    path = literal(str(bench.folder / "pairs"))
    session.run(f"\\copy (SELECT line, {literal(needle)} FROM {rows}) TO {path} (FORMAT binary)")
    result = bench.run_peer(program)
    session.run("SET gpugrep.device = cpu")
    check_same(needle, [result, Result(session.run(counting(needle, rows)), None)])
    share = session.run(f"SELECT count(*)::float8 / (SELECT count(*) FROM logs) FROM {rows}")
    return ratio(result.ms if result else None, float(share))


def through_index(session: Session, devices: Devices) -> dict[str, Result]:
    session.run("""
        CREATE INDEX fuzzy_logs ON logs USING gpugrep (line);
        SELECT pg_prewarm('fuzzy_logs');
        SET enable_seqscan = off""")
    results = {needle: devices.measure("cpu", counting(needle)) for needle in NEEDLES}
    session.run("DROP INDEX fuzzy_logs; RESET enable_seqscan")
    return results


def compare_searches(bench: Bench) -> None:
    session, devices = bench.session, bench.devices
    heading(f"Fuzzy search: a needle with {TYPOS} typos over the log rows")
    file = export_lines(session, bench.folder) if shutil.which("ugrep") else None
    paragraph(
        f"`ugrep -J1 -c -Z{TYPOS}` reads a cached file. It allows no edit to a needle's first "
        "letter, and so may find fewer rows."
        if file
        else "ugrep is skipped: it is not installed, or a row is not one line."
    )
    edlib = bench.build_peer("edlib", "edlib.h", "_infix")
    paragraph(f"edlib's time is scaled from that of {EDLIB_ROWS:,} rows.")
    indexed = through_index(session, devices)
    names = [LABELS[device] for device in devices.names]
    report = Table(
        "Needle", "Rows", "ugrep", "edlib", *names, "CPU, indexed", "ugrep / CPU", "edlib / CPU"
    )
    for needle in NEEDLES:
        ours = bench.times(counting(needle), indexed[needle])
        found = int(indexed[needle].answer)
        ugrep = with_ugrep(file, needle) if file else Result("0", None)
        if int(ugrep.answer) > found:
            raise BenchError(f"ugrep finds {needle} in {ugrep.answer} rows, and gpugrep in {found}")
        peers = {"edlib": with_edlib(bench, edlib, needle) if edlib else None, "ugrep": ugrep.ms}
        chart.record("Search with typos", peers | ours)
        gains = [ratio(peers[peer], ours["cpu"]) for peer in ["ugrep", "edlib"]]
        report.add(
            [needle, f"{found:,}"],
            [ugrep.ms, peers["edlib"], *ours.values(), indexed[needle].ms, *gains],
        )
    report.end_with_means()


@contextmanager
def loaded_names(session: Session) -> Iterator[str]:
    """Makes the table `people`, and gives another name as a literal."""
    session.run(f"""
        CREATE UNLOGGED TABLE people AS
        SELECT n AS id, pg_temp.person(n) AS name FROM generate_series(1, {scaled(NAMES)}) n""")
    session.warm("people")
    yield literal(session.run("SELECT pg_temp.person(0)"))
    session.run("DROP TABLE people")


def compare_names(bench: Bench) -> None:
    session = bench.session
    heading(f"Fuzzy matching: one name against {scaled(NAMES):,}")
    if not session.run("SELECT 1 FROM pg_available_extensions WHERE name = 'fuzzystrmatch'"):
        paragraph("This is skipped: fuzzystrmatch is not installed.")
        return
    session.run("CREATE EXTENSION IF NOT EXISTS fuzzystrmatch")
    report = Table(
        "Query".ljust(36), "fuzzystrmatch", *(LABELS[d] for d in bench.devices.names), "Gain"
    )
    with loaded_names(session) as name:
        count = "SELECT count(*) FROM people WHERE "
        best = "SELECT {} FROM people ORDER BY 1 {} LIMIT 5"
        distance = f"levenshtein(name, {name})"
        similarity = f"1 - {distance}::float8 / greatest(length(name), length({name}))"
        same = {
            "`levenshtein` <= 3": f"{count}{distance} <= 3",
            "`levenshtein_less_equal` <= 3": f"{count}levenshtein_less_equal(name, {name}, 3) <= 3",
            "Best 5 by `levenshtein`": best.format(distance, ""),
        }
        cases = {title: (query, query) for title, query in same.items()}
        cases["Best 5 by `gpu_edit_similarity`"] = (
            best.format(similarity, "DESC"),
            best.format(f"gpu_edit_similarity(name, {name})", "DESC"),
        )
        for title, (theirs, query) in cases.items():
            stock = measure_query(session, theirs)
            session.run("SET gpugrep.enable_operators = on")
            ours = bench.times(query, stock)
            session.run("SET gpugrep.enable_operators = off")
            report.add([title], [stock.ms, *ours.values(), ratio(stock.ms, ours["cpu"])])
    report.end()


def run(session: Session, devices: Devices) -> None:
    load_tables(session)
    session.run("SET gpugrep.enable_operators = off")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(session, devices, Path(folder), share=1)
        compare_searches(bench)
        compare_names(bench)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    with loaded_names(session) as name:
        distance = f"gpu_edit_distance(name, {name})"
        yield "Names within 3 edits", f"SELECT count(*) FROM people WHERE {distance} <= 3"
        yield "The nearest 5 names", f"SELECT {distance} FROM people ORDER BY 1 LIMIT 5"
