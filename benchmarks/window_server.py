"""Generate with a server in a real Blender window: offline, online, and with Esc while the server hangs.

    python benchmarks/window_server.py [--blender PROGRAM] [--chroot DIR] [--out DIR]

It needs what window_check.py needs, and the extra `serve`. It writes the manual's server-preferences.png, and
three pictures of the panel to look at.
"""

import signal
import sys
from pathlib import Path

from window import HERE, Expect, Window, run_check

sys.path.append(str(HERE.parent / "tests"))
import conftest  # noqa: F401
from motion_servers import TOKEN, poise_server


def press(window: Window, name: str, editor: str = "VIEW_3D") -> None:
    window.ask("operate", f"poise.{name}", {}, editor, "INVOKE_DEFAULT")


def check(window: Window, out: Path, expect: Expect) -> None:
    with poise_server(POISE_SERVER_TOKEN=TOKEN) as (address, server):
        window.ask("ask_for", "walk like an old man")
        window.ask("scale_interface", 0.8)
        window.ask("choose_server", address, TOKEN, False)
        window.photograph(out / "server-offline.png", window.ask("box", "VIEW_3D", "UI"), "100%")
        window.ask("choose_server", address, TOKEN, True)
        nothing = window.ask("keys")
        press(window, "generate")
        window.wait_for("is_idle")
        made = window.ask("keys")
        expect("The server's motion is keyed", made != nothing)
        expect("Only the tokens' file has the token", window.ask("files_with", TOKEN) == ["server-tokens.json"])
        expect("Both .blend files have the address", len(window.ask("files_with", address)) == 3)
        window.photograph(out / "server-panel.png", window.ask("box", "VIEW_3D", "UI"), "100%")

        server.send_signal(signal.SIGSTOP)
        press(window, "next_variation")
        expect("Blender answers while the server does not", not window.ask("is_idle"))
        window.send("key", "Escape")
        window.wait_for("is_idle")
        expect("Esc changes nothing", window.ask("keys") == made)
        server.send_signal(signal.SIGCONT)

        window.ask("show_creature")
        window.photograph(out / "server-creature.png", window.ask("box", "VIEW_3D", "UI"), "100%")
        window.ask("show_preferences")
        press(window, "server_models", "PREFERENCES")
        window.wait_for("is_idle")
        expect("The preferences list the models", "poise" in window.ask("last_check"))
        x, y, width, _ = window.ask("box", "PREFERENCES")
        window.photograph(out / "server-preferences.png", (x + 137, y + 215, width - 140, 160), "100%")


if __name__ == "__main__":
    others = (HERE / f"window_{name}_probe.py" for name in ("generate", "sidebar", "previews"))
    run_check(__doc__, check, HERE / "window_server_probe.py", *others, HERE.parent / "tooling/demo/shot.py")
