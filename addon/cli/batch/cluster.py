"""A batch's files on a Dask cluster. Each of a worker's threads watches a Blender process of its own."""

import logging
import platform
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ....model_server.errors import PoiseError
from ..version import version
from .crew import Crew, Results
from .job import Job, Result

CONNECT_SECONDS = 15
_crews: dict[Path, Crew] = {}  # on a worker, by each batch's token


@contextmanager
def connected(address: str, *, verbose: bool) -> Iterator[Any]:
    with ExitStack() as stack:
        if not verbose:  # Dask logs tracebacks for a lost scheduler and for Ctrl+C, which the batch reports in a line
            stack.callback(logging.disable, logging.root.manager.disable)
            logging.disable(logging.ERROR)
        yield stack.enter_context(_connect(address))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise PoiseError(
            'A cluster needs Dask. In the folder of Poise\'s source, run: pip install ".[cluster]"'
        ) from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise PoiseError(
            f'No Dask scheduler answers at "{address}" ({error}). Check the address, or run "dask scheduler".'
        ) from error


def on_cluster(jobs: Sequence[Job], client: Any, token: Path, say: Callable[[str], None]) -> Results:
    """`token` is a new file in the output folder, by which a worker knows that it sees the same one."""
    from distributed import KilledWorker, as_completed

    try:
        if not client.nthreads():
            say('The cluster has no worker yet. Start some with "dask worker"; the batch waits.')
        keys = [f"poise-{uuid.uuid4().hex}" for _ in jobs]
        places = {key: place for place, key in enumerate(keys)}
        futures = client.map(_perform, jobs, key=keys, token=token, wanted_version=version())
        for future in as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except KilledWorker:
                result = Result(error="Each worker that it was given to died. Check their logs and their memory.")
            future.release()  # or Dask would do the file again, should the worker that holds its result die
            yield places[future.key], result
    except PoiseError:
        raise
    except Exception as error:
        raise PoiseError(
            f"The cluster failed ({type(error).__name__}: {error}). "
            "Check that the scheduler runs, and that it and each worker have this version of Poise."
        ) from error
    finally:
        with suppress(Exception):  # the scheduler may be gone; the processes then leave by themselves
            if client.status == "running":
                token.unlink()  # so that files still queued are not begun
                client.run(_dismiss, token, on_error="ignore", callback_timeout=CONNECT_SECONDS)


def _perform(job: Job, token: Path, wanted_version: str) -> Result:
    worker = f"The worker on {platform.node()}"
    if version() != wanted_version:
        raise PoiseError(f"{worker} has Poise {version()}, not {wanted_version}. Install the same on every machine.")
    for needed in (token, job.source.parent, *job.chain.files):
        if not needed.exists():
            shown = token.parent if needed == token else needed
            raise PoiseError(f'{worker} does not see "{shown}". Mount it at the same path on every machine.')
    return _crews.setdefault(token, Crew()).perform(job)


def _dismiss(token: Path) -> None:
    if crew := _crews.pop(token, None):
        crew.dismiss()
