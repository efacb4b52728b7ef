"""A program that reads a PDF on standard input and prints what it finds as JSON lines.

PDFium cannot be interrupted, and a small file can make it use any amount of time or memory, so it
runs in a process of its own. Each page is printed at once: what came before a limit is kept.

Arguments: most pages, most characters, most seconds of CPU, most bytes of memory.
"""

import json
import sys
from contextlib import suppress


def _print(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def _limit_self(seconds: int, memory: int) -> None:
    if sys.platform == "win32":
        return  # the parent's timeout still holds
    import resource

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: memory}
    for kind, most in limits.items():
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))


def main(max_pages: int, max_text: int, seconds: int, memory: int) -> None:
    import pypdfium2

    _limit_self(seconds, memory)
    try:
        document = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    except pypdfium2.PdfiumError as error:
        locked = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        _print(error="encrypted PDF" if error.err_code in locked else "broken PDF")
        return
    about = {}
    with suppress(UnicodeError):
        about = document.get_metadata_dict(skip_empty=True)
    _print(pages=len(document), about={key: value[:1000] for key, value in about.items()})
    for number in range(min(len(document), max_pages)):
        try:
            page = document[number]
            text = page.get_textpage().get_text_range()[: max_text + 1]
            page.close()
        except pypdfium2.PdfiumError:
            continue
        _print(text=text)
        max_text -= len(text)
        if max_text < 0:
            break


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
