"""Contact sheets and GIFs."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import bpy
from PIL import Image, ImageDraw, ImageFont

from .studio import Studio

GIF_COLOURS = 64


def contact_sheet(
    armature: bpy.types.Object,
    frames: Sequence[int],
    path: Path | str,
    *,
    turn: float = -70,
    columns: int = 8,
    props: Sequence[bpy.types.Object] = (),
) -> None:
    """Write numbered pictures of any character in the scene, at these rising frames."""
    sheet_of(Studio(armature, frames, turn=turn, size=(220, 280), props=props), columns).save(path)


def sheet_of(studio: Studio, columns: int) -> Image.Image:
    pictures = zip(studio.render(), studio.frames, strict=True)
    return _grid([_captioned(picture, str(frame)) for picture, frame in pictures], columns)


def write_gif(takes: Mapping[str, Sequence[Image.Image]], path: Path, fps: float) -> None:
    """Write a looping GIF of takes side by side, each under its caption."""
    captioned = [[_captioned(picture, caption) for picture in pictures] for caption, pictures in takes.items()]
    frames = [_grid(row, len(row)) for row in zip(*captioned, strict=True)]
    # One palette for all frames, or flat colours would flicker.
    palette = _grid(frames[:: max(1, len(frames) // 6)], 1).quantize(GIF_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # A GIF counts hundredths of a second, so round the times rather than each duration.
    ticks = [10 * round(100 * index / fps) for index in range(len(frames) + 1)]
    durations = [after - before for before, after in pairwise(ticks)]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def _captioned(picture: Image.Image, text: str) -> Image.Image:
    picture = picture.copy()
    ImageDraw.Draw(picture).text((10, 8), text, fill="white", font=ImageFont.load_default(15))
    return picture


def _grid(pictures: Sequence[Image.Image], columns: int) -> Image.Image:
    width, height = (side + 2 for side in pictures[0].size)
    rows = -(-len(pictures) // columns)
    sheet = Image.new("RGB", (width * min(columns, len(pictures)) - 2, height * rows - 2), "white")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width, index // columns * height))
    return sheet
