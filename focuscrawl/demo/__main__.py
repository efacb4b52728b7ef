"""Rebuild the demo's model: python -m focuscrawl.demo models/demo.joblib"""

import argparse
import sys
from pathlib import Path

from focuscrawl.demo.steps import train
from focuscrawl.demo.web import build_web
from focuscrawl.errors import FocusCrawlError

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m focuscrawl.demo", description=__doc__)
    parser.add_argument("model", type=Path, help="the file to write")
    try:
        train(build_web(), parser.parse_args().model)
    except FocusCrawlError as error:
        sys.exit(str(error))
