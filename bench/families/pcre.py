"""gpu_regex_first over rules in PCRE's dialect, beside a loop over PCRE2's JIT."""

import csv
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import chart
from devices import LABELS, Devices
from measure import measure, ratio
from report import Table, figure, heading, paragraph
from session import Session, literal
from settings import BenchError, scaled

AGENTS = 500_000
PEER_SHARE = 5  # the loop is timed on one agent in so many
PRODUCTS = 400

VERSION = r"(\d+)\.(\d+)(?:\.(\d+)|)"
SYSTEMS = [
    "Windows NT 10.0; Win64; x64",
    "Linux; Android 13; Pixel 7",
    "iPhone; CPU iPhone OS 16_5 like Mac OS X",
    "X11; Linux x86_64",
]
BROWSER = "Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) {product} Safari/537.36"

# A rule for a product, and an agent that it matches.
FORMS = [
    (rf"(NAME)/{VERSION}", BROWSER),
    (rf"(NAME)/{VERSION}", "{product} CFNetwork/978.0.7 Darwin/18.5.0"),
    (rf"\b(NAME|NAME Lite)[ /]v?{VERSION}", "Mozilla/5.0 (compatible; {product}; +http://a.test)"),
    (rf"^(NAME)/{VERSION}", "{product} ({system})"),
    (rf"Mozilla.{{1,200}}Gecko.{{0,100}}(NAME)/{VERSION}", BROWSER),
    (rf"(?i)(NAME)/{VERSION}(?! beta)", BROWSER),
]

FIRST = "gpu_regex_first(agent, ARRAY(SELECT pattern FROM agent_rules ORDER BY id), 'P')"


def made_up() -> tuple[list[str], list[str]]:
    """Rules and agents."""
    chance = random.Random(1)
    rules: list[str] = []
    agents: list[str] = []
    for _ in range(PRODUCTS):
        syllables = (chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(4))
        name = "".join(syllables).capitalize()
        rule, agent = chance.choice(FORMS)
        rules.append(rule.replace("NAME", name))
        for system in SYSTEMS:
            product = (
                f"{chance.choice([name, name, 'Other'])}/{chance.randrange(120)}.0.{len(agents)}"
            )
            agents.append(agent.format(system=system, product=product))
    return [*rules, r"(Safari)/(\d+)", r"^(.{1,100}?)/(\d+).{0,100} CFNetwork"], agents


def column_of(variable: str, column: str) -> Iterator[str]:
    with open(os.environ[variable], encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if column not in row:
                raise BenchError(f"{variable} must be a CSV file whose header names {column}")
            yield row[column]


def load(session: Session) -> tuple[list[str], list[str]]:
    rules, samples = made_up()
    if os.environ.get("AGENT_RULES"):
        rules = [*column_of("AGENT_RULES", "pattern")]
    if os.environ.get("AGENTS"):
        samples = [*column_of("AGENTS", "agent")]
    picks = random.Random(1).choices(range(len(samples)), k=scaled(AGENTS))
    session.run(f"""
        CREATE TABLE agent_rules AS SELECT *
        FROM json_array_elements_text({literal(json.dumps(rules))}) WITH ORDINALITY r (pattern, id);
        CREATE UNLOGGED TABLE agents AS
        SELECT id, samples ->> pick::integer AS agent
        FROM CAST({literal(json.dumps(samples))} AS jsonb) samples,
            json_array_elements_text('{picks}') WITH ORDINALITY p (pick, id)""")
    session.warm("agents")
    return rules, [samples[pick] for pick in picks]


def loop_over_pcre2(rules: list[str], agents: list[str]) -> tuple[float, float, str]:
    """The milliseconds of compiling and of the loop, and the sum of the first rules."""
    with tempfile.TemporaryDirectory() as folder:
        program, *files = (Path(folder, name) for name in ["pcre2_first", "agents", "rules"])
        source = "bench/peers/pcre2_first.c"
        subprocess.run(["cc", "-O2", "-o", program, source, "-lpcre2-8"], check=True)
        for file, items in zip(files, [agents, rules], strict=True):
            file.write_text("".join(item + "\0" for item in items), "utf-8")
        runs = [subprocess.check_output([program, *files], text=True).split() for _ in range(3)]
    compiling, loop, total = sorted(runs, key=lambda run: float(run[1]))[1]
    return float(compiling), float(loop), total


def first_query_ms(query: str) -> float | None:
    with Session() as fresh:
        fresh.run(
            "SET gpugrep.device = cpu; SET max_parallel_workers_per_gather = 0; SET jit = off"
        )
        return measure(lambda: fresh.run(query), most_runs=1).ms


def run(session: Session, devices: Devices) -> None:
    rules, agents = load(session)
    heading("PCRE's dialect: the first rule and its groups")
    query = f"SELECT coalesce(sum(({FIRST}).rule), 0) FROM agents"
    some = agents[: max(1, len(agents) // PEER_SHARE)]
    peer_compiling, peer_ms, expected = loop_over_pcre2(rules, some)
    peer_ms *= len(agents) / len(some)
    paragraph(
        f"{len(rules):,} rules over {len(agents):,} agents. PCRE2's time is scaled from the first "
        f"{len(some):,}, and leaves out the {figure(peer_compiling)} ms that it takes to compile."
    )

    results = {device: devices.measure(device, query) for device in devices.names}
    answers = {result.answer for result in results.values()}
    if len(answers) > 1 or session.run(f"{query} WHERE id <= {len(some)}") != expected:
        raise BenchError(f"the devices or PCRE2 differ: {results}")
    times = {device: result.ms for device, result in results.items()}
    chart.record("Rules in PCRE's dialect", {"PCRE2's JIT": peer_ms, **times})

    report = Table("Query", "PCRE2's JIT", *(LABELS[device] for device in times), "PCRE2 / CPU")
    report.add(["Compiled"], [peer_ms, *times.values(), ratio(peer_ms, times["cpu"])])
    cold, gaps = first_query_ms(query), [None] * (len(times) - 1)
    report.add(
        ["A new connection"],
        [peer_ms + peer_compiling, cold, *gaps, ratio(peer_ms + peer_compiling, cold)],
    )
    report.end()
    one_row = first_query_ms(f"{query} WHERE ctid = '(0,1)'")
    paragraph(f"For one row, a new connection takes {figure(one_row)} ms.")
    session.run("DROP TABLE agents, agent_rules")
