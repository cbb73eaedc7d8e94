"""Open the whole sidebar in a real Blender window, and stop a long job with Esc.

    python benchmarks/window_sidebar.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs. It writes the manual's sidebar.png, and pictures to look over for clipped labels
in the folder build/sidebar.
"""

from pathlib import Path

from window import HEIGHT, HERE, WIDTH, Expect, Window, run_check

PAGES = HERE.parent / "build/sidebar"
WORKFLOW = ["Rig", "Pose", "Animate", "Physics", "Face", "Link"]
WHOLE = (0, 0, WIDTH, HEIGHT)


def stop_a_long_job(window: Window, expect: Expect) -> None:
    window.ask("repeat_shot", 40)
    keys = window.ask("keys")
    window.point_at(300, 300)
    window.ask("operate", "poise.inbetween", {}, "VIEW_3D", "INVOKE_DEFAULT")
    expect("A long job shows its progress", 0 < window.wait_for("progress") < 1)
    window.photograph(PAGES / "progress.png", WHOLE)
    is_running = window.ask("progress") is not None
    window.send("key", "Escape")
    expect("Esc stops it", is_running and window.ask("progress") is None and window.ask("keys") == keys)


def page_through(window: Window) -> None:
    window.ask("operate", "poise.start_tool")
    window.ask("operate", "poise.show_previews")
    window.wait_for("is_settled")
    window.ask("unfold_all")
    x, y, _, height = box = window.ask("box", "VIEW_3D", "UI")
    seen: list[float] = []
    while (scroll := window.ask("sidebar_scroll")) not in seen:
        seen.append(scroll)
        window.photograph(PAGES / f"page-{len(seen)}.png", box, "100%")
        window.point_at(x + 14, y + height // 2)
        window.send("key", "Next")


def check(window: Window, out: Path, expect: Expect) -> None:
    PAGES.mkdir(parents=True, exist_ok=True)
    titles = window.ask("outline")
    expect("The panels follow the work", titles == WORKFLOW[: max(len(titles), 5)])
    window.ask("look", (0, -3.3, 1.1), 3.9, 80, 78)
    window.heighten_timeline(15)
    for name in ("inbetween", "physics"):
        window.ask("operate", f"poise.{name}")
    window.ask("go_to", 77)
    window.ask("operate", "poise.show_previews", {"trails": True})
    window.wait_for("is_settled")
    (left, top, width, _), (_, low, _, height) = window.ask("box"), window.ask("box", "DOPESHEET_EDITOR")
    window.photograph(out / "sidebar.png", (left, top, width, low + height - top), "100%")
    page_through(window)
    for name in ("hide_previews", "revert"):
        window.ask("operate", f"poise.{name}")
    stop_a_long_job(window, expect)


if __name__ == "__main__":
    others = HERE / "window_previews_probe.py", HERE.parent / "tooling/demo/shot.py"
    run_check(__doc__, check, HERE / "window_sidebar_probe.py", *others)
