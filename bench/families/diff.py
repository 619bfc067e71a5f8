"""The diff functions beside libgit2 and GNU diff, and gpu_edit_distance beside edlib."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import chart
from devices import LABELS, Devices
from diff_pairs import BASES, LETTERS, Maker, Pair, loaded, revision_pairs, size_of
from measure import Result, measure, measure_query, ratio
from report import Table, figure, heading, paragraph
from session import Session
from settings import FULL_SIZE, BenchError, generated_rows

# The sizes below are for the full SIZE, and shrink with it. The emulated driver gets little.
EMULATED_SIZE = 20_000

REVISION_BYTES = 100_000_000
LEVENSHTEIN_CHARACTERS = 255

# Pairs, characters in each text, the percentage of edits or None if unrelated, and the alphabet.
DISTANCES = [
    (100_000, 20, 10, LETTERS),
    (30_000, 100, 5, LETTERS),
    (30_000, 100, 5, BASES),
    (30_000, 100, None, LETTERS),
    (2_000, 1_000, 5, LETTERS),
    (200, 10_000, 1, LETTERS),
    (200, 10_000, 1, BASES),
    (200, 10_000, 3, BASES),
    (100, 10_000, 10, BASES),
    (100, 10_000, 30, BASES),
    (40, 10_000, None, BASES),
    (40, 10_000, None, LETTERS),
    (2, 100_000, 10, BASES),
]

# Pairs, tokens in each text, the percentage of edits, and the unit.
DIFFS = [
    (1_000, 100, 5, "line"),
    (10, 10_000, 1, "line"),
    (10, 10_000, 20, "line"),
    (3_000, 100, 5, "char"),
    (50, 10_000, 1, "char"),
    (50, 10_000, 20, "char"),
    (1, 300_000, 20, "char"),
]


DISTANCE_QUERY = "SELECT sum(gpu_edit_distance(old, new)) FROM pairs"


def stats_query(unit: str) -> str:
    return f"SELECT sum(added + removed) FROM pairs, gpu_diff_stats(old, new, '{unit}')"


def unified_query() -> str:
    return "SELECT sum(octet_length(gpu_diff_unified(old, new))) FROM pairs"


def check_same(what: str, results: list[Result | None]) -> None:
    if len({result.answer for result in results if result}) > 1:
        raise BenchError(f"the answers differ for {what}: {results}")


def verdict(times: dict[str, float | None]) -> str:
    gain = ratio(times["cpu"], times.get("gpu"))
    if gain is None:
        return "-"
    return f"GPU, {figure(gain)}x" if gain > 1 else f"CPU, {figure(1 / gain)}x"


@dataclass
class Bench:
    session: Session
    devices: Devices
    folder: Path
    share: float  # of the full size

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.share))

    def shape(self, count: int, length: int) -> tuple[int, int]:
        """Fewer pairs for a smaller SIZE, and then shorter ones."""
        return self.scaled(count), min(length, self.scaled(count * length))

    @property
    def labels(self) -> list[str]:
        return [LABELS[device] for device in self.devices.names]

    def loaded(self, pairs: list[Pair]) -> AbstractContextManager[None]:
        return loaded(self.session, pairs, self.folder / "pairs")

    def times(self, query: str, *peers: Result | None) -> dict[str, float | None]:
        """On each device, whose answer must be that of the others and the peers."""
        results = {device: self.devices.measure(device, query) for device in self.devices.names}
        check_same(query, [*results.values(), *peers])
        return {device: result.ms for device, result in results.items()}

    def build_peer(self, name: str, header: str, variant: str = "") -> Path | None:
        probe = ["cc", "-fsyntax-only", "-include", header, "-xc", "/dev/null"]
        library = name.removeprefix("lib")
        if subprocess.run(probe, capture_output=True).returncode != 0:
            paragraph(f"{name} is skipped: it is not installed (Debian's lib{library}-dev).")
            return None
        sources = ["bench/peers/pairs_peer.c", f"bench/peers/pairs_{name}{variant}.c"]
        program = self.folder / name
        subprocess.run(["cc", "-O2", "-Isrc", "-o", program, *sources, f"-l{library}"], check=True)
        paragraph(f"{name} is timed on pairs that are already in memory.")
        return program

    def run_peer(self, program: Path | None) -> Result | None:
        if program is None:
            return None
        lines = subprocess.check_output([program, self.folder / "pairs"], text=True).splitlines()
        passes = sorted((line.split() for line in lines), key=lambda fields: float(fields[1]))
        total, ms = passes[len(passes) // 2]
        return Result(total, float(ms))


def read_revisions(most_bytes: int) -> list[Pair]:
    repository = os.environ.get("REPOSITORY")
    if not repository and not Path(".git").exists():
        return []
    pairs: list[Pair] = []
    try:
        for pair in revision_pairs(repository or "."):
            pairs.append(pair)
            if (most_bytes := most_bytes - size_of([pair])) <= 0:
                break
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"cannot read the git repository {repository or '.'}: {error}") from error
    return pairs


def compare_revisions(bench: Bench) -> None:
    heading("Diff: real revisions")
    wanted = bench.scaled(REVISION_BYTES)
    if not (pairs := read_revisions(wanted)):
        paragraph("This is skipped: REPOSITORY must name a git repository that has changed files.")
        return
    copies = max(1, wanted // size_of(pairs))
    size = copies * size_of(pairs)
    paragraph(
        f"{len(pairs):,} pairs from `{os.environ.get('REPOSITORY') or '.'}`, stored uncompressed"
        f"{f' {copies:,} times over' if copies > 1 else ''}. Rates are in MB/s of both texts, "
        f"{figure(size / 1e6)} MB in all."
    )
    program = bench.build_peer("libgit2", "git2.h")
    with bench.loaded(pairs * copies):
        theirs = bench.run_peer(program)
        lines = int(bench.devices.measure("cpu", stats_query("line")).answer)
        if theirs and int(theirs.answer) < lines:
            raise BenchError(f"libgit2 changes {theirs.answer} lines, and gpugrep {lines}")
        if theirs:
            paragraph(f"gpugrep changes {lines:,} lines, and libgit2 {int(theirs.answer):,}.")
        report = Table("Query", "libgit2", *bench.labels, "CPU / libgit2")
        for name, query, peer_ms in [
            ("`gpu_diff_stats`", stats_query("line"), theirs.ms if theirs else None),
            ("`gpu_diff_unified`", unified_query(), theirs.ms if theirs else None),
            ("`gpu_diff_stats` by word", stats_query("word"), None),
        ]:
            times = bench.times(query)
            if peer_ms:
                chart.record("Diff of revisions", {"libgit2": peer_ms, **times})
            rates = [ratio(size / 1e3, ms) for ms in [peer_ms, *times.values()]]
            report.add([name], [*rates, ratio(peer_ms, times["cpu"])])
        report.end()


def gnu_diff(bench: Bench, pair: Pair) -> Result:
    paths = [bench.folder / "old", bench.folder / "new"]
    for path, text in zip(paths, pair, strict=True):
        path.write_bytes(text)

    def count_changes() -> str:
        patch = subprocess.run(["diff", "--minimal", "-u", *paths], stdout=subprocess.PIPE).stdout
        return str(patch.count(b"\n+") + patch.count(b"\n-") - 1)

    return measure(count_changes)


def compare_large_pairs(bench: Bench) -> None:
    heading("Diff: one large pair")
    paragraph("`gpu_diff_unified`, in ms. GNU diff is timed as a whole process, on cached files.")
    query = r"SELECT regexp_count(gpu_diff_unified(old, new), '\n[-+]') - 1 FROM pairs"
    report = Table("Pair", "`diff --minimal`", *bench.labels, "`diff` / CPU")

    lines, changes = bench.scaled(1_000_000), bench.scaled(1_000)
    pair = Maker().line_pair(lines, changes)
    with bench.loaded([pair]):
        theirs = gnu_diff(bench, pair)
        check_same(query, [theirs, Result(bench.session.run(query), None)])
        times = bench.times(unified_query())
    chart.record("Diff of one large pair", {"GNU diff --minimal": theirs.ms} | times)
    report.add(
        [f"{lines:,} lines, {changes:,} changes"],
        [theirs.ms, *times.values(), ratio(theirs.ms, times["cpu"])],
    )

    # GNU diff would take longer over this than all the rest of the benchmark.
    lines = bench.scaled(100_000)
    with bench.loaded([Maker().unrelated_line_pair(lines, 50)]):
        times = bench.times(unified_query())
    report.add([f"{lines:,} unrelated lines of 50 kinds"], [None, *times.values(), None])
    report.end()


def compare_sizes(bench: Bench) -> None:
    heading("Diff: each device by size")
    paragraph("Counting the changed tokens with each function, in ms.")
    report = Table("Pairs", "Function", "Faster", *bench.labels)
    for full_count, full_length, percent, unit in DIFFS:
        count, length = bench.shape(full_count, full_length)
        maker = Maker()
        pairs = [
            maker.line_pair(length, length * percent // 100)
            if unit == "line"
            else maker.letter_pair(length, percent, LETTERS)
            for _ in range(count)
        ]
        name = f"{count:,} of {length:,} {unit}s, {percent}% edits"
        rows = f"SELECT count(*) FROM pairs, gpu_diff(old, new, '{unit}') WHERE op <> '='"
        with bench.loaded(pairs):
            for function, query in [("`gpu_diff_stats`", stats_query(unit)), ("`gpu_diff`", rows)]:
                times = bench.times(query)
                report.add([name, function, verdict(times)], list(times.values()))
    report.end()


def distance_pairs(bench: Bench) -> Iterator[tuple[str, int, list[Pair]]]:
    """Each workload's name, its texts' length and its pairs."""
    for full_count, full_length, percent, alphabet in DISTANCES:
        count, length = bench.shape(full_count, full_length)
        name = f"{length:,} {'bases' if alphabet == BASES else 'letters'}, "
        name += "unrelated" if percent is None else f"{percent}% edits"
        maker = Maker()
        yield name, length, [maker.letter_pair(length, percent, alphabet) for _ in range(count)]


def compare_distances(bench: Bench) -> None:
    heading("Edit distance")
    program = bench.build_peer("edlib", "edlib.h")
    paragraph("Rates are in pairs a second.")
    bench.session.run("CREATE EXTENSION IF NOT EXISTS fuzzystrmatch")
    peers = ["edlib", "`levenshtein`"]
    report = Table("Pairs", "Faster", *peers, *bench.labels, *(f"CPU / {peer}" for peer in peers))
    for name, length, pairs in distance_pairs(bench):
        with bench.loaded(pairs):
            results = [bench.run_peer(program), None]
            if 2 * length <= LEVENSHTEIN_CHARACTERS:
                stock = "SELECT sum(levenshtein(old, new)) FROM pairs"
                results[1] = measure_query(bench.session, stock)
            times = bench.times(DISTANCE_QUERY, *results)
        theirs = [result.ms if result else None for result in results]
        chart.record("Edit distance", {"edlib": theirs[0]} | times)
        rates = [ratio(1e3 * len(pairs), ms) for ms in [*theirs, *times.values()]]
        report.add([name, verdict(times)], [*rates, *(ratio(ms, times["cpu"]) for ms in theirs)])
    report.end()


def run(session: Session, devices: Devices) -> None:
    size = min(generated_rows(), EMULATED_SIZE if devices.emulated else FULL_SIZE)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(session, devices, Path(folder), size / FULL_SIZE)
        compare_revisions(bench)
        compare_large_pairs(bench)
        compare_sizes(bench)
        compare_distances(bench)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    share = min(generated_rows() / FULL_SIZE, 1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(session, devices, Path(folder), share)
        if revisions := read_revisions(bench.scaled(REVISION_BYTES)):
            with bench.loaded(revisions):
                yield "Revisions, `gpu_diff_stats`", stats_query("line")
                yield "Revisions, `gpu_diff_unified`", unified_query()
                yield "Revisions, by word", stats_query("word")
        with bench.loaded([Maker().line_pair(bench.scaled(1_000_000), bench.scaled(1_000))]):
            yield "One large pair", unified_query()
        with bench.loaded([Maker().unrelated_line_pair(bench.scaled(100_000), 50)]):
            yield "Unrelated lines", unified_query()
        for name, _, pairs in distance_pairs(bench):
            with bench.loaded(pairs):
                yield f"Distance: {name}", DISTANCE_QUERY
