"""A file's report: JSON for people and programs, and all that a batch remembers for resuming."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ....model_server.errors import PoiseError
from ....model_server.text_files import read_text

FORMAT, VERSION = "poise-batch-report", 1
DONE, FAILED = "done", "failed"


@dataclass
class Report:
    input: str
    output: str
    status: str = FAILED
    error: str = ""
    failed_step: str = ""
    summary: str = ""
    steps: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    finished: str = ""
    machine: str = ""
    poise: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)  # all but the input that the output depends on
    input_sha256: str = ""
    output_sha256: str = ""
    # Output -> digest of what this input gave before, and which the batch may therefore replace.
    earlier_outputs: dict[str, str] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)

    def encoded(self) -> bytes:
        text = json.dumps({"format": FORMAT, "version": VERSION, **asdict(self)}, indent=2, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace")  # a file's name need not be valid Unicode

    def wrote(self, output: str, sha256: str) -> bool:
        return (output, sha256) in ((self.output, self.output_sha256), *self.earlier_outputs.items())


def read_report(path: Path) -> Report | None:
    """None if there is none, or it is damaged."""
    try:
        document = json.loads(read_text(path))
        if document["format"] != FORMAT:
            return None
        is_newer = document["version"] > VERSION
    except (PoiseError, ValueError, KeyError, TypeError, RecursionError):
        return None
    if is_newer:
        raise PoiseError(
            f'"{path}" has format version {document["version"]}, and this Poise reads {VERSION}. Update Poise.'
        )
    blank = Report("", "")
    names = (one.name for one in fields(Report))
    usable = {name: document[name] for name in names if isinstance(document.get(name), type(getattr(blank, name)))}
    return replace(blank, **usable)


def digest(path: Path) -> str:
    try:
        if not path.is_file():
            raise PoiseError(f'"{path}" is no file, or is a link that leads nowhere.')
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PoiseError(f'Cannot read "{path}": {error.strerror}. Check its permissions.') from error
