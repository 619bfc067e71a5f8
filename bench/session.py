"""One backend, driven through psql so that the benchmark needs no Python packages."""

import subprocess
import uuid
from typing import IO, cast

from settings import BenchError

PSQL = ["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Session:
    def __init__(self) -> None:
        self.psql = subprocess.Popen(
            [*PSQL, "--dbname=client_encoding=UTF8"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.marker = uuid.uuid4().hex

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.psql.communicate()

    def run(self, statements: str) -> str:
        """The rows that the statements return, one a line."""
        print(f"{statements};\n\\echo {self.marker}", file=self.psql.stdin, flush=True)
        lines: list[str] = []
        for line in cast(IO[str], self.psql.stdout):
            if line == self.marker + "\n":
                return "".join(lines).removesuffix("\n")
            lines.append(line)
        raise BenchError(f"this failed: {statements}")

    def warm(self, table: str) -> None:
        self.run(f"VACUUM (FREEZE, ANALYZE) {table}; CHECKPOINT; SELECT pg_prewarm('{table}')")
