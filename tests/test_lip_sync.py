"""Lip sync in the scene: sources of audio, kinds of mouth, emotions, accents and refusals."""

import tarfile

import bpy
import numpy as np
import poise
import pytest
from faces import (
    ARKIT_NAMES,
    FPS,
    OCULUS,
    RATE,
    VOWELS,
    add_face_bones,
    add_mesh,
    all_keys,
    closures,
    empty_scene,
    face,
    frames_at,
    mama,
    played,
    shape_curve,
    shapes,
    write_wave,
)
from keyed_shots import blocked, character
from poise import PoiseError
from poise.addon.face.audio import decoded, read_audio
from poise.model_server.face.emotions import EMOTIONS
from poise.model_server.face.visemes import read_labels
from scipy.signal import resample_poly

SHUT, OPEN, QUIET = frames_at(closures()), frames_at(VOWELS), [-20, 3, 54, 90]
STILL = {"blinks": 0, "eyes": 0, "brows": 0, "head": 0}


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    return write_wave(tmp_path_factory.mktemp("speech") / "it's mä.wav", mama())


def speaks(mesh, opening, shift=0):
    shut, wide, quiet = (shapes(mesh, np.add(frames, shift))[opening] for frames in (SHUT, OPEN, QUIET))
    return shut.max() < 0.01 and wide.min() > 0.3 and quiet.max() < 0.002


def add_strip(path, frame):
    return bpy.context.scene.sequence_editor_create().strips.new_sound("Line", str(path), 1, frame)


@pytest.mark.parametrize(
    ("names", "opening"),
    [
        (OCULUS, "viseme_aa"),
        ([f'a"b\\.{name.upper()}' for name in ARKIT_NAMES], 'a"b\\.JAWOPEN'),
        ([f"Fcl_MTH_{vowel}" for vowel in "AIUEO"], "Fcl_MTH_A"),
        (["jawOpen"], "jawOpen"),
    ],
)
def test_each_kind_of_shape_keys_speaks(line, names, opening):
    mesh = face(names)
    mesh.data.shape_keys.key_blocks[opening].value = 1  # left open
    outcome = poise.lip_sync(mesh, line)
    assert speaks(mesh, opening) and not outcome.notes
    assert {key[6] for keys in all_keys().values() for key in keys} == {"GENERATED"}
    assert (
        outcome.generated == sum(map(len, all_keys().values())) and len(shape_curve(mesh, opening).keyframe_points) < 30
    )
    if "viseme_PP" in names:
        assert shapes(mesh, SHUT)["viseme_PP"].min() > 0.99


def test_all_meshes_of_a_character_speak_together(line):
    empty_scene()
    armature = add_face_bones()
    head, teeth, tongue = (add_mesh(names, armature) for names in ([*OCULUS, *ARKIT_NAMES], ["jawOpen"], ["viseme_aa"]))
    bystander = add_mesh(OCULUS)
    poise.lip_sync(teeth, line, **STILL)
    assert speaks(head, "viseme_aa") and speaks(teeth, "jawOpen") and speaks(tongue, "viseme_aa")
    assert not (shape_curve(head, "jawOpen") or bystander.data.shape_keys.animation_data or armature.animation_data)
    poise.lip_sync(armature, line, mouth="arkit", **STILL)
    assert speaks(head, "jawOpen") and not shape_curve(head, "viseme_aa")


@pytest.mark.parametrize(("mode", "roll"), [("QUATERNION", 0), ("ZXY", 1.2), ("AXIS_ANGLE", -2)])
def test_a_jaw_bone_drops_whatever_its_axes(line, mode, roll):
    empty_scene()
    armature = add_face_bones(roll=roll)
    armature.rotation_euler.z = 2
    jaw, eyes = armature.pose.bones["Rig:Jaw"], [armature.pose.bones[f"{side}Eye"] for side in ("Left", "Right")]
    jaw.rotation_mode = mode
    poise.lip_sync(armature, line, head=0)
    shut, wide = (played(lambda: jaw.vector, frames) for frames in ([*SHUT, *QUIET], OPEN))
    assert np.abs(shut - (0, -0.1, 0)).max() < 2e-4 and wide[:, 2].max() < -0.01 and np.abs(wide[:, 0]).max() < 2e-3
    looks = played(lambda: [eye.vector for eye in eyes], range(1, 56, 3))
    assert np.ptp(looks[:, 0], axis=0).max() > 1e-3 and np.abs(looks[:, 0] - looks[:, 1]).max() < 2e-3


def test_assigned_poses_of_shapes_bones_and_actions(line):
    empty_scene()
    armature = add_face_bones()
    mesh, lip = add_mesh(["target_0", "target_1"], armature), armature.pose.bones["LeftEye"]
    lip["press"] = 1.0
    lip.keyframe_insert('["press"]', frame=7)
    asset, armature.animation_data.action, lip["press"] = armature.animation_data.action, None, 0.0
    poise.set_face_pose(mesh, "pp", asset)
    (lip if hasattr(lip, "select") else lip.bone).select, lip.location.z = True, 0.5
    mesh.data.shape_keys.key_blocks["target_0"].value = 1
    poise.set_face_pose(mesh, "A")
    poise.lip_sync(mesh, line, poses={"happy": {"target_1": 0.5}}, emotions="happy", **STILL)
    assert speaks(mesh, "target_0") and shapes(mesh, [3])["target_1"] == pytest.approx(0.5, abs=0.02)
    assert np.allclose(played(lambda: (lip["press"], lip.location.z), SHUT), (1, 0), atol=0.01)
    assert played(lambda: lip.location.z, OPEN).min() > 0.2
    poise.clear_face(mesh)
    assert (lip["press"], lip.location.z) == (0, 0.5)
    poise.clear_face_pose(mesh, "aa")
    with pytest.raises(PoiseError, match='no pose for "aa"'):
        poise.lip_sync(mesh, line, mouth="poses")


@pytest.mark.parametrize(("rate", "channels", "suffix"), [(8000, 1, "wav"), (44100, 2, "flac"), (48000, 6, "wav")])
def test_any_format_rate_and_channel_count(tmp_path, rate, channels, suffix):
    import aud

    samples = np.zeros((len(mama()) * rate // RATE, channels))
    samples[:, channels // 3] = resample_poly(mama(), rate, RATE)[: len(samples)]
    path = write_wave(tmp_path / "line.wav", samples, rate)
    if suffix == "flac":
        formats = aud.FORMAT_S16, aud.CONTAINER_FLAC, aud.CODEC_FLAC
        aud.Sound(str(path)).write(str(path := path.with_suffix(".flac")), rate, channels, *formats)
    poise.lip_sync(mesh := face(), str(path), start=101)
    assert speaks(mesh, "viseme_aa", 100)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("change", ["trim", "hold", "offset", "retime"])
def test_a_strip_is_heard_where_blender_plays_it(line, tmp_path, change):
    empty_scene()
    strip, scene = add_strip(line, 20), bpy.context.scene
    if change == "trim":
        strip.frame_offset_start, strip.frame_offset_end = 17, 19
    elif change == "hold":
        strip.animation_offset_start = 6
    elif change == "offset":
        strip.sound_offset = 0.21
    else:
        area = bpy.context.screen.areas[0]
        area.type, scene.sequence_editor.active_strip = "SEQUENCE_EDITOR", strip
        if hasattr(bpy.context.workspace, "sequencer_scene"):
            bpy.context.workspace.sequencer_scene = scene
        with bpy.context.temp_override(area=area):
            bpy.ops.sequencer.retiming_segment_speed_set(speed=140)
        assert read_audio(strip, None).frames < 42
    scene.frame_start, scene.frame_end = 0, 100
    bpy.ops.sound.mixdown(filepath=str(tmp_path / "mix.wav"), container="WAV", codec="PCM", format="S16")
    mix, rate = decoded(tmp_path / "mix.wav", "")
    recording = read_audio(strip, None)
    heard, read = (np.flatnonzero(np.abs(samples[:, 0]) > 0.02)[[0, -1]] for samples in (mix, recording.samples))
    assert np.allclose(heard / rate * FPS, recording.start + read / len(recording.samples) * recording.frames, atol=0.6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_packed_strip_that_moves_takes_its_keys_along(tmp_path):
    mesh, path = face(), write_wave(tmp_path / "line.wav", mama())
    strip = add_strip(path, 1)
    strip.sound.pack()
    path.unlink()
    poise.lip_sync(mesh, strip)
    strip.frame_start = 201
    poise.lip_sync(mesh, "Line")
    assert speaks(mesh, "viseme_aa", 200) and not shapes(mesh, OPEN)["viseme_aa"].any()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no file"),
        (b"", "is empty"),
        (b"RIFF" + bytes(range(256)) * 9, "is damaged"),
        (np.zeros(0), "is empty|is damaged"),
        (np.zeros(RATE), "is silent"),
        (np.random.default_rng(0).normal(0, 0.1, RATE), "no speech"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_audio_gets_a_message_and_no_keys(tmp_path, content, cause):
    mesh, path = face(), tmp_path / "bad.wav"
    if content is not None:
        path.write_bytes(content) if isinstance(content, bytes) else write_wave(path, content)
    with pytest.raises(PoiseError, match=cause):
        poise.lip_sync(mesh, path)
    assert not bpy.data.actions and mesh.data.shape_keys.animation_data is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"face": None}, "The face is None"),
        ({"audio": 3}, "The audio is 3"),
        ({"start": float("nan")}, "finite"),
        ({"start": 1e9}, "beyond"),
        ({"mouth": "beak"}, "Use one of"),
        ({"mouth": "jaw"}, "no jaw bone"),
        ({"intensity": 0}, "intensity"),
        ({"emotions": {"smug": 1}}, "no emotion 'smug'"),
        ({"emotions": "very happy"}, "Give a tag"),
        ({"blinks": -1}, "blinks"),
        ({"seed": 0.5}, "whole number"),
        ({"gestures": ["Wave"]}, "no action"),
        ({"poses": {"aa": "Gape"}}, "no shape key 'Gape'"),
        ({"poses": {"zz": "viseme_aa"}}, "no face pose"),
    ],
)
def test_bad_arguments_are_named(line, options, cause):
    with pytest.raises(PoiseError, match=cause):
        poise.lip_sync(**{"face": face(), "audio": line} | options)
    assert not bpy.data.actions


@pytest.mark.parametrize("names", [[], ["Belly", "Blink"]])
def test_a_mesh_without_mouth_shapes_is_refused(line, names):
    with pytest.raises(PoiseError, match="no mouth shapes"):
        poise.lip_sync(face(names), line)
    assert not bpy.data.actions


def test_sliders_and_tags_blend_and_lips_still_close(line):
    mesh = face(ARKIT_NAMES)
    for frame, amount in ((1, 0), (20, 0.5)):
        poise.set_emotion(mesh, "happy", amount, frame=frame)
    for name, frame in (("Face: surprised 50%", 30), ("Other: angry", 35), ("neutral", 52), ("Camera 2", 40)):
        bpy.context.scene.timeline_markers.new(name, frame=frame)
    poise.lip_sync(mesh, line, **STILL)
    values = shapes(mesh, [1, 20, 40, 54, 90])
    assert np.allclose(values["cheekSquintLeft"], [0, 0.25, 0.25, 0.25, 0], atol=0.02)
    assert np.allclose(values["eyeWideRight"], [0, 0, 0.4, 0, 0], atol=0.02)
    assert not shape_curve(mesh, "browDownLeft") and shapes(mesh, SHUT)["jawOpen"].max() < 0.005


def test_the_six_emotions_differ_and_a_missing_one_is_named():
    mesh, looks = face(ARKIT_NAMES), []
    for emotion in EMOTIONS:
        poise.express(mesh, 1, 9, emotions=emotion, blinks=0, eyes=0)
        looks.append(np.concatenate([*shapes(mesh, [5]).values()]))
    assert np.sort(np.linalg.norm(np.array(looks)[:, None] - looks, axis=2))[:, 1].min() > 0.8
    assert "no shape for sad" in poise.express(face(["Joy", "Blink"]), emotions="sad + happy").notes[0]
    with pytest.raises(PoiseError, match="would move"):
        poise.express(face(["Belly"]))
    assert not bpy.data.actions


def test_a_listener_blinks_and_speech_takes_over(line):
    mesh = face(ARKIT_NAMES)
    poise.express(mesh, -100, 200, emotions="surprised", eyes=0)
    before = shapes(mesh, range(-100, 200))
    assert (before["eyeBlinkLeft"] > 0.99).sum() >= 2 and before["eyeWideLeft"][
        before["eyeBlinkLeft"] > 0.99
    ].max() < 0.02
    poise.lip_sync(mesh, line, **STILL)
    assert shapes(mesh, SHUT)["jawOpen"].max() < 0.005 and shapes(mesh, SHUT)["eyeWideLeft"].max() < 0.01
    poise.express(mesh, 120, 140, emotions="surprised 0.5", eyes=0)
    assert np.allclose(shapes(mesh, [-50, 100, 130, 160])["jawOpen"], [0.3, 0.3, 0.15, 0.3], atol=0.01)


def body_with_face(rig):
    add_mesh(OCULUS, rig)
    return rig, rig.pose.bones["head"]


@pytest.mark.parametrize("is_keyed", [True, False])
def test_head_accents_lie_on_top_and_come_off(line, is_keyed):
    rig, head = body_with_face(blocked() if is_keyed else character())
    if not is_keyed:
        head.rotation_quaternion = (0.95, 0, 0.312, 0)
    frames = range(-12, 70, 2)
    own, before = all_keys(), played(lambda: head.matrix.to_quaternion(), frames)
    assert not poise.lip_sync(rig, line).notes
    turns = played(lambda: head.matrix.to_quaternion(), frames)
    degrees = np.degrees(2 * np.linalg.norm(turns - before, axis=1))
    assert 1 < degrees.max() < 8 and degrees[[0, -1]].max() < 0.01
    assert own.items() <= all_keys().items()
    poise.clear_face(rig)
    assert all_keys() == own and not rig.animation_data.nla_tracks and rig.animation_data.action_blend_type == "REPLACE"
    assert np.allclose(played(lambda: head.matrix.to_quaternion(), frames), before, atol=1e-5)


def test_body_passes_and_lip_sync_leave_each_other_alone(line):
    rig = add_face_bones(blocked())
    poise.inbetween(rig)
    body = all_keys()
    poise.lip_sync(rig, line)
    assert body.items() <= all_keys().items()
    talking = {name: keys for name, keys in all_keys().items() if name not in body}
    head = rig.pose.bones["head"]
    nods = played(lambda: head.matrix, range(1, 31, 3))
    poise.update(rig)
    assert np.allclose(played(lambda: head.matrix, range(1, 31, 3)), nods, atol=2e-3)
    poise.revert(rig)
    assert talking.items() <= all_keys().items() and any("Jaw" in name[1] for name in talking)


def test_a_jaw_with_baked_keys_speaks_on_the_layer(line):
    empty_scene()
    armature = add_face_bones()
    jaw = armature.pose.bones["Rig:Jaw"]
    for frame in range(60):
        jaw.keyframe_insert("rotation_quaternion", frame=frame)
    own = all_keys()
    poise.lip_sync(armature, line, **STILL)
    assert own.items() <= all_keys().items() and played(lambda: jaw.vector.z, OPEN).max() < -0.01


@pytest.mark.parametrize("idle", ["posed", "keyed", "strip"])
def test_a_gesture_strikes_its_own_pose_on_a_stress(line, idle):
    rig, _ = body_with_face(character())
    arm, start, stroke = rig.pose.bones["forearm.R"], (0.8, 0, 0, 0.6), (0.6, 0.64, 0, 0.48)
    for frame, arm.rotation_quaternion in ((1, start), (8, stroke), (12, stroke)):
        arm.keyframe_insert("rotation_quaternion", frame=frame)
    data = rig.animation_data
    gesture, data.action, arm.rotation_quaternion = data.action, None, start
    if idle != "posed":
        arm.keyframe_insert("rotation_quaternion", frame=1)
    if idle == "strip":
        data.nla_tracks.new().strips.new("Idle", 1, data.action)
        data.action = None
    poise.lip_sync(rig, line, gestures=[gesture], gesture_rate=0.1, **STILL)
    frames = np.arange(-5, 80)
    turns = played(lambda: arm.rotation_quaternion.normalized(), frames)
    misses = np.linalg.norm(turns - stroke, axis=1)
    assert np.allclose(turns[[0, -1]], start, atol=1e-3) and misses.min() < 0.03
    assert np.abs(frames[(misses < 0.04).argmax()] - OPEN).min() <= 3


def test_real_speech_on_other_peoples_characters(shared, tmp_path):
    with tarfile.open(shared / "speech/arctic_slt.tar") as archive:
        sound, labels = (archive.extractfile(f"arctic_slt/arctic_a0022.{end}").read() for end in ("opus", "lab"))
    (path := tmp_path / "line.opus").write_bytes(sound)
    (tmp_path / "avatar.glb").write_bytes((shared / "rigs/vrm_100avatars/Crimsom.vrm").read_bytes())
    empty_scene()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "avatar.glb"))
    mesh = next(one for one in bpy.data.objects if one.type == "MESH" and one.data.shape_keys)
    assert not poise.lip_sync(mesh, path, start=0).notes
    prefix = "vis_char_001_fbx:blendShape1.vrc_"
    lips, lids = (
        np.array([*map(shape_curve(mesh, prefix + end).evaluate, range(120))]) for end in ("v_pp", "blink_left")
    )
    shut = np.flatnonzero(lips > 0.99) / FPS
    phones = [phone for phone in read_labels(labels.decode()) if phone.name in ("p", "b", "m")]
    assert np.mean([np.abs(shut - one.middle).min() < one.length / 2 + 0.04 for one in phones]) >= 0.75
    assert lids.max() > 0.99 and len(shut) < 25
