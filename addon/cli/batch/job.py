"""What a Blender process is asked to do with one file, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .chain import Chain


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path  # only named in messages: the process writes beside it
    partial_prefix: str  # how the name of the file that it writes must start
    chain: Chain
    reading: dict[str, Any]  # armature, action, fps and unit
    timeout: float  # seconds


@dataclass
class Result:
    error: str = ""
    step: str = ""  # the last that was begun
    steps: list[dict[str, Any]] = field(default_factory=list)  # each finished one's tool, seconds and notes
    summary: str = ""
    partial: Path | None = None  # the whole output, not yet under its name
    log: str = ""  # the end of Blender's own messages
    machine: str = ""
    seconds: float = 0.0
    is_spoiled: bool = False  # whether the process may be in a state that harms the next file
