"""Backends, driven through psql so that the benchmark needs no Python packages."""

import os
import subprocess
import uuid
from pathlib import Path
from typing import IO, cast

from settings import BenchError

PSQL = ["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def control_server(name: str, action: str) -> str:
    environment = os.environ | {"GPUGREP_SERVER": name}
    return subprocess.check_output(["tools/server", action], env=environment, text=True).strip()


class Backend:
    """A connection to one of tools/server's servers, whose gpugrep was built in `source`."""

    def __init__(self, server: str, source: str) -> None:
        self.server = server
        self.source = Path(source)
        self.folder = Path(control_server(server, "folder"))
        self.psql = subprocess.Popen(
            [*PSQL, f"--host={self.folder}/private", "--dbname=client_encoding=UTF8"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.marker = uuid.uuid4().hex
        self.pid = int(self.run("SELECT pg_backend_pid()"))

    def send(self, statements: str) -> None:
        print(f"{statements};\n\\echo {self.marker}", file=self.psql.stdin, flush=True)

    def receive(self, statements: str) -> str:
        lines: list[str] = []
        for line in cast(IO[str], self.psql.stdout):
            if line == self.marker + "\n":
                return "".join(lines).removesuffix("\n")
            lines.append(line)
        raise BenchError(f"this failed: {statements}")

    def run(self, statements: str) -> str:
        """The rows that the statements return, one a line."""
        self.send(statements)
        return self.receive(statements)

    def has_gpu(self) -> bool:
        """Asking for the GPU waits until it has started, or is known to be absent."""
        self.run("""
            SET gpugrep.device = gpu;
            DO $$ BEGIN PERFORM gpu_regex_match('a', 'a'); EXCEPTION WHEN OTHERS THEN END $$""")
        return self.run("SELECT state FROM gpugrep_devices") == "ready"


class Session:
    """The checkout's backend. With a baseline, its backend runs every statement too."""

    def __init__(self) -> None:
        self.checkout = Backend(os.environ["GPUGREP_SERVER"], ".")
        self.baseline = None
        if server := os.environ.get("BASELINE_SERVER"):
            self.baseline = Backend(server, os.environ["BASELINE_SOURCE"])
        self.backends = [self.checkout, *filter(None, [self.baseline])]

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        for backend in self.backends:
            backend.psql.communicate()

    def run(self, statements: str) -> str:
        for backend in self.backends:
            backend.send(statements)
        answers = [backend.receive(statements) for backend in self.backends]
        return answers[0]

    def copy(self, table: str, path: str | Path, file_format: str) -> None:
        self.run(f"\\copy {table} FROM {literal(os.path.abspath(path))} (FORMAT {file_format})")

    def copy_csv(self, table: str, path: str, columns: str) -> None:
        try:
            self.copy(table, path, "csv")
            if self.run(f"SELECT 1 FROM {table} LIMIT 1"):
                return
        except BenchError:
            pass
        raise BenchError(f"{path} must be CSV rows of {columns}, with no header")

    def warm(self, table: str) -> None:
        self.run(f"VACUUM (FREEZE, ANALYZE) {table}; CHECKPOINT; SELECT pg_prewarm('{table}')")
