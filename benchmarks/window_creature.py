"""Pose a generated Rigify horse with the mouse in a real Blender window, beside the Rig panel.

    python benchmarks/window_creature.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs, and writes the manual's creature.jpg.
"""

from pathlib import Path

from window import HERE, Expect, Window, run_check


def drag(window: Window, name: str, right: int, down: int) -> None:
    start = window.wait_for("handles")[name]["pixel"]
    window.point_at(*start)
    window.send("mousedown", 1)
    window.glide(start, right, down)
    window.ask("ready")
    window.send("mouseup", 1)


def check(window: Window, out: Path, expect: Expect) -> None:
    window.ask("operate", "poise.start_tool")
    before = window.wait_for("handles")
    drag(window, "point:front_paw.L", -45, -75)
    drag(window, "point:head", -25, 60)
    after = window.wait_for("handles")
    rises = {name: after[name]["point"][2] - before[name]["point"][2] for name in before}
    expect("The paw and the head follow the mouse", rises["point:front_paw.L"] > 0.1 > -0.1 > rises["point:head"])
    expect("The other paws stay", max(abs(rises[f"point:{paw}"]) for paw in ("front_paw.R", "hind_paw.L")) < 0.005)
    window.ask("unfold", ["Rig"], "poise_rig_bones")
    window.ask("scale_interface", 0.85)
    window.photograph(out / "creature.jpg", window.ask("box"), "80%")


if __name__ == "__main__":
    run_check(__doc__, check, HERE / "window_creature_probe.py", HERE / "window_probe.py")
