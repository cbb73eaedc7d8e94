"""Speech on a character whose body gets its motion afterwards."""

import bpy
import numpy as np
import poise
import pytest
from faces import OCULUS, add_face_bones, add_mesh, all_keys, mama, played, write_wave
from filmed_walks import filmed, true_walk
from keyed_shots import blocked, character
from match_libraries import human_library
from poise.addon.face.audio import sound_strips, strip_times
from poise.model_server.video.landmarks import save_landmarks

TURNED = (0.8, 0, 0.6, 0)
SPOKEN, SILENT = range(14, 24, 2), [-30, 90]


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    return write_wave(tmp_path_factory.mktemp("speech") / "line.wav", mama())


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path = tmp_path_factory.mktemp("take") / "walk.npz"
    save_landmarks(path, filmed(true_walk(np.arange(31) / 30), place=(6, -1, 1.7)))
    return path


def speaker(rig):
    add_mesh(OCULUS, rig)
    return rig, rig.pose.bones["head"]


def turns(head, frames):
    return played(lambda: head.rotation_quaternion.normalized(), frames)


def test_a_speaker_without_keys_can_be_given_generated_motion(line):
    rig, _ = speaker(character())
    poise.lip_sync(rig, line)
    talking = all_keys()
    assert poise.generate(rig, 1, 12, prompt="walk").generated and talking.items() <= all_keys().items()


def test_accents_play_over_a_capture_without_the_pose_from_before(line, take):
    rig, head = speaker(character())
    poise.capture(rig, take)
    silent, spoken = turns(head, SILENT), turns(head, SPOKEN)
    rig, head = speaker(character())
    head.rotation_quaternion = TURNED
    poise.lip_sync(rig, line)
    assert not poise.capture(rig, take).notes
    assert np.allclose(turns(head, SILENT), silent, atol=1e-3)
    assert 0.005 < np.abs(turns(head, SPOKEN) - spoken).max() < 0.08


def test_a_jaw_speaks_on_after_a_capture(line, take):
    rig = add_face_bones(character())
    poise.lip_sync(rig, line)
    spoken = jaw_turns(rig)
    assert not poise.capture(rig, take).notes
    assert np.ptp(spoken, axis=0).max() > 0.02 and np.allclose(jaw_turns(rig), spoken, atol=1e-5)


def test_a_pose_that_is_keyed_after_speech_outlasts_it(line):
    rig, head = speaker(character())
    head.rotation_quaternion = TURNED
    poise.lip_sync(rig, line, start=40)
    bpy.context.scene.frame_set(1)
    poise.auto_pose(rig, {"hand.L": (0.3, -0.3, 1.3)}, key=True)
    keyed = turns(head, [1])
    poise.clear_face(rig)
    assert np.allclose(turns(head, [1]), keyed, atol=1e-4)


def test_stopping_leaves_an_unkeyed_pose_as_it_was(line):
    rig, head = speaker(character())
    head.rotation_quaternion = TURNED
    steps = poise.lip_sync.in_steps(rig, line)
    while not any("Accents" in action for action, *_ in all_keys()):
        next(steps)
        bpy.context.view_layer.update()
    steps.close()
    assert not bpy.data.actions and np.allclose(turns(head, [1]), TURNED)


def test_a_path_may_start_at_home(line, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(line.parent))
    assert poise.lip_sync(speaker(character())[0], f"~/{line.name}").generated


@pytest.mark.parametrize("tool", ["fix_timing", "unbake"])
def test_a_jaw_stays_in_sync_when_the_bodys_keys_are_reworked(line, take, tool):
    rig = add_face_bones(blocked())
    if tool == "unbake":
        poise.capture(rig, take)
    poise.lip_sync(rig, line, start=-10)
    jaw = {name: keys for name, keys in all_keys().items() if "Jaw" in name[1]}
    getattr(poise, tool)(rig)
    assert jaw and jaw.items() <= all_keys().items()
    poise.clear_face(rig)
    assert jaw.keys().isdisjoint(all_keys())


def test_accents_outlast_an_earlier_layer(line):
    rig, head = speaker(blocked())
    plain = turns(head, SPOKEN)
    poise.physics(rig, layer=True)
    poise.lip_sync(rig, line)
    poise.revert(rig)
    assert np.abs(turns(head, SPOKEN) - plain).max() > 0.005


def jaw_turns(rig):
    return played(lambda: rig.pose.bones["Rig:Jaw"].rotation_quaternion.normalized(), range(1, 50, 2))


def test_a_jaw_speaks_on_after_a_retarget(line):
    source = blocked()
    rig = add_face_bones(poise.add_character())
    bpy.data.batch_remove(rig.children)  # with mouth shapes, the jaw would stay still
    poise.lip_sync(rig, line)
    spoken = jaw_turns(rig)
    poise.retarget(source, rig)
    assert np.ptp(spoken, axis=0).max() > 0.02 and np.allclose(jaw_turns(rig), spoken, atol=1e-5)
    poise.clear_face(rig)
    assert not np.ptp(jaw_turns(rig), axis=0).any()


@pytest.mark.parametrize("new_action", [None, True])
def test_jaw_and_accents_go_on_through_a_match_and_its_revert(line, new_action):
    rig = add_face_bones(character())
    library = human_library(rig)
    for action in library:
        bag = action.layers[0].strips[0].channelbags[0]
        bag.fcurves.new('pose.bones["Rig:Jaw"].rotation_quaternion', index=1).keyframe_points.insert(1, 0)
    poise.lip_sync(rig, line)
    before, spoken, keys = rig.animation_data.action, jaw_turns(rig), all_keys()
    poise.match(rig, library, [(0, 0, 0), (0, -2, 0)], end=60, new_action=new_action)
    assert np.allclose(jaw_turns(rig), spoken, atol=1e-5)
    assert rig.animation_data.action_blend_type == "COMBINE" and not rig.animation_data.nla_tracks[0].mute
    poise.revert(rig)
    assert rig.animation_data.action == before and all_keys() == keys


@pytest.mark.parametrize(("other", "moves"), [("Horn", True), ("DEF-jaw.L", False)])
def test_a_chin_is_the_jaw_where_no_bone_is_named_so(line, other, moves):
    rig = add_face_bones(character())
    rig.data.bones["Rig:Jaw"].name, rig.data.bones["LeftEye"].name = "Chin", other
    if moves:
        poise.lip_sync(rig, line)
        assert np.ptp(played(lambda: rig.pose.bones["Chin"].vector.z, range(1, 50))) > 0.005
    else:
        with pytest.raises(poise.PoiseError):
            poise.lip_sync(rig, line)


def test_a_file_gets_one_sound_strip_that_follows_its_line(line):
    rig, _ = speaker(character())
    for start in (5, 9):
        poise.lip_sync(rig, line, start=start, add_sound=True)
    assert [strip_times(strip)[1] for strip in sound_strips(bpy.context.scene)] == [9]
    poise.lip_sync(rig, line, start=200, add_sound=True)
    poise.lip_sync(rig, line, start=400)
    assert sorted(strip_times(strip)[1] for strip in sound_strips(bpy.context.scene)) == [9, 200]
