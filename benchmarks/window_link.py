"""Use the live link and the VMC stream in a real Blender window, with a real mouse and keyboard.

    python benchmarks/window_link.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs Linux with Xvfb, xdotool and ImageMagick, and a Blender that has scipy. It writes a screenshot for the manual.
"""

import socket
import time
from contextlib import ExitStack
from pathlib import Path

from window import HERE, Expect, Window, run_check

QUIET = 3  # seconds in which a link that was going to write would have


def packets_at(port: socket.socket) -> list[bytes]:
    """All that have come since the last call."""
    found = []
    try:
        while True:
            found.append(port.recv(65536))
    except BlockingIOError:
        return found


def check_files(window: Window, expect: Expect) -> None:
    path, before = window.folder / "game/Hero.glb", window.ask("state")
    window.ask("operate", "poise.start_link")
    window.wait_for("is_idle")
    first = path.read_bytes()
    expect("Starting writes both characters", path.with_name("Foe.glb").exists())
    expect("The mode, tool, selection, frame and unkeyed pose stay", window.ask("state") == before)

    window.point_at(300, 300)
    window.send("key", "g")
    window.glide((300, 300), 0, 40)
    time.sleep(QUIET)
    expect("Nothing is written during a drag", window.ask("waiting") is not None and path.read_bytes() == first)
    window.send("key", "Return", wait=1)
    window.wait_for("is_idle")
    expect("The edit is written by itself", path.read_bytes() != first)
    window.send("key", "ctrl+z", wait=1)
    window.wait_for("is_idle")
    expect("One undo takes it back, in the file too", path.read_bytes() == first)
    window.send("key", "ctrl+shift+z", wait=1)
    window.wait_for("is_idle")
    expect("Redo works, and the link is still on", path.read_bytes() != first)


def check(window: Window, out: Path, expect: Expect) -> None:
    with ExitStack() as cleanup:
        ports = [cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2)]
        for port in ports:
            port.bind(("127.0.0.1", 0))
            port.setblocking(False)
        window.ask("link_both", [port.getsockname()[1] for port in ports])
        window.ask("show_only_link")
        check_files(window, expect)
        window.ask("operate", "poise.start_stream")
        window.wait_for("has_streamed")
        expect("Both receivers get poses", all(b"LeftHand" in b"".join(packets_at(port)) for port in ports))
        window.ask("hide_folder")
        window.photograph(out / "link.jpg", window.ask("box"))
        window.ask("play", True)
        list(map(packets_at, ports))
        time.sleep(QUIET)
        roots = {one.partition(b"root")[2][:16] for one in packets_at(ports[0]) if b"/Root/Pos" in one}
        window.ask("play", False)
        expect("Playback is streamed as it goes", len(roots) > 1)
        expect("Streaming leaves the files alone", window.ask("is_idle"))

        window.ask("operate", "poise.export", {}, "VIEW_3D", "INVOKE_DEFAULT")
        window.wait_for("confirm_export", "once.fbx")
        window.wait_for("has_written", "once.fbx")
        expect("Export Once writes the chosen file", (window.folder / "game/once.fbx").stat().st_size > 100_000)

        window.ask("save_and_open")
        window.wait_for("is_off")
        list(map(packets_at, ports))
        time.sleep(QUIET)
        expect("Opening the saved file leaves nothing running", not any(map(packets_at, ports)))


if __name__ == "__main__":
    run_check(__doc__, check, HERE / "window_link_probe.py", HERE.parent / "tooling/demo/shot.py")
