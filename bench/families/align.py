"""Scores in each mode beside parasail, and whole alignments of one long pair."""

import gzip
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import chart
from devices import LABELS, Devices
from measure import Result
from report import Table, heading, paragraph
from session import PSQL, Session, literal
from settings import FULL_SIZE, BenchError, generated_rows

QUERY_LENGTHS = [150, 400, 1000]
OTHER_MODES = ["global", "infix", "overlap"]
PEER_SHARE = 6  # in those, parasail is timed on one row in so many

# At the full size. The emulated driver gets little enough to finish in seconds.
PROTEINS = 3000
READS = 20_000
NAMES = 200_000
LONG_PAIR_BASES = 50_000
EMULATED_SIZE = 20_000

LONG_PAIR_QUERIES = {
    f"`{function}`": f"SELECT md5({function}(seq, query, 'DNA')::text) FROM long_pair"
    for function in ["gpu_sw_score", "gpu_sw_align"]
}
GLOBAL_PAIR_QUERIES = {
    f"`{function}`, global": (
        f"SELECT md5({function}(seq, query, 'global', 'DNA')::text) FROM long_pair"
    )
    for function in ["gpu_align_score", "gpu_align"]
}


@dataclass
class Workload:
    name: str
    table: str
    query: str  # SQL, as is the matrix
    matrix: str = "NULL"
    mode: str = "local"

    def summing(self) -> str:
        call = (
            f"gpu_sw_score(seq, {self.query}, {self.matrix})"
            if self.mode == "local"
            else f"gpu_align_score(seq, {self.query}, '{self.mode}', {self.matrix})"
        )
        return f"SELECT sum({call}) FROM {self.table}"

    def cells(self, session: Session) -> int:
        size = f"SELECT sum(length(seq)::bigint * length({self.query})) FROM {self.table}"
        return int(session.run(size))

    def for_peer(self) -> "Workload":
        if self.mode == "local":
            return self
        rows = f"SELECT count(*) / {PEER_SHARE} + 1 FROM {self.table}"
        return replace(self, table=f"(TABLE {self.table} LIMIT ({rows})) AS share")


class Parasail:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.program = folder / "parasail_pairs"
        probe = ["cc", "-fsyntax-only", "-include", "parasail.h", "-xc", "/dev/null"]
        self.present = subprocess.run(probe, capture_output=True).returncode == 0
        if not self.present:
            paragraph("parasail is skipped: it is not installed (Debian's libparasail-dev).")
            return
        source = "bench/peers/parasail_pairs.c"
        subprocess.run(["cc", "-O2", "-Isrc", "-o", self.program, source, "-lparasail"], check=True)

    def write_blosum62(self) -> Path:
        """parasail's own copy scores X and B differently, so it is given gpugrep's."""
        source = Path("src/align/engine/matrices.c").read_text().partition("blosum62[] =")[2]
        path = self.folder / "blosum62"
        path.write_text("".join(source.partition(";")[0].split('"')[1::2]).replace("\\n", "\n"))
        return path

    def measure(self, workload: Workload) -> tuple[str, Result | None]:
        """The fastest function that gives right scores, and what it does."""
        if not self.present:
            return "-", None
        pairs = self.folder / "pairs"
        query = f"COPY (SELECT seq, {workload.query} FROM {workload.table}) TO STDOUT"
        subprocess.run([*PSQL, "-o", pairs], input=query, text=True, check=True)
        matrix = "none" if workload.matrix == "NULL" else str(self.write_blosum62())
        command = [str(self.program), str(pairs), matrix, workload.mode]
        name, ms, total = subprocess.check_output(command, text=True).split()
        return f"`{name}`", Result(total, float(ms))


def read_fasta(path: str) -> list[str]:
    data = Path(path).read_bytes()
    text = (gzip.decompress(data) if path.endswith(".gz") else data).decode("utf-8-sig")
    records = ("\n" + text).split("\n>")[1:]
    sequences = ["".join(record.partition("\n")[2].split()).upper() for record in records]
    if not sequences or not all(sequences):
        raise BenchError(f"{path} must be a FASTA file with no empty sequence")
    return sequences


def load_proteins(session: Session, count: int) -> list[Workload]:
    session.run("DROP TABLE IF EXISTS proteins; CREATE UNLOGGED TABLE proteins (seq text)")
    if path := os.environ.get("PROTEINS"):
        rows = ", ".join(f"({literal(seq)})" for seq in read_fasta(path))
        session.run(f"INSERT INTO proteins VALUES {rows}")
    else:
        session.run(f"""
            INSERT INTO proteins SELECT pg_temp.protein(n) FROM generate_series(1, {count}) n""")
    session.warm("proteins")
    if path := os.environ.get("QUERIES"):
        known = read_fasta(path)
        queries = [min(known, key=lambda seq: abs(len(seq) - n)) for n in QUERY_LENGTHS]
    else:
        queries = [session.run(f"SELECT pg_temp.protein(-{n}, {n})") for n in QUERY_LENGTHS]
    return [Workload(f"{len(q):,} residues", "proteins", literal(q), "'BLOSUM62'") for q in queries]


DROP_PAIRS = "DROP TABLE reads, similar_reads, names"


def load_pairs(session: Session, reads: int, names: int) -> list[Workload]:
    session.run(f"""
        CREATE UNLOGGED TABLE reads AS
        SELECT pg_temp.letters(n, 150, 'ACGT') AS seq, pg_temp.letters(-n, 150, 'ACGT') AS query
        FROM generate_series(1, {reads}) n;
        CREATE UNLOGGED TABLE similar_reads AS
        SELECT seq,
               overlay(overlay(seq PLACING 'G' FROM 40) PLACING 'T' FROM 90 FOR 3) || 'AC' AS query
        FROM reads;
        CREATE UNLOGGED TABLE names AS
        SELECT pg_temp.letters(n, 20 + pg_temp.draw(n, 1, 21), alphabet) AS seq,
               pg_temp.letters(-n, 20 + pg_temp.draw(n, 2, 21), alphabet) AS query
        FROM generate_series(1, {names}) n, concat('ABCDEFGHIJKLMNOPQRSTUVWXYZ AEIO ') alphabet""")
    for table in ["reads", "similar_reads", "names"]:
        session.warm(table)
    return [
        Workload("Unrelated reads", "reads", "query"),
        Workload("Similar reads", "similar_reads", "query"),
        Workload("Names", "names", "query"),
    ]


def compare(session: Session, devices: Devices, peer: Parasail, workloads: list[Workload]) -> None:
    labels = [LABELS[device] for device in devices.names]
    ratios = [f"{label} / parasail" for label in labels]
    report = Table("Workload", "parasail's fastest function", "parasail", *labels, *ratios)
    for load in workloads:
        cells = load.cells(session)
        share = load.for_peer()
        function, theirs = peer.measure(share)
        results = [devices.measure(device, load.summing()) for device in devices.names]
        if len({result.answer for result in results}) > 1:
            raise BenchError(f"the sums of the scores differ for {load.name}: {results}")
        if theirs and theirs.answer != devices.measure("cpu", share.summing()).answer:
            raise BenchError(f"parasail's sum of the scores differs for {load.name}")
        their_ms = theirs.ms * cells / share.cells(session) if theirs and theirs.ms else None
        times = [their_ms, *(result.ms for result in results)]
        kind = "column pairs" if load.query == "query" else "proteins"
        chart.record(
            f"Alignment of {kind}" if load.mode == "local" else "Alignment in other modes",
            dict(zip(["parasail", *devices.names], times, strict=True)),
        )
        rates = [cells / ms / 1e6 if ms else None for ms in times]
        gains = [rate / rates[0] if rate and rates[0] else None for rate in rates[1:]]
        report.add([load.name, function], [*rates, *gains])
    report.end_with_means()


def load_long_pair(session: Session, length: int) -> None:
    session.run(f"""
        CREATE UNLOGGED TABLE long_pair AS
        SELECT seq, replace(replace(seq, 'ACGT', 'AT'), 'GGAC', 'GTTACC') AS query
        FROM pg_temp.letters(0, {length}, 'ACGT') seq""")


def compare_long_pair(session: Session, devices: Devices, length: int) -> None:
    heading("Alignment: one long pair")
    paragraph(f"Two similar sequences of {length:,} bases, with the DNA matrix. Times in ms.")
    load_long_pair(session, length)
    report = Table("Function", *(LABELS[device] for device in devices.names))
    for name, query in (LONG_PAIR_QUERIES | GLOBAL_PAIR_QUERIES).items():
        results = [devices.measure(device, query) for device in devices.names]
        if len({result.answer for result in results}) > 1:
            raise BenchError(f"the devices disagree on {query}")
        report.add([name], [result.ms for result in results])
    report.end()


def report_kernels() -> None:
    heading("Alignment: kernels alone")
    paragraph("On sequences that are already in the GPU's memory. These are not query speeds.")
    subprocess.run(["make", "-C", "test/unit", "real"], check=True, stdout=subprocess.DEVNULL)
    paragraph(f"```\n{subprocess.check_output('build/unit-real/align_gpu_rate', text=True)}```")


def counts(size: int) -> list[int]:
    return [size * n // FULL_SIZE + 1 for n in [PROTEINS, READS, NAMES, LONG_PAIR_BASES]]


def run(session: Session, devices: Devices) -> None:
    size = min(generated_rows(), EMULATED_SIZE) if devices.emulated else generated_rows()
    proteins, reads, names, long_pair = counts(size)
    if "gpu" in devices.names and not devices.emulated:
        report_kernels()

    with tempfile.TemporaryDirectory() as folder:
        heading("Alignment: proteins against one query")
        peer = Parasail(Path(folder))
        workloads = load_proteins(session, proteins)
        paragraph(
            f"{int(session.run('SELECT count(*) FROM proteins')):,} proteins, with BLOSUM62. "
            "Rates are in GCUPS, billions of cells a second. parasail is timed on sequences that "
            "are already in memory, at its best of three runs."
        )
        compare(session, devices, peer, workloads)

        heading("Alignment: column against column")
        paragraph(
            f"{reads:,} pairs of 150 bases and {names:,} pairs of 20 to 40 letters, with the "
            "default scoring. Rates are in GCUPS."
        )
        pairs = load_pairs(session, reads, names)
        compare(session, devices, peer, pairs)

        heading("Alignment: the other modes")
        paragraph(
            "The same proteins and reads, with `gpu_align_score`. Rates are in GCUPS. parasail is "
            f"timed on the first 1/{PEER_SHARE} of the rows."
        )
        in_modes = [
            replace(load, name=f"{mode.capitalize()}: {load.name.lower()}", mode=mode)
            for mode in OTHER_MODES
            for load in workloads + pairs[:2]
        ]
        compare(session, devices, peer, in_modes)
    session.run(DROP_PAIRS)
    compare_long_pair(session, devices, long_pair)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    proteins, reads, names, long_pair = counts(generated_rows())
    for workload in load_proteins(session, proteins) + load_pairs(session, reads, names):
        yield workload.name, workload.summing()
    session.run(DROP_PAIRS)
    load_long_pair(session, long_pair)
    yield from LONG_PAIR_QUERIES.items()
