"""Generate from the sidebar in a real Blender window, flip a variation and discard it.

    python benchmarks/window_generate.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs, and writes the manual's generate-panel.png.
"""

from pathlib import Path

from window import HERE, Expect, Window, run_check


def press(window: Window, name: str) -> None:
    window.ask("operate", f"poise.{name}", {}, "VIEW_3D", "INVOKE_DEFAULT")
    window.wait_for("is_idle")


def check(window: Window, out: Path, expect: Expect) -> None:
    window.ask("ask_for", "walk like an old man")
    nothing = window.ask("keys")
    window.point_at(300, 300)
    press(window, "generate")
    first = window.ask("keys")
    expect("Generate keys a character that had no keys", first != nothing)
    press(window, "next_variation")
    expect("The arrow shows another variation", window.ask("keys") != first)
    window.ask("go_to", 50)
    window.ask("look", (0, 0, 0.8), 4.5, 80, 60)
    window.ask("unfold", ["Generate"])
    window.ask("scale_interface", 0.9)
    window.photograph(out / "generate-panel.png", window.ask("box"), "100%")
    press(window, "discard_variation")
    expect("Discard takes it away", window.ask("keys") == nothing)


if __name__ == "__main__":
    others = (HERE / f"window_{name}_probe.py" for name in ("sidebar", "previews"))
    run_check(__doc__, check, HERE / "window_generate_probe.py", *others, HERE.parent / "tooling/demo/shot.py")
