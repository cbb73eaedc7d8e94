"""A real Godot editor plays a linked shot of two characters, and picks up an edit without being restarted.

    python benchmarks/link_godot.py [--godot PROGRAM] [--chroot DIR] [--engine NAME] [--format KIND] [--defaults]

The mannequin walks into a jump with a shape key. A Rigify human moves on IK, under an NLA layer. Every bone but the
root is compared with Blender's on every frame. It needs bpy and scipy. The exit status is 1 above 1 mm.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from retarget_slide import ROOT, load_poise

LIMIT = 1.0  # millimetres
PATIENCE = 300  # seconds
PROJECT = 'config_version=5\n[editor_plugins]\nenabled=PackedStringArray("res://addons/probe/plugin.cfg")\n'
PLUG_IN = '[plugin]\nname="probe"\ndescription=""\nauthor=""\nversion="1"\nscript="link_godot.gd"\n'


def make_shot(poise: Any) -> list[Any]:
    import bpy
    from built_rigs import empty_scene, key_at_random, rigify

    from tooling.demo.shot import block_key_poses

    empty_scene()
    dancer = rigify()
    bpy.ops.object.mode_set(mode="OBJECT")
    dancer.name, dancer.location.x, dancer.rotation_euler.z = "Dancer", 2, 1
    controls = ["torso", "chest", "head", "hand_ik.L", "hand_ik.R", "foot_ik.L"]
    key_at_random(dancer, controls, frames=range(1, 112, 22), amount=0.4)
    for frame in range(1, 112, 22):
        dancer.pose.bones["torso"].location = 0.2 * np.sin(frame), 0.1 * np.cos(frame), -0.15
        dancer.pose.bones["torso"].keyframe_insert("location", frame=frame)
    data = dancer.animation_data
    data.nla_tracks.new().strips.new("Base", 1, data.action)
    data.action, data.action_blend_type = None, "COMBINE"
    key_at_random(dancer, controls[:3], seed=1, frames=(1, 50, 111))

    jumper = block_key_poses()
    jumper.name = "Jumper 跳"
    poise.inbetween(jumper)
    _, shape = (jumper.children[0].shape_key_add(name=name) for name in ("Basis", "aa"))
    shape.data[0].co.z += 0.01
    for frame, shape.value in ((1, 0), (40, 1), (111, 0.2)):
        shape.keyframe_insert("value", frame=frame)
    return [jumper, dancer]


def let_the_link_work(watcher: Any) -> None:
    """As Blender's timer does in a window."""
    started, longest = time.process_time(), 0.0
    while True:
        before = time.process_time()
        pause = watcher._tick()
        longest = max(longest, time.process_time() - before)
        if watcher.watch.due_at is None:
            break
        time.sleep(pause)
    print(f"Sent in {time.process_time() - started:.2f} s of processor time; the longest step took {longest:.2f} s")


def ask_godot(project: Path, files: list[str]) -> dict[str, Any]:
    import bpy

    scene, answer = bpy.context.scene, project / ".answer.json"
    request = {"files": files, "frames": scene.frame_end - scene.frame_start + 1, "fps": scene.render.fps}
    (project / ".request.part").write_text(json.dumps(request))
    (project / ".request.part").replace(project / ".request.json")
    deadline = time.monotonic() + PATIENCE
    while not answer.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Godot imported nothing. It said:\n{(project / '.output.txt').read_text()[-3000:]}")
        time.sleep(0.2)
    found = json.loads(answer.read_text())
    answer.unlink()
    return dict(found)


def millimetres_off(rig: Any, played: dict[str, Any]) -> float:
    from engine_files import farthest, heads

    names = [name for name in played["bones"] if name != "root"]
    assert set(names) == {bone.name for bone in rig.data.bones if bone.use_deform}
    return float(1000 * farthest(np.stack([played["bones"][name] for name in names], axis=1), heads(rig, names)))


def compare(rigs: list[Any], answer: dict[str, Any]) -> float:
    from engine_files import shown

    errors = []
    for rig, played in zip(rigs, answer["files"].values(), strict=True):
        errors.append(millimetres_off(rig, played))
        print(f"  {rig.name}: {len(played['bones'])} bones, at most {errors[-1]:.4f} mm from Blender's")
    shape, played = rigs[0].children[0].data.shape_keys.key_blocks["aa"], next(iter(answer["files"].values()))
    print(f"  The shape key is at most {np.abs(shown(lambda: shape.value) - played['shapes']['aa']).max():.6f} off")
    return max(errors)


def start_godot(cleanup: ExitStack, args: argparse.Namespace, project: Path) -> None:
    (plug_in := project / "addons/probe").mkdir(parents=True)
    (plug_in / "plugin.cfg").write_text(PLUG_IN)
    shutil.copy(Path(__file__).with_suffix(".gd"), plug_in)
    (project / "project.godot").write_text(PROJECT)
    inside = Path("/", project.relative_to(args.chroot or "/"))
    program = ["chroot", str(args.chroot), args.godot] if args.chroot else [args.godot]
    homes = {name: str(inside / ".home") for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")}
    output = cleanup.enter_context((project / ".output.txt").open("w"))
    command = [*program, "--headless", "--editor", "--max-fps", "10", "--path", str(inside)]
    godot = cleanup.enter_context(subprocess.Popen(command, env=os.environ | homes, stdout=output, stderr=output))
    cleanup.callback(godot.kill)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--godot", default="godot", help="the program to run")
    parser.add_argument("--chroot", type=Path, help="run it inside this root folder")
    parser.add_argument("--engine", default="godot", help="the preset; Godot reads the others' files too")
    parser.add_argument("--format", default="auto", help="glb or fbx")
    parser.add_argument("--defaults", action="store_true", help="leave Godot's import settings at their defaults")
    args, poise = parser.parse_args(), load_poise()
    sys.path += [str(ROOT), str(ROOT / "tests")]
    import bpy
    from poise.addon.ui.link import watcher
    from poise.model_server.link.godot import set_up_import

    with ExitStack() as cleanup:
        project = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=args.chroot and args.chroot / "tmp")))
        start_godot(cleanup, args, project)
        poise.register()
        for rig in (rigs := make_shot(poise)):
            poise.link_character(rig)
        poise.start_link(project, engine=args.engine, format=args.format)
        let_the_link_work(watcher)
        paths = [one.path for one in watcher.watch.sender.deliveries.values()]
        for path in paths:
            set_up_import(path, bpy.context.scene.render.fps)
            if args.defaults:
                path.with_name(f"{path.name}.import").unlink()
        first = ask_godot(project, [path.name for path in paths])
        print(f"Godot {first['version']} plays the shot:")
        worst = compare(rigs, first)

        bpy.context.scene.frame_set(80)
        poise.auto_pose(rigs[0], {"hips": (0, -3.98, 1.5)}, key=True)
        poise.update(rigs[0])
        rigs[1].pose.bones["torso"].location = 0.1, 0, -0.3
        rigs[1].pose.bones["torso"].keyframe_insert("location", frame=80)
        let_the_link_work(watcher)
        moved = [millimetres_off(rig, played) for rig, played in zip(rigs, first["files"].values(), strict=True)]
        second = ask_godot(project, [path.name for path in paths])
        print(f"An edit moves their joints by up to {moved[0]:.0f} and {moved[1]:.0f} mm. The same editor now plays:")
        worst = max(worst, compare(rigs, second))
    return int(worst > LIMIT or min(moved) < 10 * LIMIT)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 hangs at exit
