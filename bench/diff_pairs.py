"""Pairs of texts for the diff benchmark: revisions from git, and made-up ones."""

import random
import struct
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from session import Session

Pair = tuple[bytes, bytes]

LETTERS = b"abcdefghijklmnopqrstuvwxyz ETAOI"
BASES = b"ACGT"


def is_text(blob: bytes) -> bool:
    return b"\0" not in blob and blob.decode(errors="replace").encode() == blob


def revision_pairs(repository: str) -> Iterator[Pair]:
    """Each UTF-8 file before and after each commit that changed it, newest first."""
    git = ["git", "-C", repository]
    options = ["--format=", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=M"]
    log = subprocess.check_output([*git, "log", *options])
    batch = [*git, "cat-file", "--batch"]
    with subprocess.Popen(batch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        requests, replies = cast(IO[bytes], reader.stdin), cast(IO[bytes], reader.stdout)

        def read(name: bytes) -> bytes:
            requests.write(name + b"\n")
            requests.flush()
            reply = replies.readline().split()
            return b"\0" if reply[1] == b"missing" else replies.read(int(reply[2]) + 1)[:-1]

        for change in map(bytes.split, log.splitlines()):
            if change and change[0].startswith(b":100") and change[2] != change[3]:
                old, new = read(change[2]), read(change[3])
                if is_text(old) and is_text(new):
                    yield old, new


def size_of(pairs: list[Pair]) -> int:
    return sum(len(old) + len(new) for old, new in pairs)


class Maker:
    """Seeded, so that every run compares the same texts."""

    def __init__(self) -> None:
        self.random = random.Random(1)

    def letters(self, count: int, alphabet: bytes) -> bytes:
        return self.random.randbytes(count).translate(alphabet * (256 // len(alphabet)))

    def lines(self, count: int) -> list[bytes]:
        return [self.letters(10 + n * 7 % 60, LETTERS) + b"\n" for n in range(count)]

    def edited(self, tokens: list[bytes], edits: int, fresh: Callable[[], bytes]) -> Pair:
        """Each edit replaces, removes or adds one token."""
        new = tokens.copy()
        for place in self.random.sample(range(len(tokens)), edits):
            new[place] = self.random.choice([fresh(), b"", fresh() + tokens[place]])
        return b"".join(tokens), b"".join(new)

    def line_pair(self, count: int, edits: int) -> Pair:
        """Added lines are copies of others, so that none can be set aside before the search."""
        lines = self.lines(count)
        return self.edited(lines, edits, lambda: self.random.choice(lines))

    def unrelated_line_pair(self, count: int, distinct: int) -> Pair:
        lines = self.lines(distinct)
        old, new = (b"".join(self.random.choices(lines, k=count)) for _ in range(2))
        return old, new

    def letter_pair(self, count: int, percent: int | None, alphabet: bytes) -> Pair:
        """Unrelated, if no percentage of edits is given."""
        old = self.letters(count, alphabet)
        if percent is None:
            return old, self.letters(count, alphabet)
        tokens = list(struct.unpack(f"{count}c", old))
        return self.edited(tokens, count * percent // 100, lambda: self.letters(1, alphabet))


@contextmanager
def loaded(session: Session, pairs: list[Pair], path: Path) -> Iterator[None]:
    """Writes the pairs in COPY's binary format, and makes them the uncompressed table `pairs`."""
    with path.open("wb") as file:
        file.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
        for old, new in pairs:
            file.writelines(
                [struct.pack("!hi", 2, len(old)), old, struct.pack("!i", len(new)), new]
            )
        file.write(struct.pack("!h", -1))
    session.run("""
        CREATE UNLOGGED TABLE pairs (old text, new text);
        ALTER TABLE pairs ALTER old SET STORAGE EXTERNAL, ALTER new SET STORAGE EXTERNAL""")
    session.copy("pairs", path, "binary")
    session.warm("pairs")
    yield
    session.run("DROP TABLE pairs")
