"""The error for mistakes that a user can mend."""

import shlex
import sys

OUT_OF_MEMORY = "Out of memory. Nothing stored is lost: allow more, and run the same command again."


class FocusCrawlError(Exception):
    """Its message names the cause and what to do; commands print it without a traceback."""


def missing_extra(feature: str, extra: str) -> FocusCrawlError:
    command = f"{shlex.quote(sys.executable)} -m pip install '.[{extra}]'"
    return FocusCrawlError(f"{feature} needs the '{extra}' extra. In the checkout, run: {command}")
