"""Labelled rows of stick figures in a PNG, for looking at motion. It needs numpy and Pillow, and no bpy.

    rows = [Row.of("Bezier", plain), Row.of("Poise", filled, keys=[0, 24], traces=["hand.L", "foot.R"])]
    draw_sheet("walk.png", rows, view="side", columns=12)

All rows share one scale. The character's left is blue and its right is red.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

# The turn about Z and the tilt, in degrees, of a camera that looks at a character who faces -Y.
VIEWS = {"front": (0, 0), "side": (-90, 0), "quarter": (-45, 15), "top": (0, 90)}
INK, LEFT, RIGHT, FAINT, KEY_TINT, EXTRA = "#222222", "#1f6fd0", "#d0402b", "#a0a0a0", "#fff1c4", "#1d9a4a"
TRACE_COLOURS = ("#e69f00", "#9b59b6", "#00a6a6", "#8c6d31")
OVERSAMPLING, MARGIN, CAPTION = 2, 6, 14  # the last two in pixels


@dataclass(frozen=True, eq=False)
class Row:
    label: str
    positions: np.ndarray  # (frames, joints, 3), Z up
    parents: Sequence[int]  # -1 for a joint that has none
    names: Sequence[str] = ()  # those that end in .L or .R, or start with Left or Right, are coloured
    floor: float | None = 0.0
    keys: Sequence[int] = ()  # indices of frames that are always shown, on a tint
    traces: Sequence[int | str] = ()  # joints whose whole path is drawn
    segments: np.ndarray | None = None  # (lines, 2, 3) or (frames, lines, 2, 3): props, terrain, forces

    @classmethod
    def of(cls, label: str, motion: Any, **options: Any) -> "Row":
        """From a `Motion`, with a stub that shows where the head and each foot without a toe point."""
        names, parents = list(motion.skeleton.names), list(motion.skeleton.parents)
        size, points = float(np.ptp(motion.skeleton.rest[:, 2])), [motion.positions]
        stubs = [("head", (0, 0, 0.11)), ("head", (0, -0.06, 0.05))]
        stubs += [(f"foot.{side}", (0, -0.09, -0.04)) for side in "LR" if f"toe.{side}" not in names]
        for name, stub in stubs:
            if name in names:
                joint = names.index(name)
                points.append((motion.positions[:, joint] + motion.rotations[:, joint] @ stub * size)[:, None])
                names, parents = [*names, f"tip of {name}"], [*parents, joint]
        return cls(label, np.concatenate(points, axis=1), parents, names, **options)

    def lines(self, frame: int) -> np.ndarray:
        if self.segments is None:
            return np.zeros((0, 2, 3))
        segments = np.asarray(self.segments, dtype=float)
        return segments[frame] if segments.ndim == 4 else segments


def draw_sheet(
    path: str | Path,
    rows: Sequence[Row],
    *,
    view: str | tuple[float, float] = "side",
    columns: int = 12,
    height: int = 150,
    follow: bool = False,
    overlay: bool = False,
) -> Path:
    """Write `columns` evenly spaced frames of each row, `height` pixels tall.

    The camera stands still, unless it should `follow` the first joint. With `overlay`, a row's frames share one cell.
    """
    turn, tilt = np.radians(VIEWS[view] if isinstance(view, str) else view)
    right = np.array([np.cos(turn), np.sin(turn), 0])
    up = np.array([-np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), np.cos(tilt)])
    camera = np.stack([right, -up], axis=1)
    centres = [row.positions[:, 0] * (1, 1, 0) * (follow and not overlay) for row in rows]
    seen = [(row.positions - centre[:, None]).reshape(-1, 3) for row, centre in zip(rows, centres, strict=True)]
    grounds = [np.r_[at[0, :2], row.floor][None] for row, at in zip(rows, seen, strict=True) if row.floor is not None]
    flat = np.concatenate([*seen, *grounds]) @ camera
    low, size = flat.min(axis=0), np.maximum(np.ptp(flat, axis=0), 1e-9)
    scale = min((height - 2 * MARGIN - CAPTION) / size[1], (1600 if overlay else 400) / size[0])
    width = max(int(size[0] * scale) + 2 * MARGIN, 40)
    shown = [_frames_to_show(row, columns) for row in rows]
    cells = 1 if overlay else max(map(len, shown))
    sheet = Image.new("RGB", (max(width * cells, 200), height * len(rows)), "white")

    for place, (row, frames, centre) in enumerate(zip(rows, shown, centres, strict=True)):
        for column, group in enumerate([frames] if overlay else [[frame] for frame in frames]):
            is_key = not overlay and group[0] in row.keys
            cell = Image.new("RGB", (width * OVERSAMPLING, height * OVERSAMPLING), KEY_TINT if is_key else "white")

            def pixels(points: np.ndarray, origin: np.ndarray = centre[group[0]]) -> list[float]:
                at = ((points - origin) @ camera - low) * scale + (MARGIN, MARGIN + CAPTION)
                return (at * OVERSAMPLING).ravel().tolist()

            _draw_cell(ImageDraw.Draw(cell), row, group, pixels, right * (size[0] + size[1]))
            sheet.paste(cell.reduce(OVERSAMPLING), (column * width, place * height))
            if not overlay:
                ImageDraw.Draw(sheet).text((column * width + 3, place * height + CAPTION), str(group[0]), fill=FAINT)
        ImageDraw.Draw(sheet).text((3, place * height + 2), row.label, fill=INK)
        ImageDraw.Draw(sheet).line([0, place * height, sheet.width, place * height], fill=FAINT)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    sheet.quantize(64).save(path)
    return Path(path)


def _frames_to_show(row: Row, columns: int) -> list[int]:
    frames = np.linspace(0, len(row.positions) - 1, min(columns, len(row.positions))).round().astype(int)
    for key in row.keys:
        frames[np.abs(frames - key).argmin()] = key
    return frames.tolist()


def _draw_cell(
    pen: ImageDraw.ImageDraw, row: Row, frames: list[int], pixels: Callable[[np.ndarray], list[float]], far: np.ndarray
) -> None:
    if row.floor is not None:
        under = np.r_[row.positions[frames[0], 0, :2], row.floor]
        pen.line(pixels(np.stack([under - far, under + far])), fill=FAINT, width=OVERSAMPLING)
    for number, trace in enumerate(row.traces):
        joint = list(row.names).index(trace) if isinstance(trace, str) else trace
        pen.line(pixels(row.positions[:, joint]), fill=TRACE_COLOURS[number % len(TRACE_COLOURS)], width=OVERSAMPLING)
    for frame in frames:
        for line in row.lines(frame):
            pen.line(pixels(line), fill=EXTRA, width=OVERSAMPLING)
        stroke = OVERSAMPLING * (1 if len(frames) > 1 and frame not in row.keys else 2)
        for joint, parent in enumerate(row.parents):
            if parent >= 0:
                colour = _colour(row.names[joint] if len(row.names) else "")
                pen.line(pixels(row.positions[frame, [parent, joint]]), fill=colour, width=stroke)


def _colour(name: str) -> str:
    if name.endswith(".L") or name.startswith("Left"):
        return LEFT
    return RIGHT if name.endswith(".R") or name.startswith("Right") else INK
