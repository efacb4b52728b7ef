"""Starting analysis processes. This imports little, so that one can start before Scrapy loads."""

import os
import subprocess
import sys

Process = subprocess.Popen[bytes]

_spares: list[Process] = []


def start_spare() -> None:
    """It loads on another core meanwhile. If it is never taken, it ends when we do."""
    try:
        _spares.append(_start())
    except OSError:
        return  # `take_process` will meet the same error, where it can be reported


def take_process() -> Process:
    return _spares.pop() if _spares else _start()


def _start() -> Process:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "focuscrawl.analysis.process"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_environment(),
        start_new_session=True,
    )


def _environment() -> dict[str, str]:
    """The same import path as ours, and no BLAS threads to spin on the cores."""
    path = os.pathsep.join(os.fspath(entry) or "." for entry in sys.path)
    # glibc would otherwise hand each page's buffers back to the kernel and fault them in again.
    memory = {"MALLOC_MMAP_THRESHOLD_": str(1 << 24), "MALLOC_TRIM_THRESHOLD_": str(1 << 25)}
    return {"OPENBLAS_NUM_THREADS": "1", **memory} | dict(os.environ) | {"PYTHONPATH": path}
