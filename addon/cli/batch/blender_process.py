"""The program of a batch's Blender process: it takes jobs from its parent, and runs each on its main thread.

Both ways go pickles. In: a job and the partial file to write. Out: why Blender does not start, or "";
then for each job, pairs of whether it is over and its result so far.
"""

import faulthandler
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ....model_server.errors import PoiseError
from ..chatter import flush_all
from ..main import require_bpy
from .job import Job, Result

IDLE_SECONDS = 120  # after which it gives its memory back, as when a cluster's batch was killed
GRACE_SECONDS = 30  # for the parent to enforce a time limit first


def serve() -> None:
    # Blender and what it starts must not read or write on these pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(message: Any) -> None:
        flush_all()
        pickle.dump(message, replies)
        replies.flush()

    try:
        require_bpy()
    except PoiseError as error:
        return send(str(error))
    faulthandler.enable()
    send("")
    jobs: queue.SimpleQueue[tuple[Job, Path]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    with suppress(queue.Empty):
        while True:
            _work(*jobs.get(timeout=IDLE_SECONDS), send)


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[tuple[Job, Path]]) -> None:
    """When the parent is gone, so is this process, even in the middle of a file."""
    try:
        while True:
            jobs.put(pickle.load(requests))
    finally:
        os._exit(0)


def _work(job: Job, partial: Path, send: Callable[[Any], None]) -> None:
    from .running import run_chain

    result = Result()
    # This watchdog needs no interpreter lock, so it also ends an orphan that hangs inside Blender.
    faulthandler.dump_traceback_later(job.timeout + GRACE_SECONDS, exit=True)
    try:
        run_chain(job, partial, result, lambda: send((False, result)))
    except PoiseError as error:
        result.error = str(error)
    except Exception as error:
        traceback.print_exc()
        result.error = f"Unexpected {type(error).__name__}: {error}. The report has the traceback."
        result.is_spoiled = True
    faulthandler.cancel_dump_traceback_later()
    send((True, result))


if __name__ == "__main__":
    try:
        serve()
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(0)  # bpy 4.5 can hang at an ordinary exit
