"""Similarity joins and nearest names, beside RapidFuzz."""

import csv
import importlib
import os
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import chart
from devices import LABELS, Devices
from host_time import backend_ms, clocked_driver, device_process_ms
from measure import Result, measure, ratio
from report import NAME_WIDTH, Table, heading, paragraph
from session import Session
from settings import BenchError, scaled

REGISTRIES = Path("/usr/share/ieee-data")
NAMES = 30_000
PROBES = 10_000
BARCODES = 200_000
MANY_NAMES = 1_000_000
WORDS_PER_NAME = 3

# RapidFuzz is timed on as many of the first list's rows as make this many pairs.
PEER_PAIRS = 60_000_000
PEER_NEAREST_PAIRS = 10_000_000

# Host time is taken on this many made-up names a side, and on four times as many.
HOST_NAMES = 5_000
HOST_RUNS = 3

Lists = dict[str, list[str]]


@dataclass
class Workload:
    name: str
    left: str
    right: str
    distance: int | None = None
    similarity: float | None = None  # with neither, each left row's nearest is looked for

    @property
    def is_nearest(self) -> bool:
        return self.distance is None and self.similarity is None

    def query(self, condition: str = "true") -> str:
        if self.is_nearest:
            return f"""
                SELECT sum(d) FROM {self.left} a, LATERAL (
                    SELECT b.id, gpu_edit_distance(a.name, b.name) AS d FROM {self.right} b
                    ORDER BY d LIMIT 1) nearest WHERE {condition}"""
        bound = f"gpu_edit_distance(a.name, b.name) <= {self.distance}"
        if self.similarity is not None:
            bound = f"gpu_edit_similarity(a.name, b.name) >= {self.similarity}"
        return (
            f"SELECT count(*) FROM {self.left} a JOIN {self.right} b ON {bound} WHERE {condition}"
        )


BASE = Workload("Names, distance 2", "names", "names", 2)
LARGE = Workload("Made-up names, distance 2", "many_left", "many_right", 2)
WORKLOADS = [
    Workload("Names, distance 1", "names", "names", 1),
    BASE,
    Workload("Names, distance 3", "names", "names", 3),
    Workload("Names, similarity 0.85", "names", "names", similarity=0.85),
    Workload("Barcodes, distance 1", "reads", "barcodes", 1),
    Workload("The nearest to misspelt names", "misspelt", "names"),
    Workload("The nearest to made-up names", "strangers", "names"),
    LARGE,
]


def registered_names(chance: random.Random) -> list[str]:
    """The organisations in Debian's ieee-data, or without that, words of random syllables."""
    names: set[str] = set()
    for path in sorted(REGISTRIES.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            names.update(" ".join(row["Organization Name"].split()) for row in csv.DictReader(file))
    if not names:
        syllables = [a + b + c for a in "bcdfghklmnprstvz" for b in "aeiou" for c in ("", *"lnrs")]
        words = ["".join(chance.choices(syllables, k=3)).title() for _ in range(NAMES)]
        names = {" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(NAMES)}
    return chance.sample(sorted(names), min(len(names), scaled(NAMES)))


def misspelt(text: str, alphabet: str, edits: int, chance: random.Random) -> str:
    for _ in range(edits):
        at = chance.randrange(len(text) + 1)
        added, dropped = chance.choice([(1, 0), (0, 1), (1, 1)])
        text = text[:at] + chance.choice(alphabet) * added + text[at + dropped :]
    return text


def count_many_names() -> int:
    count = os.environ.get("NAMES") or str(scaled(MANY_NAMES))
    if not count.isdecimal() or int(count) == 0:
        raise BenchError(f"NAMES must be a number of rows, not {count}")
    return int(count)


def make_lists() -> Lists:
    chance = random.Random(1)
    names = registered_names(chance)
    words = [word for name in names for word in name.split()]  # each as common as it is there

    def made_up(count: int) -> list[str]:
        columns = [chance.choices(words, k=count) for _ in range(WORDS_PER_NAME)]
        return [" ".join(parts) for parts in zip(*columns, strict=True)]

    barcodes = ["".join(chance.choices("ACGT", k=16)) for _ in range(scaled(BARCODES))]
    reads = [
        (misspelt(code, "ACGT", chance.randrange(2), chance) + "A")[:16]
        for code in chance.choices(barcodes, k=len(barcodes))
    ]
    return {
        "names": names,
        "misspelt": [
            misspelt(name, "aeinorst", chance.randint(1, 3), chance)
            for name in chance.choices(names, k=scaled(PROBES))
        ],
        "strangers": made_up(scaled(PROBES)),
        "barcodes": barcodes,
        "reads": reads,
        "many_left": made_up(count_many_names()),
        "many_right": made_up(count_many_names()),
    }


@contextmanager
def loaded(session: Session) -> Iterator[Lists]:
    lists = make_lists()
    for table, texts in lists.items():
        session.run(f"CREATE UNLOGGED TABLE {table} (id integer, name text NOT NULL)")
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(enumerate(texts))
            file.flush()
            session.copy(table, file.name, "csv")
        session.warm(table)
    session.run("SET work_mem = '256MB'")
    yield lists
    session.run(f"RESET work_mem; DROP TABLE {', '.join(lists)}")


def peer_job(workload: Workload, left: list[str], right: list[str]) -> Callable[[], Any] | None:
    """What RapidFuzz is timed on, or None if it is not installed."""
    try:
        importlib.import_module("numpy")
        process = importlib.import_module("rapidfuzz.process")
        levenshtein = importlib.import_module("rapidfuzz.distance.Levenshtein")
    except ImportError:
        return None
    if workload.is_nearest:
        return lambda: [process.extractOne(a, right, scorer=levenshtein.distance) for a in left]
    if workload.similarity is None:
        options = {"scorer": levenshtein.distance, "score_cutoff": workload.distance, "dtype": "u1"}
    else:
        # Its cutoff is a single-precision number, which loses the pairs that are right on it.
        cutoff = workload.similarity - 1e-6
        options = {"scorer": levenshtein.normalized_similarity, "score_cutoff": cutoff}
    return lambda: process.cdist(left, right, workers=1, **options)


def time_peer(session: Session, workload: Workload, lists: Lists) -> float | None:
    """Checks its answer on a slice, and scales its time to the whole."""
    left, right = lists[workload.left], lists[workload.right]
    rows = min(len(left), (PEER_NEAREST_PAIRS if workload.is_nearest else PEER_PAIRS) // len(right))
    job = peer_job(workload, left[: max(rows, 1)], right)
    if job is None or rows == 0:
        return None
    found = job()
    if workload.is_nearest:
        theirs = sum(best[1] for best in found)
    else:
        theirs = (found > 0 if workload.distance is None else found <= workload.distance).sum()
    ours = session.run(f"SET gpugrep.device = cpu; {workload.query(f'a.id < {rows}')}")
    if int(ours) != theirs:
        raise BenchError(f"RapidFuzz has {theirs}, and gpugrep {ours}, for: {workload.name}")
    ms = measure(lambda: str(len(job())), most_runs=3).ms
    return ms and ms * len(left) / rows


def time_host(session: Session, rows: int) -> tuple[float, int]:
    """The least host time of the large join's first rows on the GPU, and their matches."""
    backend = session.checkout
    for side in (LARGE.left, LARGE.right):
        session.run(f"CREATE TEMP TABLE few_{side} AS SELECT * FROM {side} WHERE id < {rows}")
        session.run(f"ANALYZE few_{side}")
    few = replace(LARGE, left=f"few_{LARGE.left}", right=f"few_{LARGE.right}")
    session.run("SET gpugrep.device = gpu; SELECT gpugrep_stats_reset()")
    times = []
    for _ in range(HOST_RUNS):
        before = backend_ms(backend) + device_process_ms(backend)
        matches = int(session.run(few.query()))
        times.append(backend_ms(backend) + device_process_ms(backend) - before)
    if session.run("SELECT DISTINCT device FROM gpugrep_stats WHERE rows > 0") != "gpu":
        raise BenchError(f"the GPU did not run: {few.query()}")
    session.run(f"DROP TABLE {few.left}, {few.right}")
    return min(times), matches


def report_host_time(session: Session, devices: Devices, names: int) -> None:
    if not shutil.which(os.environ.get("NVCC", "nvcc")):
        return
    emulated = devices.emulated or "gpu" not in devices.names
    paragraph(
        f"Host time on the {'emulated' if emulated else 'real'} driver: the CPU time of the "
        "backend, plus that of the device process outside the driver. It is not a GPU's speed."
    )
    most = min(names, 4 * HOST_NAMES)
    with clocked_driver(session.checkout, emulated):
        report = Table("Rows".ljust(21), "Matches".rjust(10), "Host time", "For each row, in µs")
        for rows in (max(most // 4, 1), most):
            ms, matches = time_host(session, rows)
            report.add([f"{rows:,} by {rows:,}", f"{matches:,}"], [ms, 1000 * ms / (2 * rows)])
        report.end()


def run(session: Session, devices: Devices) -> None:
    heading("Similarity joins")
    paragraph(
        "`work_mem` is 256 MB. RapidFuzz runs `cdist` with a cutoff, or `extractOne`, on one core. "
        f"It is timed on {PEER_PAIRS:,} pairs, or {PEER_NEAREST_PAIRS:,}, and scaled to them all. "
        "The answer is the count of matches, or the sum of the nearest names' distances."
    )
    columns = ["RapidFuzz", *(LABELS[device] for device in devices.names), "RapidFuzz / CPU"]
    times: dict[str, float | None] = {}
    with loaded(session) as lists:
        report = Table(
            "Join".ljust(NAME_WIDTH // 2), "Rows".rjust(21), "Answer".rjust(10), *columns
        )
        for workload in WORKLOADS:
            results: dict[str, Result] = {
                device: devices.measure(device, workload.query()) for device in devices.names
            }
            if len({result.answer for result in results.values()}) > 1:
                raise BenchError(f"the answers differ for {workload.name}: {results}")
            peer = None if workload is LARGE else time_peer(session, workload, lists)
            ours = {device: result.ms for device, result in results.items()}
            times[workload.name] = ours["cpu"]
            sizes = f"{len(lists[workload.left]):,} by {len(lists[workload.right]):,}"
            report.add(
                [workload.name, sizes, f"{int(results['cpu'].answer):,}"],
                [peer, *ours.values(), ratio(peer, ours["cpu"])],
            )
            if workload.left == "names":
                chart.record("Similarity joins", {"RapidFuzz": peer, **ours})
        report.end()
        growth = ratio(times[LARGE.name], times[BASE.name])
        paragraph(f"On the CPU, the last join takes {growth:.0f} times as long as the second.")
        report_host_time(session, devices, len(lists[LARGE.left]))
