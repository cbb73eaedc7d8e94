"""How much a server takes on. This loads nothing heavy, so the command's help may use it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 2**20
    seconds: float = 60.0  # of motion
    frames: int = 3600
    joints: int = 256
    samples: int = 8
    rotations: int = 1_000_000  # samples x frames x joints, which bounds memory and the reply
    constraints: int = 256
    segments: int = 64
    prompt_letters: int = 1000
    reference_frames: int = 1800
    batch: int = 4
    workers: int = 2  # requests that are worked on at once
    queue: int = 32  # and those that may wait
    upload_seconds: float = 10.0
    work_seconds: float = 120.0  # from a request's arrival to its answer
