"""Follow the manual's first shot in a real Blender window, from the installed zip, with a real mouse.

    python benchmarks/window_first_shot.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs. It writes the screenshots of docs/first-shot.md.
"""

import math
from pathlib import Path

from window import HERE, Expect, Window, run_check
from window_check import HandleMouse

PLANT, LANDING = 44, 58
ON_BOX = 0.885  # the height of a wrist, in metres
SIZE = "62%"


def press(window: Window, name: str) -> None:
    window.point_at(300, 300)
    window.ask("operate", f"poise.{name}", {}, "VIEW_3D", "INVOKE_DEFAULT")
    window.wait_for("is_idle")


def photograph(window: Window, path: Path) -> None:
    (left, top, width, _), (_, low, _, height) = window.ask("box"), window.ask("box", "DOPESHEET_EDITOR")
    window.photograph(path, (left, top, width, low + height - top), SIZE)


def check(window: Window, out: Path, expect: Expect) -> None:
    mouse = HandleMouse(window)
    window.heighten_timeline(15)
    window.ask("go_to", PLANT)
    window.ask("look", (0, 0.1, 0.95), 2.7, 80, -65)
    window.ask("operate", "poise.start_tool")
    hand = "point:hand.R"
    with mouse.dragging(hand, 0, -40, keys=["z"]):
        pass
    expect("A hand lifts off the box", mouse.handles()[hand]["point"][2] > ON_BOX + 0.05)
    with mouse.dragging(hand, 0, 60, keys=["z"]):
        pass
    expect("The box stops it", math.isclose(mouse.handles()[hand]["point"][2], ON_BOX, abs_tol=0.005))
    photograph(window, out / "first-shot-pose.jpg")

    window.ask("put_tool_down")
    press(window, "inbetween")
    expect("Inbetween adds keys", window.ask("generated_keys") > 0)
    press(window, "physics")
    places = [window.ask("joint_at", "DEF-hand.R", frame) for frame in range(PLANT, PLANT + 5)]
    expect("The hand holds on the box", max(math.dist(place, places[0]) for place in places) < 0.006)
    window.ask("look", (0, -1.4, 0.9), 5.6, 84, -78)
    window.ask("go_to", PLANT + 3)
    window.ask("operate", "poise.show_previews", {"trails": True})
    window.wait_for("is_settled")
    photograph(window, out / "first-shot-result.jpg")
    window.ask("operate", "poise.hide_previews")

    after = window.ask("joint_at", "DEF-spine", LANDING + 1)
    before = window.ask("joint_at", "DEF-spine", LANDING)
    window.ask("look", (0, -1.4, 0.8), 2.7, 82, -70)
    window.ask("operate", "poise.start_tool")
    mouse.click("point:head")
    with mouse.dragging("point:hips", 0, 40, keys=["z"]):
        pass
    dragged = mouse.handles()["point:hips"]["point"]
    expect("The landing is lower", dragged[2] < before[2] - 0.05)
    press(window, "update")
    expect("The frame after it follows", window.ask("joint_at", "DEF-spine", LANDING + 1)[2] < after[2] - 0.02)
    expect("Update keeps the new pose", math.dist(window.ask("joint_at", "DEF-spine", LANDING), dragged) < 0.003)
    photograph(window, out / "first-shot-update.jpg")


if __name__ == "__main__":
    others = HERE / "window_probe.py", HERE.parent / "examples/vault.py"
    run_check(__doc__, check, HERE / "window_first_shot_probe.py", *others)
