"""The kinds of value on the command line. Each reads a word, or says what it should look like."""

import argparse
import math
from pathlib import Path
from typing import Any

SUFFIXES = (".blend", ".fbx", ".glb", ".bvh")


def file(text: str) -> Path:
    if Path(text).suffix.lower() not in SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} must end in one of {', '.join(SUFFIXES)}")
    return Path(text)


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number")


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} must be above zero")
    return value


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise argparse.ArgumentTypeError(f"{text!r} must be a whole number, 2 or more")
    return int(text)


def at_least_one(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} must be a whole number, 1 or more")
    return int(text)


def frames(text: str) -> list[float]:
    found = sorted({number(word) for word in text.replace(",", " ").split()})
    if len(found) < 2:
        raise argparse.ArgumentTypeError("give at least two frames, such as 1,13,25")
    return found


def target(text: str) -> tuple[str, tuple[float, ...]]:
    joint, _, point = text.rpartition("=")
    if not joint or point.count(",") != 2:
        raise argparse.ArgumentTypeError(f"{text!r} must look like hand.L=0.3,-0.4,1.2")
    return joint, tuple(map(number, point.split(",")))


def vector(text: str) -> tuple[float, ...]:
    if text.count(",") != 2:
        raise argparse.ArgumentTypeError(f"{text!r} must look like 0,-2,0")
    return tuple(map(number, text.split(",")))


def names(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def floor(text: str) -> float | str:
    """A height, or else the name of an object."""
    try:
        return number(text)
    except argparse.ArgumentTypeError:
        return text


def path(text: str) -> list[tuple[float, ...]] | str:
    """Points, or else the name of a curve."""
    try:
        return [tuple(map(number, point.split(","))) for point in text.split(";")]
    except argparse.ArgumentTypeError:
        return text


def muscle(text: str) -> dict[str, float]:
    """As in 0.3, or body=0.2,legs=1."""
    pairs = (word.rpartition("=") for word in names(text))
    return {part or "body": number(strength) for part, _, strength in pairs}


def hit(text: str) -> dict[str, Any]:
    """FRAME:PART:DIRECTION:STRENGTH, of which any may be empty and the last may be left out."""
    words = text.split(":")
    if len(words) > 4:
        raise argparse.ArgumentTypeError(f"{text!r} must look like 12:chest:back:3")
    readers: dict[str, Any] = {"frame": number, "part": str, "direction": _direction, "strength": number}
    return {name: read(word) for (name, read), word in zip(readers.items(), words, strict=False) if word}


def _direction(text: str) -> str | tuple[float, ...]:
    return vector(text) if "," in text else text
