"""`poise batch`: a chain of tools over a folder. This process never loads bpy."""

import os
import signal
import threading
from argparse import REMAINDER, Action, ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from ....model_server.errors import PoiseError
from .. import values
from ..tool_arguments import add_reading_options
from . import cluster
from .chain import NEXT, STEPS, Chain, parse_step, split_steps
from .crew import Results, on_this_machine
from .job import Job, Result
from .ledger import Entry, Ledger
from .output_folder import LOCK, REPORTS, OutputFolder
from .progress import Progress, say
from .sources import Sources

SUMMARY = "run a chain of tools over a folder, here or on a cluster"
TIMEOUT, LONGEST_TIMEOUT = 1800, 30 * 24 * 3600
MOST_PROCESSES = 8  # by default; each takes about half a gigabyte
NAMED = 10
RESUME = "Run the same command again to go on"


class SomeFailed(PoiseError):
    """The batch ran to its end, and some files have no result."""


def add_options(command: ArgumentParser) -> None:
    command.usage = f"poise batch FOLDER -o FOLDER [options] {NEXT} TOOL [its options] [{NEXT} TOOL ...]"
    command.epilog = f"poise batch takes -o done {NEXT} retarget hero.fbx {NEXT} clean {NEXT} export glb"
    command.add_argument("input", type=Path, metavar="FOLDER", help="with its subfolders; it is never changed")
    command.add_argument(
        NEXT, dest="chain", nargs=REMAINDER, action=_ReadChain, required=True,
        help=f"a tool and its options; repeat for more. The tools: {', '.join(STEPS)}. See {NEXT} TOOL --help",
    )  # fmt: skip
    _add_settings(command)


def _add_settings(command: ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", type=Path, metavar="FOLDER", help="for results and reports; a batch in it is resumed")
    add("--match", action="append", metavar="PATTERN", help='only such files, as in "*.bvh"; repeat for more')
    add("-j", "--jobs", type=values.at_least_one, metavar="N", help=f"default: one a core, up to {MOST_PROCESSES}")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, as in tcp://farm:8786")
    add("--timeout", type=values.positive, default=TIMEOUT, metavar="SECONDS", help=f"for a file; default: {TIMEOUT}")
    add("--redo", action="store_true", help="also do the files that are up to date")
    add("--overwrite", action="store_true", help="also replace outputs that were edited, or came from elsewhere")
    add("--dry-run", action="store_true", help="list what would be done, and write nothing")
    add_reading_options(command)


class _ReadChain(Action):
    """Takes the rest of the line. The batch's own options may stand among the steps."""

    def __call__(self, parser: ArgumentParser, args: Namespace, words: Any, _flag: str | None = None) -> None:
        steps = []
        for name, *options in split_steps(words) or [[""]]:
            if name not in STEPS:
                parser.error(f"{NEXT} takes a tool, not {name!r}. Choose from: {', '.join(STEPS)}")
            step, others = parse_step(name, options)
            settings = ArgumentParser(prog=f"poise batch {NEXT} {name}", usage="%(prog)s --help", allow_abbrev=False)
            _add_settings(settings)
            settings.parse_args(others, args)
            steps.append(step)
        if args.output is None:
            parser.error("the following arguments are required: -o/--output")
        if args.scheduler is not None and not args.scheduler.strip():
            parser.error("--scheduler needs an address, as in tcp://farm:8786")
        if args.jobs and args.scheduler:
            parser.error("--jobs is for this machine; on a cluster, each thread of a worker takes one file")
        try:
            args.chain = Chain.of(steps)
        except ValueError as error:
            parser.error(str(error))


def run(args: Namespace) -> str:
    chain, output = args.chain, args.output.absolute()
    sources = Sources.find(args.input.absolute(), output, chain.reads, args.match or (), chain.files)
    if sources.would_touch(output / LOCK):
        raise PoiseError(f'"{output / REPORTS}" lies among the inputs. Choose another output.')
    reading = {name: getattr(args, name) for name in ("armature", "action", "fps", "unit")}
    ledger = Ledger(sources, chain, reading, redo=args.redo, overwrite=args.overwrite)
    if args.dry_run:
        return "\n".join(map(_forecast, ledger.entries()))
    with ExitStack() as stack:
        stack.enter_context(_termination_as_interrupt())
        client = args.scheduler and stack.enter_context(cluster.connected(args.scheduler, verbose=args.verbose))
        stack.enter_context(ledger.folder.held())
        entries = list(ledger.entries())
        due = [entry for entry in entries if not entry.is_up_to_date]
        progress = Progress(len(due), len(entries) - len(due))
        say(f"{len(due)} of {len(entries)} files to do")
        try:
            _work_through(due, ledger, client, progress, args)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"{progress.totals()}. {RESUME}") from None
        except PoiseError as error:
            raise PoiseError(f"{error}\nThe batch stopped: {progress.totals()}. {RESUME}.") from error
    ending = f"{progress.totals()}. Reports are in {args.output / REPORTS}"
    if progress.failed:
        more = f"\n  and {len(progress.failed) - NAMED} more" if len(progress.failed) > NAMED else ""
        raise SomeFailed("\n  ".join([f"{ending}. These failed:", *sorted(progress.failed)[:NAMED]]) + more)
    return ending


def _work_through(due: list[Entry], ledger: Ledger, client: Any, progress: Progress, args: Namespace) -> None:
    for entry in due:
        if entry.refusal:
            progress.count(ledger.settle(entry, Result(error=entry.refusal)))
    if not (accepted := [entry for entry in due if not entry.refusal]):
        return
    jobs = [ledger.job(entry, min(args.timeout, LONGEST_TIMEOUT)) for entry in accepted]
    with closing(_results(jobs, ledger.folder, client, args.jobs)) as results:
        for place, result in results:
            if args.verbose and result.log.strip():
                say(result.log.rstrip())
            progress.count(ledger.settle(accepted[place], result))


def _results(jobs: list[Job], folder: OutputFolder, client: Any, processes: int | None) -> Results:
    if client is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return on_this_machine(jobs, processes or min(cores, MOST_PROCESSES))
    with folder.writing():
        (token := folder.new_partial(folder.root)).touch()
    return cluster.on_cluster(jobs, client, token, say)


def _forecast(entry: Entry) -> str:
    if entry.refusal:
        return f"refused    {entry.report.input}: {entry.refusal}"
    return f"{'up to date' if entry.is_up_to_date else 'to do':<11}{entry.report.input} -> {entry.report.output}"


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """A farm's manager stops a job with SIGTERM, which should end it as tidily as Ctrl+C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
