"""A worker process: responses in on standard input, analyses out. It ends with its input."""

import fcntl
import gc
import os
import pickle
import signal
import struct
import sys
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

HEADER = struct.Struct("<I")
_PIPE_BYTES = 1 << 20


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
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for pipe in (sys.stdin, answers):
        # Room to keep working while the crawl is busy; only Linux can give it.
        with suppress(AttributeError, OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    from focuscrawl.analysis.page import PageAnalyser
    from focuscrawl.topic.model import TopicModel

    topic, options, limits = _receive(sys.stdin.buffer)
    analyser = PageAnalyser(TopicModel.from_data(topic), options, limits)
    tune_gc()
    answer: object = "ready"
    while True:
        try:
            answers.write(frame(answer))
            answers.flush()
        except OSError:
            os._exit(0)
        response = _receive(sys.stdin.buffer)
        try:
            answer = analyser.analyse(response)
        except OSError as error:
            # The machine's fault, not the page's.
            answer = error
        except Exception as error:
            # A fault of ours on one odd page must not end a long crawl.
            traceback.print_exc()
            answer = f"analysis failed ({type(error).__name__})"


if __name__ == "__main__":
    main()
