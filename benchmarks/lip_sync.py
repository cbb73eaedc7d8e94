"""How well lip sync hears speech that it was never trained on, in quiet and in noise, and how long it takes.

    python benchmarks/lip_sync.py ARCTIC_TAR_OR_FOLDER [--every 1] [--fps 24] [--only clean]

It needs bpy and scipy. Each NAME.opus has a NAME.lab of phone times. Every figure but "heard" is measured on the
F-curves that `poise.lip_sync` leaves on a mesh with the fifteen visemes, at whole frames.

heard    10 ms steps of speech whose decoded viseme is the label's
shown    frames of speech whose strongest shape key is the label's viseme
closed   p, b and m with a frame of fully closed lips within 40 ms of the phone; "centred": of its very middle
needless closures that are over 40 ms from any p, b or m
rest     frames over 0.2 s from any speech in which no shape is above 0.05

The exit status is 1 if, in quiet, under 75% is heard, under 90% is closed, or a minute takes over 3 s.
"""

import argparse
import os
import sys
import tarfile
import tempfile
import time
import wave
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from retarget_slide import load_poise
from scipy.signal import lfilter

poise = load_poise()
visemes, speech, contacts = (
    import_module(f"poise.model_server.{name}") for name in ("face.visemes", "face.speech", "motion.contacts")
)
decoded = import_module("poise.addon.face.audio").decoded
NOISES = {"clean": None, "white 20 dB": 20, "white 10 dB": 10, "pink 10 dB": 10, "crowd 10 dB": 10}
NEAR, AWAY = 0.04, 0.2
LEAST_HEARD, LEAST_CLOSED, MOST_SECONDS = 0.75, 0.9, 3.0


def add_face(names: list[str]) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_plane_add()
    for name in ("Basis", *names):
        bpy.context.object.shape_key_add(name=name).value = 0
    return bpy.context.object


def write_wave(path: Path, samples: np.ndarray, rate: int) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30000).astype("<i2").tobytes())
    return path


def noisy(sounds: list[np.ndarray], index: int, kind: str) -> np.ndarray:
    """The crowd is six other sentences of the same voice."""
    random, sound = np.random.default_rng(index), sounds[index]
    if NOISES[kind] is None:
        return sound
    noise = random.normal(size=len(sound))
    if kind.startswith("pink"):
        noise = sum(np.sqrt(1 - pole) * lfilter([1], [1, -pole], noise) for pole in 1 - 0.25 ** np.arange(5))
    elif kind.startswith("crowd"):
        others = (sounds[(index + step) % len(sounds)] for step in range(1, 7))
        noise = sum(np.resize(np.roll(other, random.integers(len(other))), len(sound)) for other in others)
    return sound + noise * sound.std() / noise.std() * 10 ** (-NOISES[kind] / 20)


def played(face: Any, frames: np.ndarray) -> np.ndarray:
    """(frames, visemes)."""
    curves = face.data.shape_keys.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    found = (curves.find(f'key_blocks["viseme_{name}"].value') for name in visemes.VISEMES)
    return np.transpose([[curve.evaluate(at) if curve else 0 for at in frames] for curve in found]).clip(0, 1)


def judge(labels: list[Any], heard: list[Any], weights: np.ndarray, times: np.ndarray) -> Iterator[tuple[str, Any]]:
    fine = np.arange(0.005, labels[-1].end, 0.01)
    truth = visemes.phones_at(labels, fine)
    yield "heard", (visemes.VISEME_OF[visemes.phones_at(heard, fine)] == visemes.VISEME_OF[truth])[truth > 0]
    truth = visemes.phones_at(labels, times)
    yield "shown", (weights.argmax(axis=1) == visemes.VISEME_OF[truth])[truth > 0]
    is_closed = (weights[:, visemes.CLOSED] > 0.99) & (weights.sum(axis=1) - weights[:, visemes.CLOSED] < 0.02)

    def gaps(phones: list[Any]) -> np.ndarray:
        return np.array([np.maximum(one.start - times, times - one.end) for one in phones]).reshape(-1, len(times))

    lips = [phone for phone in labels if phone.viseme == visemes.CLOSED]
    yield "closed", (gaps(lips)[:, is_closed] <= NEAR).any(axis=1)
    yield "centred", [(np.abs(times[is_closed] - phone.middle) <= NEAR).any() for phone in lips]
    allowed = gaps([phone for phone in labels if phone.viseme in (visemes.CLOSED, visemes.UNKNOWN)]) <= NEAR
    yield "needless", [not allowed[:, start:stop].any() for start, stop in contacts.runs(is_closed)]
    is_quiet = (gaps([phone for phone in labels if phone.viseme != visemes.SILENCE]) > AWAY).all(axis=0)
    yield "rest", weights[is_quiet].max(axis=1) <= 0.05


def measure(files: list[Path], sounds: list[np.ndarray], kind: str, fps: int, folder: Path) -> dict[str, float]:
    face, results = add_face([f"viseme_{name}" for name in visemes.VISEMES]), defaultdict(list)
    bpy.context.scene.render.fps, rate = fps, int(decoded(files[0], "")[1])
    performing, heard = import_module("poise.addon.face.performing"), []

    def overheard(*arguments: Any) -> Any:
        heard.append((yield from speech.listen(*arguments)))
        return heard[-1]

    performing.listen = overheard
    for index, file in enumerate(files):
        path = file if kind == "clean" else write_wave(folder / "noisy.wav", noisy(sounds, index, kind), rate)
        face.data.shape_keys.animation_data_clear()
        poise.lip_sync(face, path, start=0)
        labels = visemes.read_labels(file.with_suffix(".lab").read_text())
        frames = np.arange(int(len(sounds[index]) / rate * fps) + 1)
        for name, flags in judge(labels, heard.pop().phones, played(face, frames), frames / fps):
            results[name] += list(flags)
    print(f"{kind:12}", "  ".join(f"{name} {np.mean(flags):.1%} of {len(flags)}" for name, flags in results.items()))
    return {name: float(np.mean(flags)) for name, flags in results.items()}


def time_a_minute(sounds: list[np.ndarray], rate: int, folder: Path) -> float:
    """From the file to the curves, on an ARKit face with an emotion, blinks and darts."""
    path = write_wave(folder / "minute.wav", np.resize(np.concatenate(sounds), 60 * rate), rate)
    shapes = {name for recipe in import_module("poise.model_server.face.recipes").ARKIT.values() for name in recipe}
    taken = []
    for _ in range(3):
        face, began = add_face(sorted(shapes)), (time.perf_counter(), time.process_time())
        outcome = poise.lip_sync(face, path, emotions="happy 0.4")
        taken.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    wall, cpu = np.median(taken, axis=0)
    print(f"A minute takes {wall:.2f} s ({cpu:.2f} s of CPU), and leaves {outcome.generated} keys")
    return float(wall)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("speech", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth sentence")
    parser.add_argument("--fps", type=int, default=24)
    parser.add_argument("--only", choices=[*NOISES, "speed"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.speech.is_file():
            with tarfile.open(options.speech) as archive:
                archive.extractall(folder, filter="data")
        files = sorted((options.speech if options.speech.is_dir() else folder).rglob("*.opus"))[:: options.every]
        files = files[:30] if options.only == "speed" else files
        sounds, passes = [decoded(file, file.name)[0][:, 0] for file in files], True
        if options.only in (None, "speed"):
            passes = time_a_minute(sounds, int(decoded(files[0], "")[1]), folder) <= MOST_SECONDS
        for kind in (kind for kind in NOISES if options.only in (None, kind)):
            figures = measure(files, sounds, kind, options.fps, folder)
            passes &= kind != "clean" or (figures["heard"] >= LEAST_HEARD and figures["closed"] >= LEAST_CLOSED)
    return passes


if __name__ == "__main__":
    status = int(not main())
    sys.stdout.flush()
    os._exit(status)
