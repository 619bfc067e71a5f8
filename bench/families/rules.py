"""gpu_regex_which, the pattern join and ~ ANY, beside a join through pg_trgm and Hyperscan."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chart
from devices import LABELS, Devices, report_resident_rate
from logs import load_tables
from measure import Result, measure, measure_query
from regex_peers import PEERS, build_hyperscan, export_lines, is_ascii, run_hyperscan
from report import Table, figure, heading, paragraph
from session import Session
from settings import BenchError, choose

ROWS = 240_000
EMULATED_ROWS = 2_000
MADE_RULES = 815
MANY_RULES = 10_000

JOIN = """SELECT sum(n) FROM (
    SELECT count(*) AS n FROM lines JOIN rules r ON line ~ pattern GROUP BY r.id) q"""


def which(value: str, rules: str = "rules") -> str:
    return f"gpu_regex_which({value}, ARRAY(SELECT pattern FROM {rules} ORDER BY id))"


def classifying(rules: str = "rules") -> str:
    groups = f"SELECT ({which('line', rules)})[1], count(*) FROM lines GROUP BY 1"
    return f"SELECT count(*) FROM ({groups}) q"


def matching(rules: str = "rules") -> str:
    return f"SELECT sum(cardinality({which('line', rules)})) FROM lines"


def shapes() -> dict[str, str]:
    return {
        "First rule, grouped": classifying(),
        "All rules, counted": matching(),
        "Join, grouped": JOIN,
        "`~ ANY`": "SELECT count(*) FROM lines WHERE line ~ ANY (ARRAY(SELECT pattern FROM rules))",
    }


def with_near_misses(count: int) -> str:
    """The hardest rules to add are real ones with a word that no line has."""
    return f"""
        SELECT row_number() OVER (ORDER BY copy, id) AS id, CASE
            WHEN copy = 0 THEN pattern
            WHEN copy % 2 = 0 THEN 'tenant' || copy || ': .*' || pattern
            ELSE pattern || '.* retry' || copy END AS pattern
        FROM templates, generate_series(0, {count} / (SELECT count(*) FROM templates)) copy
        ORDER BY 1 LIMIT greatest({count}, (SELECT count(*) FROM templates))"""


def load_rules(session: Session) -> None:
    session.run("CREATE TABLE templates (id integer, pattern text)")
    if path := os.environ.get("RULES"):
        session.copy_csv("templates", path, "id and pattern")
    else:
        # The commonest lines, once each word with a digit stands for anything.
        session.run(rf"""
            INSERT INTO templates
            SELECT row_number() OVER (ORDER BY count(*) DESC, pattern), pattern
            FROM (SELECT line FROM lines LIMIT 20000) l,
                regexp_replace(line, '[][\\.^$|()*+?{{}}]', '\\\&', 'g') escaped,
                regexp_replace(escaped, '\S*\d\S*( \S*\d\S*)*', '.*', 'g') pattern
            GROUP BY pattern ORDER BY 1 LIMIT {MADE_RULES}""")
    session.run(f"""
        CREATE TABLE rules AS {with_near_misses(0 if path else MADE_RULES)};
        CREATE TABLE many_rules AS {with_near_misses(MANY_RULES)};
        ANALYZE rules, many_rules""")


@contextmanager
def loaded(session: Session, rows: int) -> Iterator[None]:
    load_tables(session)
    session.run(f"CREATE UNLOGGED TABLE lines AS TABLE logs ORDER BY id LIMIT {rows}")
    session.warm("lines")
    load_rules(session)
    yield
    session.run("DROP TABLE lines, templates, rules, many_rules")


def through_pg_trgm(session: Session) -> Result | None:
    if not session.run("SELECT 1 FROM pg_available_extensions WHERE name = 'pg_trgm'"):
        return None
    session.run("""
        CREATE EXTENSION IF NOT EXISTS pg_trgm;
        CREATE INDEX line_trigrams ON lines USING gin (line gin_trgm_ops);
        SELECT pg_prewarm('line_trigrams');
        SET gpugrep.enable_operators = off; SET enable_bitmapscan = on; SET enable_seqscan = off""")
    result = measure_query(session, JOIN)
    session.run("DROP INDEX line_trigrams; RESET enable_seqscan")
    return result


def with_hyperscan(session: Session) -> tuple[Result, float] | None:
    patterns = json.loads(session.run("SELECT json_agg(pattern) FROM rules WHERE pattern <> ''"))
    with tempfile.TemporaryDirectory() as folder:
        program = build_hyperscan(Path(folder))
        lines = export_lines(session, Path(folder), "lines")
        if not program or not lines:
            return None
        return run_hyperscan(program, lines, is_ascii(session), patterns)


def compiling(rules: str) -> tuple[float | None, float]:
    """The milliseconds of a new connection's first call, and the megabytes that it then holds."""
    with Session() as fresh:
        fresh.run(f"LOAD 'gpugrep'; SET gpugrep.device = cpu; SELECT count(*) FROM {rules}")
        first = measure(lambda: fresh.run(f"SELECT {which('$$ $$', rules)}"), most_runs=1)
        fresh.run(matching(rules))
        held = fresh.run(
            "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'gpugrep rules'"
        )
    return first.ms, int(held) / 1e6


def ratio(a: Result | None, b: Result | None) -> float | None:
    return a.ms / b.ms if a and b and a.ms and b.ms else None


def compare_queries(session: Session, devices: Devices, peers: dict[str, Result | None]) -> None:
    trigrams, hyperscan = peers["pg_trgm"], peers["Hyperscan"]
    labels = [LABELS[device] for device in devices.names]
    report = Table("Query", *labels, "pg_trgm / CPU", "CPU / Hyperscan")
    session.run("SET gpugrep.device = cpu; SET gpugrep.enable_operators = on")
    matches = session.run(matching())
    for name, query in shapes().items():
        results = [devices.measure(device, query) for device in devices.names]
        others = [peer for peer in peers.values() if peer] if query in (JOIN, matching()) else []
        answers = {result.answer for result in [*results, *others]}
        if len(answers) > 1 or (query == JOIN and answers != {matches}):
            raise BenchError(f"the answers differ, {answers} and {matches} matches, for: {query}")
        times = [result.ms for result in results]
        if query == matching():
            theirs = {who: peer.ms for who, peer in peers.items() if peer}
            chart.record("A set of rules", theirs | dict(zip(devices.names, times, strict=True)))
        report.add([name], [*times, ratio(trigrams, results[0]), ratio(results[0], hyperscan)])
    report.end()
    session.run("SET gpugrep.enable_operators = off")
    times_taken = "".join(f" {name} takes {figure(p.ms)} ms." for name, p in peers.items() if p)
    paragraph(f"All find {int(matches):,} matches.{times_taken}")


def compare_sizes(session: Session, devices: Devices) -> None:
    labels = [LABELS[device] for device in devices.names]
    report = Table("Rules", "Matches", "Compiling", "MB", *labels)
    for rules in ["rules", "many_rules"]:
        count = int(session.run(f"SELECT count(*) FROM {rules}"))
        session.run(f"SET gpugrep.device = cpu; {matching(rules)}")
        results = [devices.measure(device, matching(rules)) for device in devices.names]
        if len({result.answer for result in results}) > 1:
            raise BenchError(f"the devices differ for {count} rules: {results}")
        report.add(
            [f"{count:,}", f"{int(results[0].answer):,}"],
            [*compiling(rules), *(result.ms for result in results)],
        )
    report.end()


def compare(session: Session, devices: Devices) -> None:
    chosen = choose("PEERS", list(PEERS))
    heading("Rules: classifying lines")
    rows, rules = session.run("SELECT count(*), (SELECT count(*) FROM rules) FROM lines").split("|")
    paragraph(f"{int(rules):,} rules over {int(rows):,} rows. Hyperscan is its bare scan.")
    trigrams = through_pg_trgm(session) if "pg_trgm" in chosen else None
    scan, hyperscan_ms = ("hyperscan" in chosen and with_hyperscan(session)) or (None, None)
    compare_queries(session, devices, {"pg_trgm": trigrams, "Hyperscan": scan})

    heading("Rules: compiling, and larger sets")
    paragraph(
        "The larger set adds near misses of each rule. "
        f"Hyperscan compiles the smaller in {figure(hyperscan_ms)} ms."
    )
    compare_sizes(session, devices)


def run(session: Session, devices: Devices) -> None:
    if "gpu" in devices.names and not devices.emulated:
        report_resident_rate("Rules")
    with loaded(session, EMULATED_ROWS if devices.emulated else ROWS):
        compare(session, devices)


def queries(session: Session, devices: Devices) -> Iterator[tuple[str, str]]:
    session.run("SET gpugrep.enable_operators = on")
    with loaded(session, ROWS):
        yield from shapes().items()
        yield f"{MANY_RULES:,} rules, counted", matching("many_rules")
    session.run("SET gpugrep.enable_operators = off")
