"""gpu_grep over one large value, beside ripgrep over the same text as a file."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from devices import LABELS, Devices
from logs import load_tables, log_patterns
from measure import Result, measure
from regex_peers import PEERS, export_lines, is_ascii, translate
from report import Table, figure, heading, paragraph
from session import Session, literal
from settings import BenchError, choose

DOCUMENT_BYTES = 200_000_000
EMULATED_BYTES = 1_000_000


@contextmanager
def loaded(session: Session, size: int) -> Iterator[int]:
    """Makes a value of about that size, and gives its size."""
    load_tables(session)
    session.run(rf"""
        CREATE UNLOGGED TABLE documents (body text);
        ALTER TABLE documents ALTER body SET STORAGE EXTERNAL;
        CREATE VIEW document_lines AS SELECT line FROM logs WHERE line NOT LIKE E'%\n%'
        LIMIT (SELECT {size} / avg(octet_length(line) + 1) FROM logs);
        INSERT INTO documents SELECT string_agg(line, E'\n') FROM document_lines;
        CHECKPOINT""")
    yield int(session.run("SELECT octet_length(body) FROM documents"))
    session.run("DROP TABLE documents; DROP VIEW document_lines")


def counting(pattern: str) -> str:
    return f"SELECT count(line) FROM documents, gpu_grep(body, {literal(pattern)})"


def with_ripgrep(file: Path, ascii_only: bool, pattern: str) -> Result | None:
    command = [
        "rg",
        "--no-config",
        "-j1",
        "-n",
        "--text",
        f"--regexp={translate(pattern)}",
        str(file),
    ]
    if ascii_only:
        command.append("--no-unicode")
    checked = subprocess.run(command, capture_output=True)
    if checked.returncode > 1:
        return None
    timed = measure(lambda: str(subprocess.run(command, stdout=subprocess.DEVNULL).returncode))
    return Result(str(checked.stdout.count(b"\n")), timed.ms)


def compare(session: Session, devices: Devices, size: int) -> None:
    heading("Grep: one large value")
    paragraph(
        f"The matching lines of a {figure(size / 1e6)} MB value, read from a table that stores it "
        "uncompressed. `rg -j1 -n` reads a cached file, and its output is thrown away."
    )
    has_ripgrep = "ripgrep" in choose("PEERS", list(PEERS)) and shutil.which("rg")
    ascii_only = is_ascii(session)
    report = Table(
        "Pattern", "Lines", "ripgrep", *(LABELS[d] for d in devices.names), "CPU / ripgrep"
    )
    with tempfile.TemporaryDirectory() as folder:
        file = export_lines(session, Path(folder), "document_lines") if has_ripgrep else None
        for name, pattern in log_patterns().items():
            peer = with_ripgrep(file, ascii_only, pattern) if file else None
            results = [devices.measure(device, counting(pattern)) for device in devices.names]
            if len({result.answer for result in [peer, *results] if result}) > 1:
                raise BenchError(f"the counts differ for {pattern}: {peer} and {results}")
            ours = results[0].ms
            theirs = peer.ms if peer else None
            report.add(
                [name, f"{int(results[0].answer):,}"],
                [theirs, *(r.ms for r in results), ours / theirs if ours and theirs else None],
            )
    report.end_with_means()


def run(session: Session, devices: Devices) -> None:
    with loaded(session, EMULATED_BYTES if devices.emulated else DOCUMENT_BYTES) as size:
        compare(session, devices, size)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    with loaded(session, DOCUMENT_BYTES):
        for name, pattern in log_patterns().items():
            yield name, counting(pattern)
