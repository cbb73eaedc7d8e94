"""A real Blender window on a display of its own, with Poise freshly built and installed, for the window checks."""

import argparse
import json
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
PATIENCE = 120  # seconds
MOST_OUTPUT = 3000  # characters of Blender's, shown on a failure
Expect = Callable[[str, bool], None]


class Window:
    def __init__(self, environment: dict[str, str], folder: Path, process: Any) -> None:
        self.environment, self.folder, self.process = environment, folder, process

    def ask(self, function: str, *arguments: object) -> Any:
        """Call a function of the probe inside Blender, once that has dealt with every event."""
        self._call("ready")
        return self._call(function, *arguments)

    def wait_for(self, function: str, *arguments: object) -> Any:
        """The function's first answer that is true."""
        deadline = time.monotonic() + PATIENCE
        while not (answer := self.ask(function, *arguments)):
            if time.monotonic() > deadline:
                sys.exit(f"{self.output()[-MOST_OUTPUT:]}\nBlender never got as far as {function}.")
        return answer

    def output(self) -> str:
        return (self.folder / "output.txt").read_text(errors="replace")

    def send(self, *words: object, wait: float = 0.3) -> None:
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)
        time.sleep(wait)

    def point_at(self, x: int, y: int) -> None:
        self.send("mousemove", x + 1, y + 1)
        self.send("mousemove", x, y)
        self.ask("ready")

    def glide(self, start: Sequence[int], right: int, down: int) -> None:
        for step in range(1, 13):
            self.send("mousemove", start[0] + right * step // 12, start[1] + down * step // 12, wait=0.12)

    def heighten_timeline(self, pixels: int) -> None:
        x, top, width, _ = self.ask("box", "DOPESHEET_EDITOR")
        self.point_at(x + width // 2, top - 2)
        self.ask("move_edge", x + width // 2, HEIGHT - top + 1, pixels)
        self.ask("operate", "action.view_all", {}, "DOPESHEET_EDITOR")

    def photograph(self, path: Path, box: Sequence[int], size: str = "70%") -> None:
        """With the mouse out of the way."""
        x, y, width, height = box
        self.send("mousemove", x + width // 5, y + height // 2, wait=1.5)
        self.ask("ready")
        options = ("-crop", f"{width}x{height}+{x}+{y}", "+repage", "-resize", size, "-quality", "85", "-strip")
        subprocess.run(["import", "-window", "root", *options, path], env=self.environment, check=True)

    def _call(self, function: str, *arguments: object) -> Any:
        unfinished, answer = self.folder / "question.part", self.folder / "answer.json"
        unfinished.write_text(json.dumps([function, arguments]))
        unfinished.replace(self.folder / "question.json")
        deadline = time.monotonic() + PATIENCE
        while not answer.exists():
            if time.monotonic() > deadline or self.process.poll() is not None:
                sys.exit(f"{self.output()[-MOST_OUTPUT:]}\nBlender stopped answering.")
            time.sleep(0.05)
        reply = json.loads(answer.read_text())
        answer.unlink()
        if "error" in reply:
            sys.exit(f"{self.output()[-MOST_OUTPUT:]}\n{reply['error']}")
        return reply["result"]


@contextmanager
def open_window(blender: str, chroot: Path | None, probe: Path, *modules: Path) -> Iterator[Window]:
    """`probe` is the module that answers questions inside Blender. It may import the other `modules`."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=chroot and chroot / "tmp")))
        inside = Path("/", folder.relative_to(chroot or "/"))
        program = ["chroot", str(chroot), blender] if chroot else [blender]
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-nolisten", "tcp"]
        screen += os.environ.get("POISE_DISPLAY", "").split()  # such as :5; otherwise Xvfb takes a free one
        display = _start(cleanup, screen, stdout=subprocess.PIPE).stdout.readline().decode().strip()
        environment = {**os.environ, "DISPLAY": f":{display}", "BLENDER_USER_RESOURCES": str(inside)}

        subprocess.run([sys.executable, HERE.parent / "build.py", "zip", "--out", folder], check=True)
        archive = inside / next(folder.glob("*.zip")).name
        install = ("-c", "extension", "install-file", "-r", "user_default", "-e", archive)
        subprocess.run([*program, *install], env=environment, check=True)
        for module in (HERE / "window_inside.py", probe, *modules):
            shutil.copy(module, folder)
        begin = f"import sys; sys.path.append({str(inside)!r}); import window_inside as w; w.serve({probe.stem!r})"
        options = ("-noaudio", "-p", 0, 0, WIDTH, HEIGHT, "--python-expr", begin)
        output = cleanup.enter_context((folder / "output.txt").open("w"))
        command = [*program, *map(str, options)]
        process = _start(cleanup, command, env=environment, stdout=output, stderr=subprocess.STDOUT)
        window = Window(environment, folder, process)
        window.ask("set_stage")
        window.wait_for("open_sidebar")
        yield window


def run_check(about: str | None, check: Callable[[Window, Path, Expect], None], probe: Path, *modules: Path) -> None:
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--blender", default="blender", help="the program to run")
    parser.add_argument("--chroot", type=Path, help="run it inside this root folder")
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs/images", help="where the screenshots go")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    results = []

    def expect(claim: str, holds: bool) -> None:
        results.append(holds)
        print("ok    " if holds else "FAILED", claim, flush=True)

    with open_window(args.blender, args.chroot, probe, *modules) as window:
        check(window, args.out, expect)
        has_errors = any(sign in window.output() for sign in ("Traceback", "rna_uiItem", "property not found"))
        expect("Blender printed no error", not has_errors)
        if has_errors:
            print(window.output()[:MOST_OUTPUT])
    sys.exit(not all(results))


def _start(cleanup: ExitStack, command: list[str], **options: Any) -> Any:
    process = cleanup.enter_context(subprocess.Popen(command, **options))
    cleanup.callback(process.terminate)
    return process
