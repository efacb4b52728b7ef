"""Seeded damage to well-formed files, and a time limit for whatever reads them."""

import gzip
import random
import re
import signal
from contextlib import contextmanager

_TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
_LONGEST = 200_000  # bytes: enough for quadratic work to show
_ODD = [
    *(bytes([byte]) for byte in b"\0\r\n\t\f\x1c\x85\xff\"'<>&%*$#?/\\:;,=[]{}@-. "),
    *(letter.encode() for letter in "\ufeff\u2028\u202e\u0301İßſ²٣鳥🐦℀．"),
    *b"\xed\xa0\x80 \\ud800 &#xD800; &#0; &#99999999999; %00 %ff %zz xn-- http://[".split(),
    *b"-1 0 1e999 nan inf 0000-00-00 9999-12-31T23:59:60-23:59 0001-01-01T00:00+14:00".split(),
    *b"<!-- ]]> null true [] {} 99999999999999999999".split(),
    b"9" * 5000,
]


def damaged(samples, seed):
    """One of the samples after a few random edits. The seed alone decides which."""
    chance = random.Random(seed)
    tokens = _TOKEN.findall(chance.choice(samples).encode())
    for _ in range(chance.choice([1, 2, 4, 8, 30])):
        start = chance.randrange(len(tokens) + 1)
        end = start + chance.choice([0, 1, 1, 2, 3, 8])
        tokens[start:end] = _replacement(tokens[start:end], samples, chance)
    return _repackaged(b"".join(tokens), chance)


def _replacement(tokens, samples, chance):
    other = _TOKEN.findall(chance.choice(samples).encode())
    at = chance.randrange(len(other))
    odd, borrowed = [chance.choice(_ODD)], other[at : at + chance.randint(1, 12)]
    if chance.random() < 0.02:
        piece = b"".join(chance.choice([tokens, odd, borrowed]))
        return [piece * (chance.choice([_LONGEST // 100, _LONGEST]) // (len(piece) + 1) + 1)]
    return chance.choice([[], odd, odd, tokens + odd, borrowed, tokens * 2, [chance.randbytes(3)]])


def _repackaged(data, chance):
    if chance.random() < 0.05:
        data = data.decode(errors="replace").encode(
            chance.choice(["utf-16", "utf-16-be", "utf-32"])
        )
    if chance.random() < 0.03:
        data = gzip.compress(data, mtime=0)
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.1 else data


class Hang(BaseException):
    """Not an `Exception`, which the code under test might catch."""


@contextmanager
def cpu_limit(seconds):
    """CPU time, so that a busy machine fails no test."""

    def give_up(*_):
        raise Hang(f"still running after {seconds} s of CPU")

    previous = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
