"""Other ways to count the rows of the table logs that match a pattern.

Each function sets one peer up and returns its counter, or None if the peer cannot run here. A
counter returns None for a pattern that the peer does not support.
"""

import functools
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from logs import log_patterns
from measure import Result, measure, measure_query
from report import paragraph
from session import PSQL, Session, literal
from settings import choose

Counter = Callable[[str], Result | None]

# The peers have no start-of-word or end-of-word escape. A plain boundary means the same next to
# a word character, and the comparison of counts shows when it does not.
BOUNDARIES = {r"\m": r"\b", r"\M": r"\b", r"\y": r"\b", r"\Y": r"\B"}


def translate(pattern: str) -> str:
    return re.sub(r"\\.", lambda escape: BOUNDARIES.get(escape[0], escape[0]), pattern)


def export_lines(session: Session, folder: Path, table: str = "logs") -> Path | None:
    path = folder / table
    if not path.exists():
        if session.run(rf"SELECT 1 FROM {table} WHERE line IS NULL OR line LIKE E'%\n%' LIMIT 1"):
            return None
        query = f"SELECT line FROM {table}"
        subprocess.run([*PSQL, "--set=FETCH_COUNT=10000", "-c", query, "-o", path], check=True)
    return path


def is_ascii(session: Session) -> bool:
    return not session.run("SELECT 1 FROM logs WHERE length(line) < octet_length(line) LIMIT 1")


def pg_trgm(session: Session, _: Path) -> Counter | None:
    if not session.run("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_trgm'"):
        return None
    started = time.perf_counter()
    session.run("""
        CREATE EXTENSION IF NOT EXISTS pg_trgm;
        CREATE INDEX trigrams ON logs USING gin (line gin_trgm_ops)""")
    seconds = time.perf_counter() - started
    size = session.run("SELECT pg_size_pretty(8192 * pg_prewarm('trigrams'))")
    paragraph(f"pg_trgm's index took {seconds:.0f} s to build and holds {size}.")

    def count(pattern: str) -> Result:
        session.run("SET enable_bitmapscan = on")
        result = measure_query(
            session, f"SELECT count(*) FROM logs WHERE line ~ {literal(pattern)}"
        )
        session.run("SET enable_bitmapscan = off")
        return result

    return count


def ripgrep(session: Session, folder: Path) -> Counter | None:
    if not shutil.which("rg") or not (lines := export_lines(session, folder)):
        return None
    command = ["rg", "--no-config", "--threads=1", "--text", "--count", "--include-zero"]
    if is_ascii(session):
        command.append("--no-unicode")
    version = subprocess.check_output(["rg", "--version"], text=True).splitlines()[0]
    paragraph(f"{version} is timed as a whole process, on one cached file of the lines.")

    def count(pattern: str) -> Result | None:
        search = [*command, f"--regexp={translate(pattern)}", str(lines)]
        result = measure(
            lambda: subprocess.run(search, capture_output=True, text=True).stdout.strip()
        )
        return result if result.answer else None

    return count


def build_hyperscan(folder: Path, name: str = "hyperscan_rows") -> Path | None:
    program = folder / name
    probe = ["cc", "-fsyntax-only", "-include", "hs/hs.h", "-xc", "/dev/null"]
    if subprocess.run(probe, capture_output=True).returncode != 0:
        return None
    subprocess.run(["cc", "-O2", "-o", program, f"bench/peers/{name}.c", "-lhs"], check=True)
    return program


def run_hyperscan(
    program: Path, lines: Path, ascii_only: bool, patterns: list[str]
) -> tuple[Result, float] | None:
    """The median pass, and the milliseconds of compiling."""
    command = [str(program), str(lines), "ascii" if ascii_only else "utf8"]
    scan = subprocess.run([*command, *map(translate, patterns)], stdout=subprocess.PIPE, text=True)
    if scan.returncode != 0:
        return None
    compiling, *rest = scan.stdout.splitlines()
    passes = sorted((line.split() for line in rest), key=lambda p: float(p[1]))
    matches, ms = passes[len(passes) // 2]
    return Result(matches, float(ms)), float(compiling)


def hyperscan(session: Session, folder: Path) -> Counter | None:
    if not (program := build_hyperscan(folder)) or not (lines := export_lines(session, folder)):
        return None
    ascii_only = is_ascii(session)
    paragraph("Hyperscan is called once a row, on rows already in memory; compiling is not timed.")

    def count(pattern: str) -> Result | None:
        outcome = run_hyperscan(program, lines, ascii_only, [pattern])
        return outcome[0] if outcome else None

    return count


PEERS = {"pg_trgm": pg_trgm, "ripgrep": ripgrep, "hyperscan": hyperscan}


@functools.cache
def measure_peers(session: Session) -> dict[str, Counter]:
    """Runs the chosen peers on every pattern, once for all families, and leaves no index behind."""
    peers: dict[str, Counter] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in choose("PEERS", list(PEERS)):
            if count := PEERS[name](session, Path(folder)):
                peers[name] = {pattern: count(pattern) for pattern in log_patterns().values()}.get
            else:
                paragraph(f"{name} is skipped: it is not installed, or a row is not one line.")
    if "pg_trgm" in peers:
        session.run("DROP INDEX trigrams")
    return peers
