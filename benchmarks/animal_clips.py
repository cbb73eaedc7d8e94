"""Read the actions of animated creatures into .npz files, for training and for measuring.

    python benchmarks/animal_clips.py OUT FILE...

Files are glTF, FBX or .blend. Each animal's floor is put at zero, by its first idle clip.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import conftest  # noqa: F401
import creature_rigs
from poise.addon.scene.action_frames import poses_of
from poise.addon.scene.rig import Rig
from poise.addon.scene.world import frame_rate
from poise.model_server.motion.contacts import lowest_points
from poise.model_server.training.animals import Animal


def read_animal(path: Path, armature: Any) -> Animal | None:
    """None if it has no action but its rest pose."""
    creature_rigs.play(armature, None)
    rig, clips = Rig.of(armature), {}
    for name, action in creature_rigs.clips(armature).items():
        if "Rest" not in name:
            first, last = np.round(action.frame_range)
            snapshot = poses_of(rig, action, np.arange(first, last + 1))
            clips[name] = rig.build.joints.motion(snapshot, frame_rate())
    if not clips:
        return None
    idle = min(clips, key=lambda name: not any(word in name for word in ("Idle", "Survey")))
    floor = np.median(lowest_points(rig.anatomy, clips[idle]))
    clips = {name: replace(clip, root=clip.root - (0, 0, floor)) for name, clip in clips.items()}
    return Animal(f"{path.parent.name}-{path.stem}", rig.creature, clips)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for path in arguments.files:
        if animal := read_animal(path, creature_rigs.load(path)):
            animal.save(arguments.out)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)
