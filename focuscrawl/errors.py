"""The error for mistakes that a user can mend."""


class FocusCrawlError(Exception):
    """Its message names the cause and what to do; commands print it without a traceback."""


def missing_extra(feature: str, extra: str) -> FocusCrawlError:
    return FocusCrawlError(
        f"{feature} needs the '{extra}' extra. In the checkout, run: pip install '.[{extra}]'"
    )
