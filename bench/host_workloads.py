"""The queries whose host time is measured. Each table is made just before its queries run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from diff_pairs import Maker, loaded
from families import align, diff, extract, fuzzy, grep, rules
from logs import load_tables, log_patterns
from session import Session, literal
from settings import scaled

RESIDUES = 71_000_000
DOCUMENT_BYTES = 20_000_000
PAIRS = 2_000

# A query's length adds to the kernel's work but not the host's, so the emulator gets a short one.
SHORT_QUERY = "WCHM"
LONG_QUERY_RESIDUES = 400

# The rules that are left able to match, and the most of the rows that each may match.
LIVE_RULES = 8
LIVE_RULE_SHARE = 0.003

# Too short for a summary to rule out, so the CPU path too makes a whole pass.
ABSENT = "zq~q"

# For how host time grows with an index: 0.2 and 1.3 GB.
SPARSE_ROWS = [480, 2_880]


@dataclass
class Workload:
    name: str
    query: str
    index: str = ""
    in_baseline: bool = True
    index_bytes: int = 0  # if host time is to be related to that


def count_rows(session: Session, table: str) -> str:
    return f"{int(session.run(f'SELECT count(*) FROM {table}')):,}"


@contextmanager
def warm_index(session: Session, table: str, column: str) -> Iterator[str]:
    index = f"packed_{table}"
    session.run(f"""
        CREATE INDEX {index} ON {table} USING gpugrep ({column});
        SET gpugrep.device = gpu;
        SELECT pg_prewarm('{index}'), gpugrep_prewarm('{index}');
        CHECKPOINT""")
    yield index
    session.run(f"DROP INDEX {index}")


def both_ways(
    session: Session, table: str, column: str, queries: dict[str, str]
) -> Iterator[Workload]:
    for name, query in queries.items():
        yield Workload(name, query)
    with warm_index(session, table, column) as index:
        for name, query in queries.items():
            yield Workload(f"{name}, indexed", query, index)


def counting_absent(table: str, text: str = "line") -> str:
    return f"SELECT count(*) FROM {table} WHERE {text} ~ {literal(ABSENT)}"


def sparse_workload(session: Session, rows: int) -> Iterator[Workload]:
    """Every segment keeps a few short rows, since waiting for the emulator would add host time."""
    text = "repeat(line, copies)"  # so that only the index is large
    session.run(f"""
        CREATE UNLOGGED TABLE sparse AS
        SELECT CASE WHEN n % 2 = 1 THEN n::text ELSE repeat('x', 1000) END AS line,
               CASE WHEN n % 2 = 1 THEN 1 ELSE 810 END AS copies
        FROM generate_series(1, {rows}) n;
        CREATE INDEX packed_sparse ON sparse USING gpugrep ({text});
        DELETE FROM sparse WHERE copies > 1;
        VACUUM ANALYZE sparse;
        SET gpugrep.device = gpu;
        SELECT gpugrep_prewarm('packed_sparse')""")
    size = int(session.run("SELECT pg_relation_size('packed_sparse')"))
    name = f"Regex: no match in an emptied index of {size / 1e6:,.0f} MB"
    yield Workload(name, counting_absent("sparse", text), "packed_sparse", index_bytes=size)
    session.run("DROP TABLE sparse")


def regex_workloads(session: Session) -> Iterator[Workload]:
    rows = count_rows(session, "logs")
    counting = "SELECT count(*) FROM logs WHERE line ~ "
    queries = [
        (f"Regex: `{name}` in {rows} rows", counting + literal(pattern))
        for name, pattern in log_patterns().items()
    ]
    yield Workload(*queries[0])

    # A count's host time is the same for any number of matches. Rows that are fetched add to it.
    with warm_index(session, "logs", "line") as index:
        for name, query in queries[:2]:
            yield Workload(f"{name}, indexed", query, index)
        name, query = queries[1]
        yield Workload(f"{name}, fetched", query.replace("count(*)", "max(id)", 1), index)
        yield Workload(f"Regex: no match in {rows} rows, indexed", counting_absent("logs"), index)
    for size in SPARSE_ROWS:
        yield from sparse_workload(session, scaled(size))


def make_rare_rules(session: Session) -> None:
    """Keeps a few that seldom match. The others get their words garbled, and one more to find."""
    session.run(rf"""
        CREATE TABLE rare_rules AS
        WITH found AS (SELECT unnest({rules.which("line")}) AS id FROM lines),
            live AS (
                SELECT id FROM found GROUP BY id
                HAVING count(*) <= (SELECT {LIVE_RULE_SHARE} * count(*) FROM lines)
                ORDER BY count(*), id LIMIT {LIVE_RULES})
        SELECT id, CASE WHEN id IN (TABLE live) THEN pattern ELSE
            regexp_replace(pattern, '(?<![\\?:[-])\m([a-zA-Z])([a-zA-Z]+)', '\2\1', 'g')
            || '.* retry' || id END AS pattern
        FROM rules;
        ANALYZE rare_rules""")


def rule_workloads(session: Session) -> Iterator[Workload]:
    with rules.loaded(session, scaled(rules.ROWS)):
        count = count_rows(session, "rules")
        yield Workload(f"Rules: {count} over {count_rows(session, 'lines')} rows", rules.matching())
        make_rare_rules(session)
    conditions = {
        "`~ ANY`": "WHERE line ~ ANY (ARRAY(SELECT pattern FROM rare_rules))",
        "join": "JOIN rare_rules ON line ~ pattern",
    }
    matches = count_rows(session, f"logs {conditions['`~ ANY`']}")
    with warm_index(session, "logs", "line") as index:
        for shape, condition in conditions.items():
            # A baseline may take a pass for each rule, which would keep the emulator for hours.
            yield Workload(
                f"Rules: {count} by {shape}, {matches} rows match, indexed",
                f"SELECT count(*) FROM logs {condition}",
                index,
                in_baseline=False,
            )
    session.run("DROP TABLE rare_rules")


def protein_workloads(session: Session, emulated: bool) -> Iterator[Workload]:
    """The proteins are repeated, each copy starting a residue further on."""
    align.load_proteins(session, scaled(align.PROTEINS))
    session.run(f"""
        CREATE UNLOGGED TABLE proteome AS
        SELECT row_number() OVER () AS id, substr(seq, copy + 1) || left(seq, copy) AS seq
        FROM generate_series(0, (SELECT ({scaled(RESIDUES)} - 1) / sum(length(seq))
                                 FROM proteins)::integer) copy, proteins""")
    session.warm("proteome")
    residues = int(session.run("SELECT sum(length(seq)) FROM proteome"))
    sequences = [SHORT_QUERY]
    if not emulated:
        sequences.append(session.run(f"SELECT pg_temp.protein(0, {LONG_QUERY_RESIDUES})"))
    queries = {
        f"Align: best 10, {len(query)} by {residues:,} residues": f"""
            SELECT gpu_sw_score(seq, '{query}', 'BLOSUM62') AS score
            FROM proteome ORDER BY score DESC LIMIT 10"""
        for query in sequences
    }
    yield from both_ways(session, "proteome", "seq", queries)
    session.run("DROP TABLE proteome")


def name_workloads(session: Session) -> Iterator[Workload]:
    with fuzzy.loaded_names(session) as person:
        query = f"SELECT gpu_edit_distance(name, {person}) AS edits FROM people ORDER BY 1 LIMIT 5"
        name = f"Distance: nearest 5 of {scaled(fuzzy.NAMES):,} names"
        yield from both_ways(session, "people", "name", {name: query})


def fuzzy_workloads(session: Session) -> Iterator[Workload]:
    """The emulator is slow to sweep, so these have a tenth of the rows."""
    session.run("""
        CREATE UNLOGGED TABLE some_logs AS
        SELECT * FROM logs LIMIT (SELECT count(*) / 10 + 1 FROM logs)""")
    session.warm("some_logs")
    needle = fuzzy.NEEDLES[0]
    name = f"Fuzzy: `{needle}` in {count_rows(session, 'some_logs')} rows"
    for each in both_ways(
        session, "some_logs", "line", {name: fuzzy.counting(needle, "some_logs")}
    ):
        yield Workload(each.name, each.query, each.index, in_baseline=False)
    session.run("DROP TABLE some_logs")


def extraction_workloads(session: Session) -> Iterator[Workload]:
    """The first call, and the first that replaces. Version 0.1 leaves both to the server."""
    calls = extract.calls()
    first = next(iter(calls))
    replacing = next((name for name in calls if "replace" in calls[name]), first)
    with extract.loaded(session) as rows:
        for name in dict.fromkeys([first, replacing]):
            query = extract.counting(calls[name])
            yield Workload(f"Extract: `{name}` in {rows} rows", query, in_baseline=False)
        query = f"{extract.counting(calls[first])} WHERE {calls[first]} IS NOT NULL"
        with warm_index(session, "extracts", "line") as index:
            yield Workload(f"Extract: `{first}` in {rows} rows, indexed", query, index, False)


def grep_workloads(session: Session) -> Iterator[Workload]:
    name, pattern = next(iter(log_patterns().items()))
    with grep.loaded(session, scaled(DOCUMENT_BYTES)) as size:
        yield Workload(f"Grep: `{name}` in {size:,} bytes", grep.counting(pattern))


def diff_workloads(session: Session) -> Iterator[Workload]:
    maker = Maker()
    pairs = [maker.line_pair(100, 5) for _ in range(scaled(PAIRS))]
    with tempfile.TemporaryDirectory() as folder, loaded(session, pairs, Path(folder, "pairs")):
        yield Workload(f"Diff: {scaled(PAIRS):,} pairs of 100 lines", diff.stats_query("line"))


def workloads(session: Session, emulated: bool) -> Iterator[Workload]:
    load_tables(session)
    session.run("SET gpugrep.enable_operators = on; RESET enable_bitmapscan")
    yield from regex_workloads(session)
    yield from extraction_workloads(session)
    yield from protein_workloads(session, emulated)
    yield from name_workloads(session)
    yield from fuzzy_workloads(session)
    yield from rule_workloads(session)
    yield from grep_workloads(session)
    yield from diff_workloads(session)
    session.run("SET gpugrep.enable_operators = off")
