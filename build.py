#!/usr/bin/env python3
"""Build Poise."""

import argparse
from pathlib import Path

from tooling import project, zips

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["zip"])
    parser.add_argument("--out", type=Path, default=project.DIST)
    print(zips.write_zip(parser.parse_args().out))
