"""What a step of a drag costs on Rigify, against one update of the rig alone, and how near the quick steps land.

    python benchmarks/drag_speed.py [--human]

It needs bpy and scipy. Times are processor time, and a step includes the rig's update. The exit status is 1 if a
step takes over four updates.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable

import bpy
import numpy as np
from retarget_slide import load_poise

STEPS, LIMIT = 60, 4.0
DRAGS = {"point:hips": (0.05, 0.15, -0.45), "point:hand.L": (-0.2, -0.4, 0.3), "aim:chest": (0.25, 0.0, -0.1)}


def rigify(kind: str, *, fk: bool) -> bpy.types.Object:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    getattr(bpy.ops.object, f"armature_{kind}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    rig = bpy.context.object
    for bone in rig.pose.bones:
        if "IK_FK" in bone:
            bone["IK_FK"] = float(fk)
    rig.update_tag()
    return rig


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    bpy.context.view_layer.update()
    return 1000 * (time.process_time() - start)


def measure(rig: bpy.types.Object, handle: str, shift: tuple[float, float, float]) -> float:
    """Steps and bare updates take turns, so that a busy machine slows both."""
    from poise.addon.scene.handles import Handle
    from poise.addon.viewport.drag import start_drag

    torso, drag = rig.pose.bones["torso"], start_drag(rig, Handle.named(handle))
    steps, updates = [], []
    for share in np.linspace(0, 1, STEPS + 1)[1:]:
        steps.append(milliseconds(drag.step, share * np.array(shift)))
        updates.append(milliseconds(setattr, torso, "location", torso.location.copy()))
    shown = drag.stance.rig.read(None).motion.positions
    release = milliseconds(lambda: drag.finish(key=False))
    jump = 1000 * np.linalg.norm(drag.stance.rig.read(None).motion.positions - shown, axis=-1).max()
    step, update = np.median(steps), np.median(updates)
    print(
        f"  {handle:13} step {step:4.1f} ms = {step / update:.1f} updates of {update:.1f} ms; "
        f"release {release:.0f} ms, moving joints by at most {jump:.1f} mm"
    )
    return float(step / update)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--human", action="store_true", help="use the full Human metarig, not Basic Human")
    kind = "human" if parser.parse_args().human else "basic_human"
    load_poise()
    ratios = []
    for fk in (False, True):
        rig = rigify(kind, fk=fk)
        print(f"Rigify {kind} in {'FK' if fk else 'IK'}")
        ratios += [measure(rig, handle, shift) for handle, shift in DRAGS.items()]
    sys.stdout.flush()
    os._exit(int(max(ratios) > LIMIT))  # bpy 4.5 hangs at exit while Rigify is registered


if __name__ == "__main__":
    main()
