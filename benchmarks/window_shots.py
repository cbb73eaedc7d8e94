"""Make the game walk and the wolf with the speaker from the sidebar's operators, in a real Blender window.

    python benchmarks/window_shots.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs, and writes two screenshots.
"""

from pathlib import Path

from window import HERE, Expect, Window, run_check

EXAMPLES = HERE.parent / "examples"


def press(window: Window, name: str, /, **options: object) -> None:
    window.ask("operate", f"poise.{name}", options, "VIEW_3D", "INVOKE_DEFAULT")
    window.wait_for("is_idle")


def check(window: Window, out: Path, expect: Expect) -> None:
    window.point_at(300, 300)
    window.ask("import_character")
    press(window, "new_action", name="Sneak")
    window.ask("ask_for_loop")
    press(window, "generate")
    expect("The walk is a new action beside the character's own", window.ask("actions") == ["Idle", "Sneak"])
    x, y, _ = window.ask("place", "root", 40)
    expect("The root travels straight ahead", abs(x) < 0.001 and y < -0.5)
    window.ask("look", (0, -1, 0.8), 4, 80, 60)
    window.photograph(out / "window-game-walk.png", window.ask("box"), "100%")

    window.ask("clear_stage")
    press(window, "add_wolf")
    window.ask("block_jump")
    expect("Style suggests the gaits", window.ask("suggestions") == ["walk", "trot", "gallop"])
    for name in ("inbetween", "physics", "secondary_motion"):
        press(window, name)
    expect("The tail swings", max(abs(window.ask("place", "tail.6", frame)[0]) for frame in range(30, 44, 3)) > 0.06)
    press(window, "add_character")
    window.ask("ask_for_line")
    press(window, "lip_sync")
    expect("The line has a sound strip", window.ask("sounds") == ["line.ogg"])
    window.ask("place", "head", 66)
    window.ask("look", (0.5, -4.5, 0.9), 5, 82, -75)
    window.photograph(out / "window-wolf.png", window.ask("box"), "100%")


if __name__ == "__main__":
    others = (HERE / f"window_{name}_probe.py" for name in ("sidebar", "previews"))
    files = HERE.parent / "tooling/demo/shot.py", EXAMPLES / "line.ogg"
    run_check(__doc__, check, HERE / "window_shots_probe.py", *others, *files)
