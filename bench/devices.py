"""The devices that can be measured, and the proof that each one did its own work."""

import subprocess

from measure import Result, measure_query
from report import heading, paragraph
from session import Session
from settings import BenchError

LABELS = {"cpu": "CPU", "gpu": "GPU", "auto": "auto"}


class Devices:
    def __init__(self, session: Session) -> None:
        self.session = session
        session.checkout.has_gpu()
        name = session.run("SELECT name FROM gpugrep_devices WHERE state = 'ready' LIMIT 1")
        self.emulated = "emulat" in name.lower() or session.run("SHOW gpugrep_test.emulator") != ""
        self.names = ["cpu", "gpu", "auto"] if name else ["cpu"]
        if not name:
            self.description = f"none ({session.run('SELECT reason FROM gpugrep_devices LIMIT 1')})"
        elif self.emulated:
            self.description = "emulated, so its answers are checked and its times left out"
        else:
            self.description = name

    def measure(self, device: str, query: str) -> Result:
        self.session.run(f"SET gpugrep.device = {device}; SELECT gpugrep_stats_reset()")
        if self.emulated and device != "cpu":
            result = Result(self.session.run(query), None)
        else:
            result = measure_query(self.session, query)
        used = self.session.run("SELECT DISTINCT device FROM gpugrep_stats WHERE rows > 0")
        if device != "auto" and used != device:
            raise BenchError(f"asked for {device}, but gpugrep_stats has {used.split()}: {query}")
        return result


def report_resident_rate(family: str) -> None:
    """Runs the family's program in test/unit, which needs a real GPU."""
    program = f"{family.lower()}_gpu_rate"
    heading(f"{family}: kernels alone, on rows already in the GPU's memory")
    built = subprocess.run(["make", "-C", "test/unit", "real"], stdout=subprocess.DEVNULL)
    print("```")
    failed = built.returncode or subprocess.run(f"build/unit-real/{program}").returncode
    paragraph("```")
    if failed:
        raise BenchError(f"{program} failed")
