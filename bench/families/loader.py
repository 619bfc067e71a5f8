"""gpugrep-load, beside psql's \\copy of the same rows."""

import gzip
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from devices import Devices
from logs import load_tables
from measure import take_turns
from report import Table, figure, heading, paragraph
from session import PSQL, Session, literal
from settings import BenchError

PATIENCE_MS = 4000


def run(session: Session, devices: Devices) -> None:
    load_tables(session)
    backend = session.checkout
    where = f"--host={backend.folder}/private"
    backend.run("CREATE TABLE loaded (file text, line_no bigint, line text)")

    def timed(*command: str | Path) -> tuple[float, str]:
        backend.run("TRUNCATE loaded; CHECKPOINT")
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        ms = 1000 * (time.perf_counter() - started)
        return ms, backend.run("SELECT count(*), sum(line_no # hashtext(line)) FROM loaded")

    with tempfile.TemporaryDirectory() as folder:
        plain, zipped, rows = (Path(folder, name) for name in ["a.log", "a.log.gz", "rows"])
        subprocess.run([*PSQL, where, "-c", "SELECT line FROM logs", "-o", plain], check=True)
        with plain.open("rb") as source, gzip.open(zipped, "wb", compresslevel=1) as target:
            shutil.copyfileobj(source, target)
        loader = [str(backend.folder / "bin/gpugrep-load"), where, "lines", "loaded"]
        timed(*loader, plain)
        backend.run(f"\\copy loaded TO {literal(str(rows))}")
        copy = f"\\copy loaded FROM {literal(str(rows))}"
        jobs = {
            "`\\copy`": lambda: timed(*PSQL, where, "-c", copy),
            "`gpugrep-load`": lambda: timed(*loader, plain),
            "`gpugrep-load`, gzipped": lambda: timed(*loader, zipped),
        }
        results = take_turns(jobs, PATIENCE_MS)
        size = plain.stat().st_size
    backend.run("DROP TABLE loaded")
    if len({answer for runs in results.values() for _, answer in runs}) > 1:
        raise BenchError(f"the loaded rows differ: {results}")

    heading("Loading")
    paragraph(f"{figure(size / 1e6)} MB of log lines, into a logged table. The least time counts.")
    report = Table("Program", "ms", "Beside `\\copy`")
    least = {name: min(runs)[0] for name, runs in results.items()}
    for name, ms in least.items():
        report.add([name], [ms, ms / least["`\\copy`"]])
    report.end()
