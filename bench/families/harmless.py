"""Queries that the library could slow down, with it on and off."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from devices import Devices
from measure import take_turns
from report import NAME_WIDTH, Table, heading, paragraph
from session import Backend, Session, literal
from settings import BenchError, scaled

ALLOWED_FACTOR = 1.2
ALLOWED_EXTRA_MS = 0.1
WANTED_GAIN = 10
PATIENCE_MS = 1000
GENERATED_PATIENCE_MS = 25
WORST_SHOWN = 5

RARE = r"line ~ '[a-f].{20}9 ended after 99\d'"
MERGE_APPEND = "The newest match in 24 partitions"
DELETE = "`DELETE`"
NOT_EXISTS = "`NOT EXISTS` on an indexed table"

# The server times the query, planning included, so that no round trip hides a tenth of a ms.
TIMED = """
    CREATE FUNCTION timed(query text, side text, OUT ms float8, OUT answer text)
    LANGUAGE plpgsql AS $$
    DECLARE
        statement text := set_up(query, side);
        started timestamptz;
        result record;
    BEGIN
        started := clock_timestamp();
        result := attempt(statement);
        ms := 1000 * extract(epoch FROM clock_timestamp() - started);
        IF result.error <> 'provoked' THEN
            RAISE '%', result.error;
        END IF;
        answer := md5(ARRAY(SELECT unnest(result.rows) ORDER BY 1)::text) || (result.error IS NULL);
    END $$"""

Job = Callable[[], tuple[float, str]]


@dataclass
class Comparison:
    off_ms: float
    on_ms: float

    @property
    def share(self) -> float:
        """Of the time that the target allows."""
        return self.on_ms / (ALLOWED_FACTOR * self.off_ms + ALLOWED_EXTRA_MS)

    def figures(self) -> list[float]:
        return [self.off_ms, self.on_ms, self.on_ms / self.off_ms, self.share]


def named_queries() -> dict[str, str]:
    some = f"SELECT count(*)::text FROM requests WHERE id <= {scaled(20_000)} AND"
    return {
        "A bitmap scan of a partial index": """
            SELECT count(*)::text FROM typed
            WHERE (is_number AND value::integer = 42) OR name LIKE 'item4999%'""",
        "Unfinished scans of temporary partitions": rf"""
            SELECT count(*)::text FROM generate_series(0, {scaled(200) - 1}) p,
            LATERAL (SELECT FROM drafts WHERE part = p AND line ~ 'draft 2\d\d\d ' LIMIT 1) d""",
        "A toasted text behind `CASE`": """
            SELECT count(*)::text FROM toasted
            WHERE CASE WHEN is_wanted THEN body ~ 'abc.*def' END""",
        "A computed text behind `AND` in `FILTER`": """
            SELECT count(*) FILTER (WHERE is_wanted AND upper(body) ~ 'ABC')::text FROM toasted""",
        "`LIMIT` over a child plan that runs dry": f"""
            SELECT count(found)::text FROM (
                SELECT line ~ 'after 1' AS found FROM requests q
                WHERE EXISTS (SELECT FROM rules r WHERE r.id >= q.id) LIMIT {scaled(700)}) l""",
        "`ANY` that its first rule decides": f"""
            {some} line ~ ANY (ARRAY(SELECT 'ended|' || pattern FROM rules))""",
        "`EXISTS` that its first rule decides": f"""
            {some} EXISTS (SELECT FROM rules WHERE line ~ ('ended|' || pattern))""",
        "A new pattern for each rescan of a few rows": f"""
            SELECT sum((SELECT count(*) FROM requests q
                        WHERE q.id BETWEEN n AND n + 4 AND line ~ ('after ' || n)))::text
            FROM generate_series(1, {scaled(2000)}) n""",
        "A prefix that is not ASCII": """
            SELECT count(*)::text FROM greek WHERE word LIKE 'λέξη αριθμός 12%'""",
        "One of many partitions, in a generic plan": "EXECUTE one_day (0)",
        NOT_EXISTS: """
            SELECT count(*)::text FROM rules
            WHERE NOT EXISTS (SELECT FROM with_index WHERE line ~ pattern)""",
        MERGE_APPEND: f"""
            SELECT count(*)::text
            FROM (SELECT * FROM months WHERE {RARE} ORDER BY id DESC LIMIT 1) l""",
        "`ILIKE ANY` of many patterns over few rows": f"""
            SELECT count(*)::text FROM requests WHERE id <= 2000 AND line ILIKE ANY (ARRAY(
                SELECT '%' || md5((-n)::text) || '%' FROM generate_series(1, {scaled(3000)}) n))""",
        DELETE: f"DELETE FROM requests WHERE {RARE}",
        "A lateral call on a computed text": f"""
            SELECT count(*)::text FROM requests, gpu_diff(line, upper(line), 'word')
            WHERE id <= {scaled(5000)}""",
    }


@contextmanager
def new_session(schema: str, devices: Devices) -> Iterator[Session]:
    """The generator sets temp_buffers, which only a session without temporary tables can do."""
    with Session() as session:
        session.run(f"""
            LOAD 'gpugrep';
            SET gpugrep.device = {"cpu" if devices.emulated else "auto"};
            SET client_min_messages = warning;
            SET jit = off;
            SET max_parallel_workers_per_gather = 0;
            SET synchronize_seqscans = off;
            CREATE SCHEMA {schema};
            SET search_path = {schema}, public;
            \\i test/pgtap/queries/run.psql
            {TIMED}""")
        yield session
        session.run(f"DISCARD TEMP; DROP SCHEMA {schema} CASCADE")


def run_once(backend: Backend, query: str, side: str) -> tuple[float, str]:
    call = f"timed({literal(query.strip())}, '{side}')"
    ms, answer = backend.run(f"BEGIN; SELECT * FROM {call}; ROLLBACK").split("|")
    return float(ms), answer


def least_times(jobs: Mapping[str, Job], patience_ms: float, query: str) -> list[float]:
    runs = take_turns(jobs, patience_ms).values()
    if len({answer for side in runs for _, answer in side}) > 1:
        raise BenchError(f"{' and '.join(jobs)} give different answers for {query}")
    return [min(ms for ms, _ in side) for side in runs]


def compare(backend: Backend, query: str, patience_ms: float, off: str = "stock") -> Comparison:
    jobs = {side: partial(run_once, backend, query, side) for side in [off, "loaded"]}
    return Comparison(*least_times(jobs, patience_ms, query))


def comparison_table(first_column: str) -> Table:
    return Table(first_column.ljust(NAME_WIDTH), "Off", "On", "On / off", "On / target")


def report_gains(checkout: Backend, baseline: Backend, queries: dict[str, str]) -> None:
    heading("Harmless: beside the baseline")
    paragraph(f"The target is a gain of {WANTED_GAIN}.")
    report = Table("Query".ljust(NAME_WIDTH), "Baseline", "Checkout", "Gain")
    for name in [MERGE_APPEND, DELETE, NOT_EXISTS]:
        jobs = {
            "the baseline": partial(run_once, baseline, queries[name], "loaded"),
            "the checkout": partial(run_once, checkout, queries[name], "loaded"),
        }
        before, after = least_times(jobs, PATIENCE_MS, queries[name])
        report.add([name], [before, after, before / after])
    report.end()


def report_named(session: Session) -> None:
    sizes = {"rows": 300_000, "rules": 800, "days": 1000, "drafts": 200}
    for variable, size in sizes.items():
        session.run(f"\\set {variable} {scaled(size)}\n")
    session.run("CREATE SEQUENCE ticks;\n\\i bench/harmless.sql\n")
    heading("Harmless: queries that batching could slow down")
    paragraph(
        f"The least times. The target is {ALLOWED_FACTOR} times the time with the library off, "
        f"plus {ALLOWED_EXTRA_MS} ms. For the indexed table, off means without the index."
    )
    queries = named_queries()
    report = comparison_table("Query")
    misses = 0
    for name, query in queries.items():
        off = "unindexed" if name == NOT_EXISTS else "stock"
        result = compare(session.checkout, query, PATIENCE_MS, off)
        report.add([name], result.figures())
        misses += result.share > 1
    report.end()
    paragraph(f"{misses} of {len(queries)} miss the target.")
    if session.baseline:
        report_gains(session.checkout, session.baseline, queries)


def report_generated(backend: Backend) -> None:
    for file in ["chance", "queries/tables", "queries/grammar"]:
        backend.run(f"\\i test/pgtap/{file}.psql\n")
    lines = backend.run(f"SELECT kind, query FROM generate_queries({scaled(12)})").splitlines()
    results: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for kind, query in (line.split("|", 1) for line in lines):
        result = compare(backend, query, scaled(GENERATED_PATIENCE_MS))
        if result.share > 1:  # which may be noise
            result = compare(backend, query, scaled(10 * GENERATED_PATIENCE_MS))
        results[kind][query] = result

    heading("Harmless: generated queries")
    paragraph("Each kind's worst query, and how many of that kind miss the target.")
    report = comparison_table("Kind")
    for kind, found in results.items():
        misses = sum(result.share > 1 for result in found.values())
        worst = max(found.values(), key=lambda result: result.share)
        report.add([f"`{kind}`: {misses} of {len(found)}"], worst.figures())
    report.end()

    shares = {query: result.share for found in results.values() for query, result in found.items()}
    paragraph(f"{sum(share > 1 for share in shares.values())} of {len(shares)} miss. The worst:")
    for query in sorted(shares, key=lambda query: -shares[query])[:WORST_SHOWN]:
        print(f"- {shares[query]:.2f} of the target: `{query}`")
    print()


def run(session: Session, devices: Devices) -> None:
    with new_session("harmless", devices) as own:
        report_named(own)
    with new_session("generated", devices) as own:
        report_generated(own.checkout)
