"""`python -m MODULE` as a fork of a process that has loaded the code and the models.

A new interpreter spends over 2 s on imports before a crawl of three pages, which takes 0.2 s.
A fork is a real process too, with its own arguments, environment, pipes, signals and status.
"""

import atexit
import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


class Fork:
    """The part of `subprocess.Popen(text=True)` that tests use. Its input is empty."""

    def __init__(self, command, env, cwd, stdout, stderr):
        self.args = command
        (self.stdout, out), (self.stderr, err) = _stream(stdout), _stream(stderr)
        with out, err:
            self._process = _CONTEXT.Process(target=_begin, args=(command, env, cwd, out, err))
            self._process.start()
        self.pid, self._reads = self._process.pid, None

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        if not self._reads:
            readers = ThreadPoolExecutor(2)
            self._reads = [readers.submit(_read, pipe) for pipe in (self.stdout, self.stderr)]
            readers.shutdown(wait=False)
        if wait(self._reads, timeout).not_done:
            raise subprocess.TimeoutExpired(self.args, timeout)
        self.wait(timeout)
        return tuple(read.result() for read in self._reads)

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _stream(target):
    """Our end, if it is a pipe, and the fork's. A `Connection` can be sent to another process."""
    if target == subprocess.PIPE:
        ours, theirs = os.pipe()
        return os.fdopen(ours, encoding="utf-8"), Connection(theirs)
    return None, Connection(os.dup(target if isinstance(target, int) else target.fileno()))


def _read(pipe):
    if pipe is None or pipe.closed:
        return None
    with pipe:
        return pipe.read()


def _begin(command, env, cwd, out, err):
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    for number, stream in enumerate((out, err), 1):
        os.dup2(stream.fileno(), number)
        stream.close()
    os.chdir(cwd)
    subprocess.Popen = _ForkingPopen
    _run(command, env)


class _ForkingPopen(subprocess.Popen):
    """In a fork, the processes that focuscrawl starts of itself are forks too."""

    def __init__(self, command, **options):
        def run_instead_of_exec():
            kept = [2, *sorted(options.get("pass_fds", ())), os.sysconf("SC_OPEN_MAX")]
            for low, high in pairwise(kept):
                os.closerange(low + 1, high)
            _run(command, options.get("env") or dict(os.environ))

        if command[0] == sys.executable and "-m" in command[1:3]:
            options |= {"preexec_fn": run_instead_of_exec, "restore_signals": False}
        super().__init__(command, **options)


def _run(command, env):
    """Do what the interpreter does from its start to its exit. It never returns."""
    status = 1
    try:
        _reset(command, env)
        for folder in _paths(env):
            if (patch := Path(folder, "sitecustomize.py")).exists():
                runpy.run_path(str(patch))
        status = _run_module(command[command.index("-m") + 1])
        threading._shutdown()
        atexit._run_exitfuncs()
        sys.stdout.flush()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _reset(command, env):
    gc.freeze()  # the parent's files must not be collected: their numbers are used again
    gc.enable()
    atexit._clear()
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.orig_argv, sys.argv = command, command[command.index("-m") + 1 :]
    sys.path[:0] = [*([] if "-P" in command else [str(Path.cwd())]), *_paths(env)]
    text = {"encoding": "utf-8", "closefd": False}
    sys.stdin = sys.__stdin__ = os.fdopen(0, **text)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", errors="surrogateescape", **text)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", **text)


def _paths(env):
    return [path for path in env.get("PYTHONPATH", "").split(os.pathsep) if path]


def _run_module(name):
    if not hasattr(sys.modules.get(name), "__path__"):
        sys.modules.pop(name, None)  # or runpy warns that it is run twice
    try:
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    return 0
