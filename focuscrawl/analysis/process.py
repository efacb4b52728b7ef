"""An analysis process: responses in on standard input, analyses out. It ends with its input.

This module imports little, so that a process can be started before Scrapy loads.
"""

import fcntl
import gc
import os
import pickle
import signal
import struct
import subprocess
import sys
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

HEADER = struct.Struct("<I")
NO_MEMORY_STATUS = 12
_PIPE_BYTES = 1 << 20

Process = subprocess.Popen[bytes]

_spares: list[Process] = []


def start_spare() -> None:
    """It loads on another core meanwhile. If it is never taken, it ends when we do."""
    with suppress(OSError):  # `take_process` will meet it again, where it can be reported
        _spares.append(_start())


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


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return HEADER.pack(len(data)) + data


def tune_gc() -> None:
    """A crawl makes many objects and few cycles, and the default scans cost a tenth of its time."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


def _receive(source: BinaryIO) -> Any:
    header = source.read(HEADER.size)
    if len(header) == HEADER.size:
        (size,) = HEADER.unpack(header)
        if len(data := source.read(size)) == size:
            return pickle.loads(data)
    os._exit(0)


def main() -> None:
    # Ctrl-C is for the crawl, which then lets this process finish what it holds.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for pipe in (sys.stdin, results):
        # Room to keep working while the crawl is busy; only Linux can give it.
        with suppress(AttributeError, OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    from focuscrawl.analysis.page import PageAnalyser
    from focuscrawl.topic.model import TopicModel

    topic, options, limits = _receive(sys.stdin.buffer)
    analyser = PageAnalyser(TopicModel.from_data(topic), options, limits)
    tune_gc()
    result: object = "ready"
    while True:
        try:
            results.write(frame(result))
            results.flush()
        except OSError:
            os._exit(0)
        response = _receive(sys.stdin.buffer)
        try:
            result = analyser.analyse(response)
        except MemoryError:
            raise
        except OSError as error:
            # The machine's fault, not the page's.
            result = error
        except Exception as error:
            # A fault of ours on one odd page must not end a long crawl.
            traceback.print_exc()
            result = f"analysis failed ({type(error).__name__})"


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        os._exit(NO_MEMORY_STATUS)
