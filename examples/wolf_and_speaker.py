"""A wolf trots and jumps a hurdle with a swinging tail, beside a character who watches it and speaks a line.

Run it from Blender's Text Editor in an empty scene, or with `python examples/wolf_and_speaker.py shot.blend`.
The voice in line.ogg is synthetic: Piper's en_US-ljspeech-medium, which learned from the LJ Speech recordings.
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Matrix, Vector

try:
    import poise
except ImportError:  # installed from the zip
    from bl_ext.user_default import poise  # type: ignore[no-redef]

FPS, END, APEX = 24, 150, 78
LINE, LINE_START = Path(bpy.path.abspath(__file__)).with_name("line.ogg"), 6
HURDLE = (1.1, 0.5)  # metres across and up
# (distance ahead of the wolf's root, height) in metres, of the joints in `SIDEWAYS`.
SIDEWAYS = {"hips": 0.0, "head": 0.0, "front_paw": 0.07, "hind_paw": 0.08}
STAND = ((-0.35, 0.69), (0.53, 0.825), (0.3, 0.035), (-0.425, 0.035))
LEAP = ((-0.35, 1.2), (0.55, 1.33), (0.55, 0.9), (-0.82, 0.86))
WOLF_KEYS = {1: (-5.2, STAND), APEX: (0.0, LEAP), 140: (3.9, STAND)}  # frame -> distance past the hurdle, and pose
SPEAKER_PLACE, FEET = (2.2, 0.0, 0.0), ("foot.L", "foot.R")
# Frame -> the speaker's left and right hand, in metres to the speaker's left, ahead and up.
GESTURES = {
    1: ((0.25, 0.05, 0.87), (-0.25, 0.05, 0.87)),
    22: ((0.25, 0.05, 0.87), (-0.36, 0.26, 1.06)),  # "Steady now"
    56: ((0.26, 0.02, 0.88), (-0.3, 0.22, 0.96)),
    APEX: ((0.3, 0.02, 0.92), (-0.2, 0.4, 1.62)),  # "Up and over"
    104: ((0.3, 0.24, 1.14), (-0.1, 0.3, 1.18)),  # "Good boy"
    END: ((0.25, 0.05, 0.87), (-0.23, 0.08, 0.88)),
}


def make_shot() -> tuple[bpy.types.Object, bpy.types.Object]:
    """Returns the wolf and the speaker."""
    scene = bpy.context.scene
    scene.render.fps, scene.frame_start, scene.frame_end = FPS, 1, END
    add_hurdle()
    wolf = poise.add_wolf()
    animate_wolf(wolf)
    speaker = poise.add_character(location=SPEAKER_PLACE)
    speaker.rotation_euler.z = -math.pi / 2
    animate_speaker(speaker, wolf)
    scene.frame_set(1)
    return wolf, speaker


def animate_wolf(wolf: bpy.types.Object) -> None:
    root = wolf.pose.bones["root"]
    for frame, (distance, pose) in WOLF_KEYS.items():
        bpy.context.scene.frame_set(frame)
        root.location.y = -distance
        root.keyframe_insert("location")
        targets: dict[str, tuple[float, float, float]] = {}
        for (joint, x), (ahead, height) in zip(SIDEWAYS.items(), pose, strict=True):
            sides = {f"{joint}.L": x, f"{joint}.R": -x} if x else {joint: x}
            targets |= {name: (side, -distance - ahead, height) for name, side in sides.items()}
        poise.auto_pose(wolf, targets, key=True)
    poise.inbetween(wolf, style="trot")
    poise.physics(wolf)
    poise.secondary_motion(wolf)  # it finds the tail and the ears


def animate_speaker(speaker: bpy.types.Object, wolf: bpy.types.Object) -> None:
    """A few poses that watch the wolf, talk through them, and then the face."""
    bpy.context.view_layer.update()
    stance = {role: _place(speaker, role) for role in FEET}
    stance["hips"] = _place(speaker, "hips") - Vector((0, 0, 0.01))
    flat = {foot: (speaker.matrix_world @ speaker.pose.bones[foot].matrix).to_quaternion() for foot in FEET}
    gaze = {"head": wolf.pose.bones["head"]}
    for frame, places in GESTURES.items():
        bpy.context.scene.frame_set(frame)
        hands = {
            f"hand.{side}": speaker.matrix_world @ Vector((left, -ahead, up))
            for side, (left, ahead, up) in zip("LR", places, strict=True)
        }
        poise.auto_pose(speaker, stance | hands, rotations=flat, look_at=gaze, key=True, keep_pose=False)
    for side in "LR":
        poise.shape_hand(speaker, side, curl=0.25, key=True)
    poise.generate(speaker, prompt="talk")
    for frame, amount in ((APEX, 0.0), (APEX + 20, 0.8)):
        poise.set_emotion(speaker, "happy", amount, frame=frame)
    poise.express(speaker)  # blinks, and the smile after the line
    poise.lip_sync(speaker, LINE, start=LINE_START, add_sound=True)


def add_hurdle() -> None:
    width, height = HURDLE
    posts = (((side * width / 2, 0, height * 0.6), (0.06, 0.06, height * 1.2)) for side in (-1, 1))
    material = bpy.data.materials.new("Hurdle")
    material.diffuse_color = (0.62, 0.3, 0.1, 1.0)
    for centre, size in (((0, 0, height - 0.03), (width, 0.04, 0.06)), *posts):
        bpy.ops.mesh.primitive_cube_add(size=1, location=centre)
        bpy.context.object.name = "Hurdle"
        bpy.context.object.data.transform(Matrix.Diagonal((*size, 1)))
        bpy.context.object.data.materials.append(material)


def _place(armature: bpy.types.Object, bone: str) -> Vector:
    return armature.matrix_world @ armature.pose.bones[bone].head


if __name__ == "__main__":
    is_headless = not bpy.app.binary_path
    if is_headless:
        bpy.ops.wm.read_homefile(use_empty=True)
    make_shot()
    if is_headless and sys.argv[1:]:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(sys.argv[1]).resolve()))
