"""Godot's import settings for a linked file.

Left to its defaults, Godot resamples a clip at 30 frames a second and then drops keys, which moves the joints.
"""

import re
from pathlib import Path

from ..errors import PoiseError
from .files import publish

RATE = re.compile(rb"(?m)^animation/fps=[^\r\n]*")
SETTINGS = b"""[remap]

importer="scene"
importer_version=1

[params]

animation/fps=30
_subresources={"nodes": {"PATH:AnimationPlayer": {"optimizer/enabled": false}}}
"""
# Godot takes settings without this for an old project's, and then looks for a converter that it does not come with.
OWN_FBX_READER = b"fbx/importer=0\n"


def set_up_import(path: Path, fps: float) -> None:
    """Of settings that exist, only the frame rate changes. Outside a Godot project, nothing is written."""
    beside = path.with_name(f"{path.name}.import")
    fresh = SETTINGS + OWN_FBX_READER if path.suffix.lower() == ".fbx" else SETTINGS
    try:
        if not any((folder / "project.godot").is_file() for folder in path.parents):
            return
        settings = beside.read_bytes() if beside.is_file() else fresh
    except OSError as error:
        raise PoiseError(f'Cannot read "{beside}": {error.strerror}. Check its permissions.') from error
    rate = f"animation/fps={fps:.8g}".encode()
    publish(beside, RATE.sub(lambda found: found[0] if found[0] == rate + b".0" else rate, settings))
