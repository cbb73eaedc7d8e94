"""Faces of each convention, a synthetic voice that says "ma ma ma", and ways to look at the result."""

import wave
from functools import lru_cache

import bpy
import numpy as np
from poise.addon.scene.reader import curves_of
from poise.model_server.face.recipes import ARKIT
from poise.model_server.face.speech import listen
from poise.model_server.face.visemes import CLOSED, VISEMES
from poise.model_server.steps import finish
from scipy.signal import lfilter

FPS, RATE = 24, 16000
OCULUS = [f"viseme_{name}" for name in VISEMES]
_WHOLE = ("jawOpen", "mouthFunnel", "mouthPucker", "mouthRoll", "mouthShrug", "tongueOut", "browInnerUp")
_STEMS = {shape for recipe in ARKIT.values() for shape in recipe}
ARKIT_NAMES = sorted(
    {
        shape + side
        for shape in _STEMS
        for side in (("",) if shape.startswith(_WHOLE) or shape.endswith(("Left", "Right")) else ("Left", "Right"))
    }
)
PAUSE, HUM, VOWEL, SYLLABLES = 0.5, 0.11, 0.22, 4
LENGTH = 2 * PAUSE + SYLLABLES * (HUM + VOWEL)
HUMS = PAUSE + HUM / 2 + np.arange(SYLLABLES) * (HUM + VOWEL)  # the middle of each m, in seconds
VOWELS = HUMS + (HUM + VOWEL) / 2


@lru_cache
def mama():
    """A buzz through gliding formants."""
    random, times = np.random.default_rng(0), np.arange(int(LENGTH * RATE)) / RATE
    pitch = 135 - 12 * times + 6 * np.sin(19 * times) + lfilter([0.002], [1, -0.998], random.normal(0, 30, len(times)))
    sound = lfilter([1], [1, -0.95], np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0) - pitch / RATE)
    sound = np.diff(sound, prepend=0) + random.normal(0, 0.004, len(times))
    knots = (HUMS[:, None] + np.array([-HUM / 2 - 0.04, -HUM / 2, HUM / 2, HUM / 2 + 0.04])).ravel()
    is_hum = (np.abs(times[:, None] - HUMS) < HUM / 2).any(axis=1)
    for vowel, lips, hum, width in (
        (740, 450, 260, 80),
        (1200, 900, 950, 90),
        (2550, 2200, 2200, 140),
        (3500,) * 3 + (200,),
    ):
        centres = np.where(is_hum, hum, np.interp(times, knots, [vowel, lips, lips, vowel] * SYLLABLES))
        radii = np.exp(-np.pi * width * np.where(is_hum & (hum > 300), 2.5, 1) / RATE)
        last = before = 0.0
        feedback = (2 * radii * np.cos(2 * np.pi * centres / RATE)).tolist()
        for at, (sample, first, second) in enumerate(zip(sound.tolist(), feedback, (radii**2).tolist(), strict=True)):
            before, last = last, (1 - first + second) * sample + first * last - second * before
            sound[at] = last
    sound *= np.interp(times, [PAUSE, PAUSE + 0.02, LENGTH - PAUSE - 0.06, LENGTH - PAUSE], [0, 1, 1, 0])
    return 0.5 * sound / np.abs(sound).max() + random.normal(0, 3e-4, len(times))


@lru_cache
def closures():
    """When the shipped network hears the later m's, so that tests of the scene do not hang on a few milliseconds."""
    heard = np.array([phone.middle for phone in finish(listen(mama(), RATE)).phones if phone.viseme == CLOSED])
    return heard[np.abs(heard - HUMS[1:, None]).argmin(axis=1)]


def write_wave(path, samples, rate=RATE):
    samples = np.asarray(samples)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = FPS


def add_mesh(names, parent=None, name="Face"):
    mesh = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    mesh.data.from_pydata([(0, 0, 0)], [], [])
    bpy.context.scene.collection.objects.link(mesh)
    for shape in ("Basis", *names) if names else ():
        mesh.shape_key_add(name=shape).value = 0
    mesh.parent, bpy.context.view_layer.objects.active = parent, mesh
    return mesh


def face(names=OCULUS):
    empty_scene()
    return add_mesh(names)


def add_face_bones(armature=None, roll=0.0):
    """A jaw and eyes that face -Y, on the armature's head or on a new bust."""
    if armature is None:
        armature = bpy.data.objects.new("Bust", bpy.data.armatures.new("Bust"))
        bpy.context.scene.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    if "head" not in bones:
        head = bones.new("head")
        head.head, head.tail = (0, 0, 1.58), (0, 0, 1.75)
    for name, place in (
        ("Rig:Jaw", (0, -0.02, 1.6)),
        ("LeftEye", (0.03, -0.07, 1.66)),
        ("RightEye", (-0.03, -0.07, 1.66)),
    ):
        bone = bones.new(name)
        bone.head, bone.tail, bone.roll, bone.parent = place, np.add(place, (0, -0.1, 0)), roll, bones["head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def frames_at(times, start=1):
    return np.rint(start + np.asarray(times) * FPS).astype(int)


def played(read, frames=range(-10, 75)):
    rows = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        rows.append(np.array(read()))
    return np.array(rows)


def shapes(mesh, frames=range(-10, 75)):
    """Each shape key's values, as Blender plays them."""
    blocks = mesh.data.shape_keys.key_blocks[1:]
    table = played(lambda: [block.value for block in blocks], frames)
    return {block.name: column for block, column in zip(blocks, table.T, strict=True)}


def shape_curve(mesh, name):
    path = mesh.data.shape_keys.key_blocks[name].path_from_id("value")
    return next((curve for curve in curves_of(mesh.data.shape_keys.animation_data) if curve.data_path == path), None)


def key_shape(mesh, name, keys):
    block = mesh.data.shape_keys.key_blocks[name]
    for frame, block.value in keys.items():
        block.keyframe_insert("value", frame=frame)


def all_keys():
    """Every curve of the file, exactly."""
    bags = (
        (action.name, bag)
        for action in bpy.data.actions
        for layer in action.layers
        for bag in layer.strips[0].channelbags
    )
    return {
        (name, curve.data_path, curve.array_index): [
            (*key.co, *key.handle_left, *key.handle_right, key.type, key.interpolation, key.handle_left_type)
            for key in curve.keyframe_points
        ]
        for name, bag in bags
        for curve in bag.fcurves
    }
