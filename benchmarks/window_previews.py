"""See every preview in a real Blender window, and edit under the ghost with a real mouse and keyboard.

    python benchmarks/window_previews.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs. It writes the manual's screenshots, and prints how long the timer's steps take.
"""

import math
import statistics
from pathlib import Path

from window import HERE, Expect, Window, run_check

SWITCHES = ("trails", "onion_skins", "ghost", "balance", "strip")
TUCK = 80  # the frame of a key pose in the air
SIDE_VIEW = (0, -3.4, 1.15), 4.0, 80, 78
SAME = 0.001  # metres


def show(window: Window, frame: int, *names: str, **options: object) -> None:
    window.ask("go_to", frame)
    window.ask("choose", "poise_previews", options | {f"show_{name}": name in names for name in SWITCHES})
    window.wait_for("is_settled")


def photograph_each(window: Window, out: Path) -> None:
    window.heighten_timeline(85)
    window.ask("operate", "poise.inbetween")
    view, timeline = window.ask("box"), window.ask("box", "DOPESHEET_EDITOR")
    scenery = view[0] + 60, view[1] + 55, view[2] - 390, view[3] - 95  # between the toolbar and the sidebar
    window.ask("look", *SIDE_VIEW)
    show(window, 78, "trails")
    window.photograph(out / "previews-trails.jpg", scenery)
    show(window, TUCK, "onion_skins", onion_step=6)
    window.photograph(out / "previews-onion-skins.jpg", scenery)
    window.ask("look", (0, -3.1, 0.7), 2.6, 66, 60)
    show(window, 66, "balance", "strip", balance_force=True)
    window.photograph(out / "previews-balance.jpg", scenery)
    window.ask("look", *SIDE_VIEW)
    show(window, TUCK, "ghost", "balance", "strip", balance_force=False)
    window.photograph(out / "previews-ghost.jpg", view)
    window.photograph(out / "previews-strip.png", timeline, "100%")


def edit_under_the_ghost(window: Window, expect: Expect) -> None:
    window.ask("operate", "ed.undo_push")
    keys, contents = window.ask("keys"), window.ask("contents")
    standing, ghost = window.ask("head", "hips"), window.ask("ghost_head", "hips", TUCK)
    pixel = window.ask("select", "hips")
    window.point_at(*pixel)
    window.send("key", "g")
    window.ask("choose", "poise", {"strength": 0.5})
    window.glide(pixel, 0, -40)
    expect("The ghost waits during a drag", bool(window.wait_for("waiting")))
    window.send("click", 1)
    posed = window.ask("head", "hips")
    window.wait_for("is_settled")
    expect("It follows a setting afterwards", math.dist(window.ask("ghost_head", "hips", TUCK), ghost) > SAME)
    expect("The pose that is not keyed stays", window.ask("head", "hips") == posed and posed[2] > standing[2] + 0.05)
    expect("No key changes, and nothing is added", (window.ask("keys"), window.ask("contents")) == (keys, contents))

    window.ask("choose", "poise", {"strength": 1.0})
    window.wait_for("is_settled")
    window.ask("take_steps")
    window.send("key", "i")
    window.wait_for("is_settled")
    steps = window.ask("take_steps")
    print(
        f"       One edit: {len(steps)} steps, {sum(steps):.2f} s of CPU; "
        f"median {1000 * statistics.median(steps):.0f} ms, longest {1000 * max(steps):.0f} ms"
    )
    expect("It follows a new key", math.dist(window.ask("ghost_head", "hips", TUCK), ghost) > SAME)
    window.send("key", "ctrl+z")
    window.wait_for("is_settled")
    expect("One undo takes the key back", window.ask("keys") == keys)
    window.ask("choose", "poise", {"strength": 1.0})
    window.wait_for("is_settled")
    expect("The ghost goes back too", math.dist(window.ask("ghost_head", "hips", TUCK), ghost) < SAME)

    window.send("key", "space")
    window.ask("choose", "poise", {"strength": 0.8})
    expect("The ghost waits during playback", "playback" in window.wait_for("waiting"))
    window.send("key", "space")
    window.wait_for("is_settled")
    ghost = window.ask("ghost_head", "hips", TUCK)
    window.ask("operate", "poise.physics")
    window.ask("go_to", TUCK)
    expect("Apply Physics gives the ghost's pose", math.dist(window.ask("head", "hips"), ghost) < SAME)
    window.wait_for("is_settled")
    window.ask("take_steps")
    window.send("mousemove", pixel[0], pixel[1], wait=2)
    expect("At rest, nothing runs", not window.ask("take_steps"))


def visit_other_editors(window: Window, expect: Expect) -> None:
    window.ask("swap_editor", "DOPESHEET_EDITOR", "NLA_EDITOR")
    window.ask("swap_editor", "NLA_EDITOR", "GRAPH_EDITOR")
    x, y, width, height = window.ask("box", "GRAPH_EDITOR", "UI")
    for down in range(height - 10, 30, -12):
        window.point_at(x + 2 * width // 3, y + down)
        if reason := window.ask("why_busy"):
            break
    window.point_at(300, 300)
    expect("The ghost waits only while a Graph Editor field is in use", bool(reason) and not window.ask("why_busy"))


def leave(window: Window, expect: Expect) -> None:
    window.ask("operate", "object.mode_set", {"mode": "OBJECT"})
    window.ask("operate", "poise.refresh_previews")
    window.ask("operate", "object.delete")
    window.wait_for("is_settled")
    expect("Deleting the rig frees the previews", not window.ask("has_studio"))
    window.send("key", "ctrl+z")
    window.wait_for("has_studio")
    window.ask("disable")
    expect("Disabling the add-on stops them", window.ask("is_settled") and not window.ask("has_studio"))


def check(window: Window, out: Path, expect: Expect) -> None:
    photograph_each(window, out)
    edit_under_the_ghost(window, expect)
    visit_other_editors(window, expect)
    leave(window, expect)


if __name__ == "__main__":
    run_check(__doc__, check, HERE / "window_previews_probe.py", HERE.parent / "tooling/demo/shot.py")
