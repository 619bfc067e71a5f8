"""Host time for each family, over a table and through an index, and how well auto chooses."""

import os
import shutil
import statistics
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from devices import Devices
from host_time import backend_ms, clocked_driver, device_process_ms
from host_workloads import Workload, workloads
from measure import ratio, take_turns
from report import NAME_WIDTH, Table, heading, paragraph
from session import Backend, Session
from settings import BenchError

PATIENCE_MS = 4000
DEVICES = ["cpu", "gpu", "auto"]


@dataclass
class Run:
    answer: str
    ms: float
    backend_ms: float
    device_process_ms: float
    gpu_share: float  # of the rows in gpugrep_stats

    @property
    def host_ms(self) -> float:
        return self.backend_ms + self.device_process_ms


Runs = dict[str, list[Run]]  # on each of the checkout's devices, and on the baseline's GPU


def run_once(backend: Backend, device: str, query: str) -> Run:
    backend.run(f"SET gpugrep.device = {device}; SELECT gpugrep_stats_reset()")
    before = backend_ms(backend), device_process_ms(backend)
    started = time.perf_counter()
    answer = backend.run(query)
    ms = 1000 * (time.perf_counter() - started)
    spent = backend_ms(backend) - before[0], device_process_ms(backend) - before[1]
    share = backend.run("""
        SELECT coalesce(sum(rows) FILTER (WHERE device = 'gpu'), 0) / nullif(sum(rows), 0)
        FROM gpugrep_stats""")
    if not share or (device != "auto" and float(share) != (device == "gpu")):
        raise BenchError(f"asked for {device}, but the GPU had {share or 0} of the rows: {query}")
    return Run(answer, ms, *spent, float(share))


def uses_index(backend: Backend, workload: Workload) -> bool:
    backend.run("SET gpugrep.device = gpu")
    return bool(workload.index) and workload.index in backend.run(f"EXPLAIN {workload.query}")


def choose_plan(backend: Backend, workload: Workload) -> str:
    """Table scans are ruled out only if the planner does not take the index by itself."""
    plan = "index"
    if workload.index and not uses_index(backend, workload):
        backend.run("SET enable_seqscan = off")
        plan = "forced index"
    if not uses_index(backend, workload):
        backend.run("RESET enable_seqscan")
        return "table"
    return plan if backend.run("SELECT cached_bytes FROM gpugrep_devices") != "0" else "cold index"


def measure(session: Session, workload: Workload, earlier: Runs) -> Runs:
    """`earlier` has the query's runs without an index, which stand if the baseline ignores it."""
    jobs = {d: partial(run_once, session.checkout, d, workload.query) for d in DEVICES}
    runs: Runs = {}
    if session.baseline and workload.in_baseline:
        if earlier and choose_plan(session.baseline, workload) == "table":
            runs["baseline"] = earlier["baseline"]
        else:
            jobs["baseline"] = partial(run_once, session.baseline, "gpu", workload.query)
    runs |= take_turns(jobs, PATIENCE_MS)
    answers = {(who, run.answer) for who in runs for run in runs[who]}
    if len({answer for _, answer in answers}) > 1:
        raise BenchError(f"the answers differ for {workload.name}: {sorted(answers)}")
    return runs


def host_figures(runs: Runs, with_baseline: bool) -> list[float | None]:
    """Noise only adds to CPU time, and the emulator allows few runs, so the least is taken."""
    cpu = min(run.backend_ms for run in runs["cpu"])
    gpu = min(runs["gpu"], key=lambda run: run.host_ms)
    figures = [cpu, gpu.backend_ms, gpu.device_process_ms, gpu.host_ms, ratio(gpu.host_ms, cpu)]
    if with_baseline:
        baseline = min((run.host_ms for run in runs.get("baseline", [])), default=None)
        figures += [baseline, ratio(gpu.host_ms, baseline)]
    return figures


def report_growth(by_size: dict[int, Runs]) -> None:
    """The slope between the same query's host times on a smaller index and a larger."""
    small, large = min(by_size), max(by_size)
    for who, name in {"gpu": "Host time", "baseline": "The baseline's"}.items():
        if who in by_size[large] and large > small:
            low, high = (min(run.host_ms for run in by_size[size][who]) for size in (small, large))
            slope = (high - low) / (large - small) * 10e9
            paragraph(f"{name} with no match grows by {slope:.1f} ms for each 10 GB of index.")


def report_whole_queries(results: dict[str, Runs], emulated: bool) -> None:
    heading("The same queries, whole, and the choice of device")
    if emulated:
        paragraph(
            "The emulated GPU's times are left out. To `auto` it is a very slow card, so this "
            "shows only whether `auto` keeps away from one, and not whether it finds a fast one."
        )
    report = Table("Query".ljust(NAME_WIDTH), "CPU", "GPU", "auto", "auto / better", "On GPU, %")
    for name, runs in results.items():
        cpu, gpu, auto = (statistics.median(run.ms for run in runs[device]) for device in DEVICES)
        share = 100 * statistics.mean(run.gpu_share for run in runs["auto"])
        report.add([name], [cpu, None if emulated else gpu, auto, auto / min(cpu, gpu), share])
    report.end()


def run(session: Session, devices: Devices) -> None:
    heading("Host time")
    if not shutil.which(os.environ.get("NVCC", "nvcc")):
        paragraph("This is skipped: without nvcc, there is no GPU path.")
        return
    emulated = devices.emulated or "gpu" not in devices.names
    paragraph(
        f"CPU time in ms, on the {'emulated' if emulated else 'real'} driver. Host time is that of "
        "the backend, plus that of the device process outside the driver. It is not a GPU's speed."
    )
    columns = ["CPU path", "Backend", "Device process", "Host time", "Host / CPU path"]
    if session.baseline:
        columns += ["Baseline", "Host / baseline"]

    by_name: dict[str, Runs] = {}
    by_query: dict[str, Runs] = {}
    by_size: dict[int, Runs] = {}
    with ExitStack() as stack:
        for backend in session.backends:
            stack.enter_context(clocked_driver(backend, emulated))
        report = Table("Query".ljust(NAME_WIDTH), "Plan".rjust(13), *columns)
        for workload in workloads(session, emulated):
            plan = choose_plan(session.checkout, workload)
            runs = measure(session, workload, by_query.get(workload.query, {}))
            session.run("RESET enable_seqscan; SET gpugrep.device = cpu")  # for making tables
            by_name[workload.name] = by_query[workload.query] = runs
            if workload.index_bytes:
                by_size[workload.index_bytes] = runs
            report.add([workload.name, plan], host_figures(runs, bool(session.baseline)))
        report.end()
    report_growth(by_size)
    report_whole_queries(by_name, emulated)
