"""Many alignment queries against one table in one statement, beside a statement for each."""

import os
from collections.abc import Iterator

from devices import LABELS, Devices
from families.align import EMULATED_SIZE, PROTEINS, load_proteins, read_fasta
from measure import Result, measure, ratio
from report import Table, heading, paragraph
from session import Session, literal
from settings import FULL_SIZE, BenchError, generated_rows

QUERIES = 20
SHORTEST, GROWTH = 23, 1.3

BEST = 5
LEAST_SCORE = 60

SCORE = "gpu_sw_score(seq, {}, 'BLOSUM62')"
BEST_OF = f"SELECT {SCORE} AS score FROM proteins ORDER BY score DESC LIMIT {BEST}"

# For one query, and for all of them. Each gives a sum.
SHAPES = {
    f"`LATERAL`, best {BEST}": (
        f"SELECT sum(score) FROM ({BEST_OF}) hits",
        f"SELECT sum(score) FROM queries, LATERAL ({BEST_OF.format('query')}) hits",
    ),
    f"Join on a score of {LEAST_SCORE}": (
        f"SELECT count(*) FROM proteins WHERE {SCORE} >= {LEAST_SCORE}",
        f"SELECT count(*) FROM queries JOIN proteins ON {SCORE.format('query')} >= {LEAST_SCORE}",
    ),
}


def load(session: Session, size: int) -> list[str]:
    """Makes the tables, and gives the queries as literals."""
    load_proteins(session, size * PROTEINS // FULL_SIZE + 1)
    if path := os.environ.get("QUERIES"):
        sequences = read_fasta(path)
    else:
        lengths = [round(SHORTEST * GROWTH**n) for n in range(QUERIES)]
        sequences = [session.run(f"SELECT pg_temp.protein(-{n}, {n})") for n in lengths]
    rows = ", ".join(f"({literal(sequence)})" for sequence in sequences)
    session.run(f"CREATE TABLE queries (query) AS VALUES {rows}; ANALYZE queries")
    return [literal(sequence) for sequence in sequences]


def one_by_one(session: Session, statements: list[str]) -> Result:
    session.run("SET gpugrep.device = cpu")
    return measure(lambda: str(sum(map(int, session.run(";".join(statements)).split()))))


def run(session: Session, devices: Devices) -> None:
    size = min(generated_rows(), EMULATED_SIZE // 10) if devices.emulated else generated_rows()
    sequences = load(session, size)
    heading("Alignment: many queries in one statement")
    paragraph(
        f"{len(sequences)} queries against {session.run('SELECT count(*) FROM proteins')} "
        "proteins, with BLOSUM62. The worker, like the single queries, runs on the CPU."
    )
    names = [LABELS[device] for device in devices.names]
    columns = ["One by one", *names, "With a worker", "One by one / CPU", "One by one / worker"]
    report = Table("Statement".ljust(24), *columns)
    for name, (single, many) in SHAPES.items():
        alone = one_by_one(session, [single.format(query) for query in sequences])
        together = [devices.measure(device, many) for device in devices.names]
        session.run("SET max_parallel_workers_per_gather = 1")
        shared = devices.measure("cpu", many)
        session.run("SET max_parallel_workers_per_gather = 0")
        results = [alone, *together, shared]
        if len({result.answer for result in results}) > 1:
            raise BenchError(f"the answers differ for {many}: {results}")
        gains = [ratio(alone.ms, result.ms) for result in [together[0], shared]]
        report.add([name], [*(result.ms for result in results), *gains])
    report.end()
    session.run("DROP TABLE queries")


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    load(session, generated_rows())
    yield from ((name, many) for name, (_, many) in SHAPES.items())
    session.run("DROP TABLE queries")
