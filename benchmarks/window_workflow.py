"""Use progress, Esc, live update, undo and layers in a real Blender window, with a real mouse and keyboard.

    python benchmarks/window_workflow.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs Linux with Xvfb, xdotool and ImageMagick, and a Blender that has scipy. It writes a screenshot for the manual.
"""

import math
from pathlib import Path

from window import HEIGHT, HERE, WIDTH, Expect, Window, run_check


def lower_hips(window: Window) -> None:
    window.ask("select", "hips")
    window.point_at(300, 300)
    for key in ("g", "z", "minus", "period", "1", "Return"):
        window.send("key", key)
        window.ask("ready")
    window.wait_for("is_idle")


def check(window: Window, out: Path, expect: Expect) -> None:
    own = window.ask("keys")
    window.point_at(300, 300)
    expect("A pass goes on in steps", window.ask("press", "inbetween") == ["RUNNING_MODAL"])
    window.photograph(out / "progress.jpg", (0, HEIGHT - 110, WIDTH // 2, 110), "100%")
    window.send("key", "Escape")
    expect("Esc stops it and changes nothing", window.ask("is_idle") and window.ask("keys") == own)
    window.ask("press", "inbetween")
    window.wait_for("is_idle")
    near, far = window.ask("generated", 1, 53), window.ask("generated", 53, 111)
    expect("Left alone, it fills the gaps", bool(near and far))

    window.ask("switch_live_on")
    window.ask("go_to", 17)
    hips = window.ask("head", "hips")
    lower_hips(window)
    lowered, refreshed = window.ask("head", "hips"), window.ask("generated", 1, 53)
    expect("An edit holds", math.isclose(hips[2] - lowered[2], 0.1, abs_tol=1e-4))
    expect("Its gaps refresh by themselves", refreshed != near and not window.ask("has_edits"))
    expect("The other gaps stay", window.ask("generated", 53, 111) == far)
    for keys, wanted, claim in (
        ("ctrl+z", near, "One undo takes both back"),
        ("ctrl+shift+z", refreshed, "Redo works"),
    ):
        window.send("key", keys, wait=1)
        window.wait_for("is_idle")
        expect(claim, window.ask("generated", 1, 53) == wanted)

    window.ask("add_layer")
    window.ask("go_to", 67)
    hips = window.ask("head", "hips")
    lower_hips(window)
    holds = math.isclose(hips[2] - window.ask("head", "hips")[2], 0.1, abs_tol=1e-3)
    expect("An edit over a layer holds", holds and not window.ask("has_edits"))
    window.send("key", "ctrl+z", wait=1)
    window.wait_for("is_idle")
    window.ask("go_to", 67)
    expect("And can be undone", math.dist(window.ask("head", "hips"), hips) < 1e-3)


if __name__ == "__main__":
    others = HERE / "window_previews_probe.py", HERE.parent / "tooling/demo/shot.py"
    run_check(__doc__, check, HERE / "window_workflow_probe.py", *others)
