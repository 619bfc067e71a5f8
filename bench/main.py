"""Runs each family's benchmark against the server that bench/run has started."""

import importlib
import os
import sys
from pathlib import Path

import baseline
import chart
from devices import Devices
from report import heading, paragraph
from session import Session, control_server
from settings import BenchError, choose, generated_rows

# Shared buffers must hold every table and index at once.
BUFFER_BYTES_PER_GENERATED_ROW = 600
BUFFER_BYTES_PER_FILE_BYTE = 4
SPARE_BUFFER_BYTES = 512 << 20


def enlarge_shared_buffers() -> None:
    if rows := os.environ.get("ROWS"):
        size = Path(rows).stat().st_size * BUFFER_BYTES_PER_FILE_BYTE
    else:
        size = generated_rows() * BUFFER_BYTES_PER_GENERATED_ROW
    with Session() as session:
        session.run(f"ALTER SYSTEM SET shared_buffers = '{(size + SPARE_BUFFER_BYTES) >> 20}MB'")
    for backend in session.backends:
        control_server(backend.server, "restart")


def prepare(session: Session) -> None:
    session.run("""
        CREATE EXTENSION gpugrep;
        CREATE EXTENSION pg_prewarm;
        LOAD 'gpugrep';
        SET client_min_messages = warning;
        SET jit = off;
        SET max_parallel_workers_per_gather = 0;
        SET synchronize_seqscans = off;
        SET maintenance_work_mem = '1GB';
        SET gpugrep.enable_operators = off""")
    for samples in ["logs", "sequences", "names"]:
        session.run(Path(f"tools/samples/{samples}.sql").read_text())


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return os.uname().machine


def draw_chart(version: str, devices: Devices) -> None:
    path = Path(os.environ.get("CHART") or "build/bench.svg")
    gpu = devices.description if "gpu" in devices.names and not devices.emulated else "none"
    notes = [
        "Speed as a multiple of each group's first bar: longer is faster.",
        "gpugrep's times are whole queries. Libraries get text that is already in memory.",
        f"PostgreSQL {version.split()[0]}, one core of {processor()}. GPU: {gpu}.",
    ]
    if chart.draw(path, notes):
        print(f"The chart is in {path}.", file=sys.stderr)


def main() -> None:
    known = sorted(path.stem for path in Path("bench/families").glob("*.py"))
    families = choose("FAMILIES", known)
    enlarge_shared_buffers()
    with Session() as session:
        prepare(session)
        devices = Devices(session)
        version = session.run("SHOW server_version")
        paragraph(f"PostgreSQL {version} on {processor()}. GPU: {devices.description}.")
        paragraph(
            "Times are whole queries in milliseconds, in one backend, with the table in shared "
            "buffers and JIT off. Each is the median of up to seven runs; no run starts after the "
            "first second and a half."
        )
        if session.baseline:
            paragraph(f"The baseline is `{os.environ['BASELINE']}`. The two builds take turns.")
        for family in families:
            module = importlib.import_module(f"families.{family}")
            if session.baseline and hasattr(module, "queries"):
                heading(f"{family.capitalize()} on the CPU, beside the baseline")
                baseline.compare(session, module.queries(session, devices))
            else:
                module.run(session, devices)
    draw_chart(version, devices)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
