"""Runs where the extra `video` is: writes videos of several kinds into a folder, and reports how each is read."""

import json
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))
from model_server.errors import PoiseError
from model_server.video.background import Background
from model_server.video.frames import Video

UNEVEN = [0, 33, 100, 133, 150, 233, 300, 333, 400, 500, 533, 600]  # milliseconds


def write(path, pictures, times, codec="mpeg4", aspect=1):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=30)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.codec_context.time_base, stream.bit_rate = Fraction(1, 1000), 8_000_000
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_as_phone(path, pictures, quarters):
    """Stored on its side, with the matrix in the track's header that tells a player to turn it clockwise."""
    write(path, [np.rot90(picture, quarters) for picture in pictures], UNEVEN)
    data, (cosine, sine) = path.read_bytes(), ((1, 0), (0, 1), (-1, 0), (0, -1))[quarters]
    at = data.rindex(b"tkhd") + 44
    matrix = (np.array([cosine, sine, 0, -sine, cosine, 0, 0, 0, 1 << 14]) << 16).astype(">i4").tobytes()
    path.write_bytes(data[:at] + matrix + data[at + len(matrix) :])


def read(path, *span):
    try:
        with Video(path, *span) as video:
            times, pictures = zip(*video.pictures(), strict=True)
    except PoiseError as refusal:
        return str(refusal)
    return {"times": times, "shape": pictures[0].shape, "corner": pictures[0][2, 2].tolist()}


folder = Path(sys.argv[1])
plain = np.full((96, 64, 3), 90, np.uint8)
plain[:16, :16] = (250, 10, 10)
for quarters in range(4):
    write_as_phone(folder / f"turned{quarters}.mp4", [plain] * len(UNEVEN), quarters)
write(folder / "late é 日本.mkv", [plain] * len(UNEVEN), [5000 + time for time in UNEVEN])
write(folder / "wide.mov", [plain] * len(UNEVEN), UNEVEN, aspect=2)
noise = np.random.default_rng(0).integers(255, size=(60, 96, 64, 3), dtype=np.uint8)
for suffix in ("mp4", "mkv"):
    write(whole := folder / f"whole.{suffix}", noise, range(0, 3000, 50))
    (folder / f"cut.{suffix}").write_bytes(whole.read_bytes()[: whole.stat().st_size * 6 // 10])
(folder / "empty.mp4").write_bytes(b"")
(folder / "words.mp4").write_text("not a video\n" * 99)
(folder / "list.mp4").write_text("ffconcat version 1.0\nfile whole.mp4\n")
report = {path.name: read(path) for path in folder.iterdir()}
report |= {"part": read(folder / "turned0.mp4", 0.12, 0.35), "beyond": read(folder / "turned0.mp4", 9)}

wall, background = noise[0].repeat(8, axis=0).repeat(8, axis=1), Background()
report["shifts"] = [background.shift(wall[:600, at : at + 400], None).tolist() for at in (0, 0, 10)]
if len(sys.argv) > 2:
    with Video(Path(sys.argv[2]), 0, 0.7) as video:
        small = [picture[::3, ::3] for _, picture in video.pictures()]
    write_as_phone(folder / "phone.mp4", [small[round(time * 0.06)] for time in UNEVEN], 1)
print(json.dumps(report))
