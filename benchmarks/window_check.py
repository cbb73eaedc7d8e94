"""Use the AutoPose tool in a real Blender window, from the installed zip, with a real mouse and keyboard.

    python benchmarks/window_check.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs Linux with Xvfb, xdotool and ImageMagick, and a Blender that has scipy. It writes the manual's screenshots.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
WIDTH, HEIGHT = 1280, 860
PATIENCE = 180  # seconds
STAYS = 0.003  # metres


class Window:
    def __init__(self, environment: dict[str, str], report: Path) -> None:
        self.environment, self.report = environment, report

    def read(self) -> dict[str, Any]:
        """The second report from now, so that Blender has dealt with every event."""
        for _ in range(2):
            self.report.unlink(missing_ok=True)
            deadline = time.monotonic() + PATIENCE
            while not self.report.exists():
                if time.monotonic() > deadline:
                    sys.exit("Blender stopped reporting. Its output is above.")
                time.sleep(0.05)
        return json.loads(self.report.read_text())

    def handles(self) -> dict[str, Any]:
        return self.read()["handles"]

    def send(self, *words: object, wait: float = 0.3) -> None:
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)
        time.sleep(wait)

    def hover(self, handle: str) -> tuple[int, int]:
        x, y = self.handles()[handle]["pixel"]
        self.send("mousemove", x + 1, y + 1)
        self.send("mousemove", x, y)
        self.read()
        return x, y

    def click(self, handle: str) -> None:
        self.hover(handle)
        self.send("click", 1)

    @contextmanager
    def dragging(self, handle: str, right: int, down: int, keys: Sequence[str] = ()) -> Iterator[None]:
        x, y = self.hover(handle)
        self.send("mousedown", 1)
        for key in keys:
            self.send("key", key)
        for step in range(1, 13):
            self.send("mousemove", x + right * step // 12, y + down * step // 12, wait=0.12)
        time.sleep(1.5)
        yield
        self.send("mouseup", 1)

    def photograph(self, path: Path, box: Sequence[int]) -> None:
        """With the mouse away from the handles."""
        x, y, width, height = box
        self.send("mousemove", x + width // 5, y + height // 2, wait=1.5)
        options = ("-crop", f"{width}x{height}+{x}+{y}", "+repage", "-resize", "70%", "-quality", "85", "-strip")
        subprocess.run(["import", "-window", "root", *options, path], env=self.environment, check=True)


@contextmanager
def open_window(blender: str, chroot: Path | None, scripts: Sequence[Path] = ()) -> Iterator[Window]:
    """A display and a Blender of its own, with Poise freshly built and installed."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=chroot and chroot / "tmp")))
        inside = Path("/", folder.relative_to(chroot or "/"))
        program = ["chroot", str(chroot), blender] if chroot else [blender]
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp"]
        display = _start(cleanup, screen, stdout=subprocess.PIPE).stdout.readline().decode().strip()
        environment = {**os.environ, "DISPLAY": f":{display}", "BLENDER_USER_RESOURCES": str(inside)}

        subprocess.run([sys.executable, HERE.parent / "build.py", "zip", "--out", folder], check=True)
        archive = inside / next(folder.glob("*.zip")).name
        install = ("-c", "extension", "install-file", "-r", "user_default", "-e", archive)
        subprocess.run([*program, *install], env=environment, check=True)
        options: list[object] = ["-noaudio", "-p", 0, 0, WIDTH, HEIGHT]
        for script in (HERE / "window_probe.py", *scripts):
            options += ["--python", inside / Path(shutil.copy(script, folder)).name]
        _start(cleanup, [*program, *map(str, options), "--", str(inside / "report.json")], env=environment)
        yield Window(environment, folder / "report.json")


def _start(cleanup: ExitStack, command: list[str], **options: Any) -> Any:
    process = cleanup.enter_context(subprocess.Popen(command, **options))
    cleanup.callback(process.terminate)
    return process


def pose_by_hand(window: Window, out: Path, expect: Callable[[str, bool], None]) -> None:
    def moved(before: dict[str, Any], *names: str) -> float:
        now = window.handles()
        return max(math.dist(before[name]["point"], now[name]["point"]) for name in names or before)

    feet = ("point:foot.L", "point:foot.R")
    start, box = window.handles(), window.read()["box"]
    for foot in feet:
        window.click(foot)
    expect("A click holds each foot", all(window.handles()[foot]["state"] == "HELD" for foot in feet))
    expect("Holding moves nothing", moved(start) == 0)
    window.photograph(out / "autopose-hold.jpg", box)

    with window.dragging("point:hips", 55, 150):
        pass
    squat = window.handles()
    expect("The hips go down into a squat", squat["point:hips"]["point"][2] < 0.65 * start["point:hips"]["point"][2])
    expect("The feet stay", moved(start, *feet) < STAYS)
    window.photograph(out / "autopose-squat.jpg", box)

    with window.dragging("point:hand.L", -60, -120, keys=["z"]):
        window.send("key", "Escape")
    expect("Esc restores the pose", moved(squat) == 0 and window.handles()["point:hand.L"]["state"] == "PREDICTED")

    hand, foot = (squat[name]["pixel"] for name in ("point:hand.L", "point:foot.L"))
    with window.dragging("point:hand.L", foot[0] - hand[0] - 90, foot[1] - hand[1] + 50):
        pass
    expect("The hand comes down to the floor", 0 < window.handles()["point:hand.L"]["point"][2] < 0.12)
    expect("The hips and feet stay", moved(squat, "point:hips", *feet) < 5 * STAYS)
    window.photograph(out / "autopose-floor.jpg", box)

    window.send("key", "ctrl+z")
    expect("Undo brings back the squat", moved(squat) < 1e-5)
    expect("Undo releases the hand", window.handles()["point:hand.L"]["state"] == "PREDICTED")
    window.photograph(out / "autopose-undo.jpg", box)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--blender", default="blender", help="the program to run")
    parser.add_argument("--chroot", type=Path, help="run it inside this root folder")
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs/images", help="where the screenshots go")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    results = []

    def expect(claim: str, holds: bool) -> None:
        results.append(holds)
        print("ok    " if holds else "FAILED", claim, flush=True)

    with open_window(args.blender, args.chroot) as window:
        pose_by_hand(window, args.out, expect)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
