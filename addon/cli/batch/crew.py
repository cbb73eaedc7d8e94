"""Blender processes that do a batch's files on one machine.

bpy has one scene, wants the main thread, and can crash or hang. So a thread of the batch, or of a Dask worker,
never imports it: the thread hands its file to a process, and watches that.
"""

import os
import pickle
import platform
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from ....model_server.errors import PoiseError
from .job import Job, Result

FILES_A_PROCESS = 100  # then a fresh one, as Blender does not give all its memory back
START_SECONDS = 300
LOG_BYTES = 8000
ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
Results = Generator[tuple[int, Result], None, None]  # each with the place of its job, as they finish


class Blender:
    """One process. It stays for the next file, since starting takes longer than a short clip does."""

    def __init__(self) -> None:
        self.files = 0
        self._is_late = False
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        # A process that is killed cannot remove its temporary files.
        self._scratch = tempfile.TemporaryDirectory(prefix="poise-batch-", ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.blender_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=ONE_CORE | dict(os.environ) | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self._scratch.name),
            # Ctrl+C is for the batch, which then ends its processes.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    @property
    def has_crashed(self) -> bool:
        return self._process.returncode is not None and not self._is_late

    @property
    def can_go_on(self) -> bool:
        """It may have been ended for being late just as its reply came."""
        return not self._is_late and self.files < FILES_A_PROCESS

    def wait_until_ready(self) -> None:
        if (refusal := self._receive(time.monotonic() + START_SECONDS)) != "":
            last_words = self._messages().strip().rpartition("\n")[2] or self._ending()
            raise PoiseError(f"Blender does not start on {platform.node()}: {refusal or last_words}")

    def run(self, job: Job) -> Result:
        partial = job.output.with_name(f"{job.partial_prefix}{uuid.uuid4().hex}{job.output.suffix}")
        self.files += 1
        self._messages()
        began = time.monotonic()
        result = self._follow(job, partial, began + job.timeout)
        result.log, result.machine, result.seconds = self._messages(), platform.node(), time.monotonic() - began
        if result.error:
            with suppress(OSError):
                partial.unlink()
        else:
            result.partial = partial
        return result

    def kill(self) -> None:
        """With all that it has started. Any thread may call this."""
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for file in (self._requests, self._replies, self._log):
            with suppress(OSError):
                file.close()
        self._scratch.cleanup()

    def _follow(self, job: Job, partial: Path, deadline: float) -> Result:
        with suppress(OSError):  # if it has died, no reply comes
            pickle.dump((job, partial), self._requests)
            self._requests.flush()
        result = Result()
        while reply := self._receive(deadline):
            is_over, result = reply
            if is_over:
                return result
        result.is_spoiled = True
        result.error = (
            f"It was not done after {job.timeout:g} s. If the file is only long, raise --timeout."
            if self._is_late
            else f"Blender crashed ({self._ending()}). Check that the file opens in Blender, and that memory is free."
        )
        return result

    def _receive(self, deadline: float) -> Any:
        """None if the process has ended, or has been ended for being late."""
        alarm = threading.Timer(deadline - time.monotonic(), self._give_up)
        alarm.daemon = True
        alarm.start()
        try:
            return pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            self.kill()
            self._process.wait()
            return None
        finally:
            alarm.cancel()

    def _give_up(self) -> None:
        self._is_late = True
        self.kill()

    def _ending(self) -> str:
        code = self._process.returncode or 0
        return (code < 0 and signal.strsignal(-code)) or f"exit code {code}"

    def _messages(self) -> str:
        """The end of what it has printed since the last call."""
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - LOG_BYTES, 0))
        text = self._log.read().decode(errors="replace")
        self._log.seek(0)
        self._log.truncate()
        return text


class Crew:
    """As many processes as there are threads that call `perform` at once."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._idle: list[Blender] = []
        self._busy: set[Blender] = set()
        self._is_dismissed = False

    def perform(self, job: Job, *, fresh: bool = False) -> Result:
        """What goes wrong with the file is in the result. A PoiseError means that no file can be done here."""
        blender, is_fit = self._take(fresh), False
        try:
            if not blender.files:
                blender.wait_until_ready()
            result = blender.run(job)
            # An earlier file may be to blame, or the process had already left.
            deserves_another = blender.has_crashed and blender.files > 1
            is_fit = not result.is_spoiled and blender.can_go_on
        finally:
            self._put_back(blender, is_fit)
        return self.perform(job, fresh=True) if deserves_another else result

    def dismiss(self) -> None:
        with self._guard:
            self._is_dismissed = True
            for blender in self._busy:
                blender.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self, fresh: bool) -> Blender:
        with self._guard:
            if self._is_dismissed:
                raise PoiseError("The batch has ended.")
            try:
                blender = self._idle.pop() if self._idle and not fresh else Blender()
            except OSError as error:
                raise PoiseError(f"Blender does not start on {platform.node()}: {error.strerror}.") from error
            self._busy.add(blender)
            return blender

    def _put_back(self, blender: Blender, is_fit: bool) -> None:
        with self._guard:
            self._busy.remove(blender)
            if is_fit and not self._is_dismissed:
                return self._idle.append(blender)
        blender.close()


def on_this_machine(jobs: Sequence[Job], processes: int) -> Results:
    crew, threads = Crew(), ThreadPoolExecutor(processes)
    try:
        places = {threads.submit(crew.perform, job): place for place, job in enumerate(jobs)}
        for future in as_completed(places):
            yield places.pop(future), future.result()
    finally:
        crew.dismiss()
        threads.shutdown(cancel_futures=True)
