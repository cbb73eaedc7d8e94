"""Use the AutoPose tool in a real Blender window, from the installed zip, with a real mouse and keyboard.

    python benchmarks/window_check.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs Linux with Xvfb, xdotool and ImageMagick, and a Blender that has scipy. It writes the manual's screenshots.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from window import HERE, Expect, Window, run_check

STAYS = 0.003  # metres


class HandleMouse:
    def __init__(self, window: Window) -> None:
        self.window = window

    def handles(self) -> dict[str, Any]:
        return self.window.wait_for("handles")

    def hover(self, handle: str) -> tuple[int, int]:
        x, y = self.handles()[handle]["pixel"]
        self.window.point_at(x, y)
        return x, y

    def click(self, handle: str) -> None:
        self.hover(handle)
        self.window.send("click", 1)

    @contextmanager
    def dragging(self, handle: str, right: int, down: int, keys: Sequence[str] = ()) -> Iterator[None]:
        x, y = self.hover(handle)
        self.window.send("mousedown", 1)
        for key in keys:
            self.window.send("key", key)
        self.window.glide((x, y), right, down)
        time.sleep(1.5)
        yield
        self.window.send("mouseup", 1)


def pose_by_hand(window: Window, out: Path, expect: Expect) -> None:
    mouse = HandleMouse(window)

    def moved(before: dict[str, Any], *names: str) -> float:
        now = mouse.handles()
        return max(math.dist(before[name]["point"], now[name]["point"]) for name in names or before)

    window.ask("operate", "poise.start_tool")
    feet = ("point:foot.L", "point:foot.R")
    start, box = mouse.handles(), window.ask("box")
    for foot in feet:
        mouse.click(foot)
    expect("A click holds each foot", all(mouse.handles()[foot]["state"] == "HELD" for foot in feet))
    expect("Holding moves nothing", moved(start) == 0)
    window.photograph(out / "autopose-hold.jpg", box)

    with mouse.dragging("point:hips", 55, 150):
        pass
    squat = mouse.handles()
    expect("The hips go down into a squat", squat["point:hips"]["point"][2] < 0.65 * start["point:hips"]["point"][2])
    expect("The feet stay", moved(start, *feet) < STAYS)
    window.photograph(out / "autopose-squat.jpg", box)

    with mouse.dragging("point:hand.L", -60, -120, keys=["z"]):
        window.send("key", "Escape")
    expect("Esc restores the pose", moved(squat) == 0 and mouse.handles()["point:hand.L"]["state"] == "PREDICTED")

    hand, foot = (squat[name]["pixel"] for name in ("point:hand.L", "point:foot.L"))
    with mouse.dragging("point:hand.L", foot[0] - hand[0] - 90, foot[1] - hand[1] + 50):
        pass
    expect("The hand comes down to the floor", 0 < mouse.handles()["point:hand.L"]["point"][2] < 0.12)
    expect("The hips and feet stay", moved(squat, "point:hips", *feet) < 5 * STAYS)
    window.photograph(out / "autopose-floor.jpg", box)

    window.send("key", "ctrl+z")
    expect("Undo brings back the squat", moved(squat) < 1e-5)
    expect("Undo releases the hand", mouse.handles()["point:hand.L"]["state"] == "PREDICTED")
    window.photograph(out / "autopose-undo.jpg", box)


if __name__ == "__main__":
    run_check(__doc__, pose_by_hand, HERE / "window_probe.py")
