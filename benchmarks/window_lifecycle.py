"""Disable and reload Poise, and open another file, in the middle of jobs and drags in a real Blender window.

    python benchmarks/window_lifecycle.py [--blender PROGRAM] [--chroot DIR]

It needs what window_check.py needs, and writes pictures to look over in the folder build/sidebar.
"""

from pathlib import Path

from window import HEIGHT, HERE, PATIENCE, WIDTH, Expect, Window, run_check

PAGES = HERE.parent / "build/sidebar"
WHOLE = (0, 0, WIDTH, HEIGHT)


def start_job(window: Window, expect: Expect) -> None:
    window.point_at(300, 300)
    started = window.ask("press", "inbetween") == ["RUNNING_MODAL"]
    expect("A job is under way", started and "job" in window.ask("under_way"))


def stop_after_a_dialog(window: Window, expect: Expect) -> None:
    window.ask("operate", "poise.inbetween")
    keys = window.ask("keys")
    window.point_at(300, 300)
    window.ask("press", "set_timing", {"frame": 10, "ease_in": 0.8})
    window.ask("ready")
    window.send("key", "Return")
    expect("The OK of a dialog starts a job", "job" in window.wait_for("under_way"))
    window.send("key", "Escape")
    expect("Esc stops that too", not window.ask("under_way") and window.ask("keys") == keys)
    window.ask("press", "set_timing", {"frame": 10, "ease_in": 0.8})
    window.ask("hurry")
    window.send("key", "Return")
    window.wait_for("is_idle")
    expect("Left alone, it ends", window.ask("keys") != keys and not window.ask("under_way"))
    window.ask("operate", "poise.revert")


def leave_in_mid_job(window: Window, expect: Expect) -> None:
    keys = window.ask("keys")
    window.ask("save")
    for action, claim in (("reopen", "Opening a file"), ("reload", "Reload Scripts")):
        before = window.ask("lasting_traces")
        start_job(window, expect)
        window.ask(action)
        window.wait_for("is_enabled")
        expect(f"{claim} ends it", not window.ask("under_way") and window.ask("keys") == keys)
        changed = {kind: names for kind, names in window.ask("lasting_traces").items() if names != before.get(kind)}
        expect(f"Nothing is added: {changed}", not changed)
    start_job(window, expect)
    window.ask("disable")
    expect("Disabling takes it back", not window.ask("under_way") and window.ask("keys") == keys)
    expect(f"Nothing is left: {(left := window.ask('traces'))}", not left)
    window.ask("enable")


def disable_in_mid_drag(window: Window, expect: Expect) -> None:
    window.ask("go_to", 1)
    window.ask("look", (0, 0, 0.9), 3, 85, 30)
    window.ask("operate", "poise.start_tool")
    window.ask("operate", "poise.show_previews", {"trails": True})
    hips, pixel = window.ask("head", "hips"), window.wait_for("handles")["point:hips"]["pixel"]
    used = window.ask("traces")
    expect("In use, it has shortcuts and a tool", {"shortcuts", "tools", "draw handlers", "caches"} <= set(used))
    window.point_at(*pixel)
    window.send("mousedown", 1)
    window.glide(pixel, 0, 60)
    expect("A drag is under way", window.ask("head", "hips") != hips)
    window.ask("disable")
    window.send("mouseup", 1)
    expect("Disabling puts the pose back", window.ask("head", "hips") == hips and not window.ask("under_way"))
    window.photograph(PAGES / "disabled.png", WHOLE)
    expect(f"Nothing is left: {(left := window.ask('traces'))}", not left)
    window.ask("enable")
    window.ask("operate", "poise.start_tool")
    expect("Enabled again, the tool works", bool(window.wait_for("handles")))


def check(window: Window, _out: Path, expect: Expect) -> None:
    PAGES.mkdir(parents=True, exist_ok=True)
    stop_after_a_dialog(window, expect)
    leave_in_mid_job(window, expect)
    disable_in_mid_drag(window, expect)
    start_job(window, expect)
    window.ask("quit_soon")
    expect("Blender quits in mid-job, with the tool active", window.process.wait(PATIENCE) == 0)


if __name__ == "__main__":
    probes = (HERE / f"window_{name}.py" for name in ("probe", "previews_probe", "workflow_probe"))
    others = HERE.parent / "tooling/demo/shot.py", HERE.parent / "tests/registered.py"
    run_check(__doc__, check, HERE / "window_lifecycle_probe.py", *probes, *others)
