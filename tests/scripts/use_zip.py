"""In a clean Blender profile: install a zip, do the main job with it, save, and report as JSON."""

import importlib
import json
import os
import sys
from pathlib import Path

import bpy

MODULE = "bl_ext.user_default.poise"


def joints(armature):
    rows = []
    for frame in range(1, 26):
        bpy.context.scene.frame_set(frame)
        rows.append([bone.head[:] for bone in armature.pose.bones])
    return rows


def main(archive, folder):
    import addon_utils

    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    report = {"enabled": MODULE in bpy.context.preferences.addons, "loaded_on_enable": sorted(sys.modules)}
    poise = importlib.import_module(MODULE)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 25
    bpy.ops.poise.add_character()
    armature = bpy.context.object
    for frame, ahead, height in ((1, 0.0, 0.0), (13, 0.3, 0.3), (25, 0.6, 0.0)):
        bpy.context.scene.frame_set(frame)
        feet = {"foot.L": (0.1, -ahead, 0.085 + height), "foot.R": (-0.1, -ahead, 0.085 + height)}
        poise.auto_pose(armature, {"hips": (0, -ahead, 0.8 + height), **feet}, key=True)
    report["blocked"] = joints(armature)
    report["results"] = [*bpy.ops.poise.inbetween(), *bpy.ops.poise.physics()]
    report["finished"] = joints(armature)
    report["warnings"] = addon_utils._extensions_warnings_get()
    report["files"] = {"poise": poise.__file__, "scipy": sys.modules["scipy"].__file__}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))

    bpy.ops.preferences.addon_disable(module=MODULE)
    report["operators_when_disabled"] = dir(bpy.ops.poise)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
    report["disabled"] = joints(bpy.data.objects["Poise Character"])
    (folder / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except Exception:
        sys.excepthook(*sys.exc_info())
    os._exit(0)  # bpy 4.5 hangs at exit while an add-on is registered; the report tells how it went
