"""The CPU time of a backend, and of its server's device process outside the CUDA driver."""

import ctypes
import math
import os
import shutil
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from report import paragraph
from session import Backend

THREAD_CLOCK = struct.Struct("3q")  # as in driver_clock.c
IN_DRIVER = -1
PATIENCE_S = 60


def thread_ns(thread: int) -> int:
    """Linux brings the figure up to date when a thread stops running, so this waits for that."""
    deadline = time.monotonic() + 1
    while Path(f"/proc/{thread}/stat").read_text().rpartition(") ")[2].startswith("R"):
        if time.monotonic() > deadline:
            break
        time.sleep(0.001)
    return int(Path(f"/proc/{thread}/schedstat").read_text().split()[0])


def backend_ms(backend: Backend) -> float:
    return thread_ns(backend.pid) / 1e6


def clocks_file(backend: Backend) -> Path:
    return backend.folder / "private/driver_clocks"


def device_process_ms(backend: Backend) -> float:
    """A thread that never calls the driver is taken to be the driver's own."""
    path = clocks_file(backend)
    if not path.exists():
        return math.nan
    now = {}
    for thread, _, _ in THREAD_CLOCK.iter_unpack(path.read_bytes()):
        with suppress(FileNotFoundError, ProcessLookupError):
            now[thread] = thread_ns(thread) if thread else 0
    total: int = sum(
        outside + (0 if left == IN_DRIVER else max(now.get(thread, 0) - left, 0))
        for thread, outside, left in THREAD_CLOCK.iter_unpack(path.read_bytes())
    )
    return total / 1e6


def real_driver() -> Path:
    ctypes.CDLL("libcuda.so.1")
    words = Path("/proc/self/maps").read_text().split()
    return Path(next(word for word in words if "/libcuda.so" in word))


def emulated_driver(source: Path, folder: Path) -> Path:
    """Each revision has its own, since the kernels are compiled into it."""
    make = ["make", f"--jobs={os.cpu_count()}", f"--directory={source}/test/emulator"]
    subprocess.run(make, check=True, stdout=subprocess.DEVNULL)
    return Path(shutil.copy(source / "build/emulator/libcuda.so.1", folder / "emulated.so"))


def build_clock(driver: Path, clocks: Path, library: Path) -> None:
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", driver], text=True)
    names = {line.split()[-1].partition("@")[0] for line in listing.splitlines() if " T cu" in line}
    definitions = [
        f'-DDRIVER_PATH="{driver}"',
        f'-DCLOCKS_PATH="{clocks}"',
        f"-DDRIVER_FUNCTIONS(X)={' '.join(f'X({name})' for name in sorted(names))}",
    ]
    flags = ["-O2", "-shared", "-fPIC", "-D_GNU_SOURCE", *definitions]
    subprocess.run(["cc", *flags, "-o", library, "bench/driver_clock.c", "-ldl"], check=True)


def restart_device_process(backend: Backend) -> bool:
    """Returns whether it is ready. Reading the view starts one, and a new setting restarts it."""
    state = "SELECT restarts, state FROM gpugrep_devices"
    before = backend.run(state)
    if before.endswith("ready"):
        pinned = backend.run("SELECT setting FROM pg_settings WHERE name = 'gpugrep.pinned_memory'")
        backend.run(f"ALTER SYSTEM SET gpugrep.pinned_memory = {int(pinned) ^ 1}")
    backend.run("SELECT pg_reload_conf()")
    deadline = time.monotonic() + PATIENCE_S
    while backend.run(state) == before and "absent" not in before and time.monotonic() < deadline:
        time.sleep(0.05)
    return backend.has_gpu()


@contextmanager
def clocked_driver(backend: Backend, emulated: bool) -> Iterator[None]:
    """Restarts the device process with driver_clock.c in front of the driver, and later without."""
    folder = backend.folder / "libraries"
    driver = emulated_driver(backend.source, folder) if emulated else real_driver()
    build_clock(driver, clocks_file(backend), folder / "libcuda.so.1")
    for library in folder.iterdir():
        library.chmod(0o755)
    backend.run("ALTER SYSTEM SET gpugrep.hang_timeout = '10min'")

    def remove_clock() -> None:
        (folder / "libcuda.so.1").unlink(missing_ok=True)
        clocks_file(backend).unlink(missing_ok=True)
        restart_device_process(backend)

    if not restart_device_process(backend):
        reason = backend.run("SELECT reason FROM gpugrep_devices")
        paragraph(f"The device process is not timed, as it fails behind the clock: {reason}.")
        remove_clock()
    yield
    remove_clock()
