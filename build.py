#!/usr/bin/env python3
"""Build, check or try Poise. Each command sets up what it needs, and keeps it in a cache folder."""

import argparse
import sys
from pathlib import Path

from tooling import checks, project, release, showcase, steps, zips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", title="commands")
    for name, summary in {
        "release": "all four zips, validated by Blender (the default)",
        "zip": "only the zip without wheels, at once and unvalidated",
        "demo": "animate a run, a vault and a roll on a Rigify rig, and write a .blend and a before/after GIF",
    }.items():
        commands.add_parser(name, help=summary).add_argument("--out", type=Path, default=project.DIST, metavar="DIR")
    commands.add_parser("test", help="run the tests on Blender 4.5 and 5.2; further arguments go to pytest")
    commands.add_parser("lint", help="run ruff and mypy")
    args, further = parser.parse_known_args(sys.argv[1:] or ["release"])

    if args.command == "test":
        checks.test(further)
    elif further:
        parser.error(f"unrecognized arguments: {' '.join(further)}")
    elif args.command == "lint":
        checks.lint()
    elif args.command == "demo":
        showcase.run_demo(args.out)
    elif args.command == "zip":
        print(zips.write_zip(args.out))
    else:
        release.build_all(args.out)


if __name__ == "__main__":
    try:
        main()
    except steps.BuildError as error:
        sys.exit(f"build.py: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
