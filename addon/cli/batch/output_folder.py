"""The folder that a batch writes: one batch at a time, and each file whole or not at all."""

import errno
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ....model_server.errors import PoiseError

REPORTS = "poise-reports"
LOCK = Path(REPORTS, ".lock")


def is_output_folder(path: Path) -> bool:
    return os.path.exists(path / LOCK)


@dataclass(frozen=True)
class OutputFolder:
    root: Path

    def report_of(self, name: Path) -> Path:
        return self.root / REPORTS / name.with_name(f"{name.name}.json")

    def partial_prefix(self, folder: Path) -> str:
        """The depth tells this batch's partial files from those of one that writes to a folder above or below."""
        return f".poise-batch-{len(folder.relative_to(self.root).parts)}-"

    def new_partial(self, folder: Path) -> Path:
        return folder / f"{self.partial_prefix(folder)}{uuid.uuid4().hex}"

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system drops the lock when the process ends, so none is ever stale."""
        with self.writing():
            (self.root / REPORTS).mkdir(parents=True, exist_ok=True)
            lock = (self.root / LOCK).open("ab")
        with lock:
            with self.writing():
                if not _try_lock(lock):
                    raise PoiseError(
                        f'Another batch is writing to "{self.root}". Wait for it, or choose another output.'
                    )
            self._remove_partials()
            try:
                yield
            finally:
                self._remove_partials()

    def write(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.new_partial(path.parent)
        partial.write_bytes(content)
        publish(partial, path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PoiseError(
                f'Cannot write to "{self.root}": {error.strerror}. Check its permissions and free space.'
            ) from error

    def _remove_partials(self) -> None:
        for folder, _, names in os.walk(self.root):
            prefix = self.partial_prefix(Path(folder))
            for name in names:
                if name.startswith(prefix):
                    with suppress(OSError):
                        Path(folder, name).unlink()


def publish(partial: Path, path: Path) -> None:
    with partial.open("rb+") as file:
        os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
    partial.replace(path)


def _try_lock(file: IO[bytes]) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            return False
        raise
    return True
