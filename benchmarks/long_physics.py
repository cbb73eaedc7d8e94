"""The physics pass on a long shot: processor time, the longest step between two reports of progress, and memory.

    python benchmarks/long_physics.py [FRAMES]

It needs bpy, scipy and a system with the `resource` module. The exit status is 1 above 2 GB.
"""

import os
import resource
import sys
import time
from typing import Any

import numpy as np
from retarget_slide import ROOT, load_poise

LIMIT = 2000  # megabytes


def main() -> int:
    poise, count = load_poise(), int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    sys.path.append(str(ROOT / "tests"))
    import bpy
    import physics_shots as shots
    from keyed_shots import character
    from poise.addon.scene.curves import write_new_action
    from poise.addon.scene.rig import Rig

    armature = character()
    rig, frames = Rig.of(armature), np.arange(count)
    jump: Any = shots.keyed(rig.body, shots.jump(air=14))
    channels = rig.solve(rig.read(jump.times * jump.fps), jump)
    repeated = {channel: row[frames % len(jump)] for channel, row in channels.items()}
    action = write_new_action(armature, "Jumps", frames, repeated, rig.tolerances(0.01))
    data = armature.animation_data_create()
    data.action, data.action_slot = action, action.slots[0]
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, count - 1
    marks = [(0.0, time.process_time())]
    marks += [(share, time.process_time()) for share in poise.physics.in_steps(armature)]
    shares, times = np.array([*marks, (1.0, time.process_time())]).T
    steps = np.diff(times)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{count} frames: {steps.sum():.1f} s in {len(steps)} steps, {megabytes:.0f} MB at the peak")
    print("longest steps:", ", ".join(f"{steps[at]:.2f} s at {shares[at]:.0%}" for at in np.argsort(-steps)[:5]))
    return int(megabytes > LIMIT)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)
