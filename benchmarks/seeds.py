"""A crawl from a very long seed list: the time to its first request, and that of a resume.

python -m benchmarks.seeds
"""

import argparse
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_web import MadeWeb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1_000_000)
    parser.add_argument("--hosts", type=int, default=1_000_000)
    arguments = parser.parse_args()
    web = MadeWeb(arguments.hosts)
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "seeds.txt").write_text("\n".join(map(web.url, range(arguments.seeds))))
        for run, pages in (("a new job", 200), ("its resume", 400)):
            web.first_request_at, started = 0.0, time.monotonic()
            if web.start_crawl(folder, [], "--job", folder / "job", f"--max-pages={pages}").wait():
                raise SystemExit("The crawl failed.")
            first, whole = web.first_request_at - started, time.monotonic() - started
            print(f"{run}: first request after {first:.1f} s, 200 pages after {whole:.1f} s")
    print(f"most memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MiB")


if __name__ == "__main__":
    main()
