"""The animator's keys stay theirs, lines replace each other cleanly, and the Face panel's operators work."""

from unittest.mock import MagicMock

import bpy
import numpy as np
import poise
import pytest
from faces import (
    ARKIT_NAMES,
    OCULUS,
    VOWELS,
    add_face_bones,
    add_mesh,
    all_keys,
    empty_scene,
    face,
    frames_at,
    key_shape,
    mama,
    shape_curve,
    shapes,
    write_wave,
)
from poise import PoiseError
from poise.addon.face import poses, takes
from poise.addon.ui import faces as interface

OPEN = frames_at(VOWELS)


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    return write_wave(tmp_path_factory.mktemp("speech") / "line.wav", mama())


@pytest.fixture
def registered():
    poise.register()
    yield
    poise.unregister()


def own_keys(curve):
    return [(*np.round(key.co, 4), key.type) for key in curve.keyframe_points if key.type != "GENERATED"]


@pytest.mark.parametrize("seed", range(4))
def test_own_keys_stay_nothing_compounds_and_clearing_restores(line, seed):
    mesh, random = face(), np.random.default_rng(seed)
    frames = [-40, *random.choice(np.arange(-5, 65, 0.5), 3, replace=False), 120]
    key_shape(mesh, "viseme_aa", {frame: random.uniform(0, 0.3) for frame in frames})
    curve = shape_curve(mesh, "viseme_aa")
    curve.keyframe_points[seed].interpolation = ("BEZIER", "LINEAR", "CONSTANT", "BEZIER")[seed]
    outside = [*range(-50, -7), *range(66, 130)]
    exact, own, before = all_keys(), own_keys(curve), shapes(mesh, outside)["viseme_aa"]
    poise.lip_sync(mesh, line)
    first = shapes(mesh)["viseme_aa"]
    assert own_keys(curve) == own and first.max() > 0.6
    for intensity in (0.5, 1):
        poise.lip_sync(mesh, line, intensity=intensity)
    assert np.allclose(shapes(mesh)["viseme_aa"], first, atol=1e-4)
    assert np.allclose(shapes(mesh, outside)["viseme_aa"], before, atol=1e-4)
    poise.clear_face(mesh)
    assert all_keys() == exact and takes.PROPERTY not in mesh.data.shape_keys.animation_data.action


def test_an_edited_key_becomes_the_animators_and_bends_only_its_surroundings(line):
    mesh = face()
    poise.lip_sync(mesh, line)
    before, curve = shapes(mesh)["viseme_aa"], shape_curve(mesh, "viseme_aa")
    edited = min(curve.keyframe_points, key=lambda key: abs(key.co.x - OPEN[1]))
    frame, edited.co_ui.y = edited.co.x, 0.25
    key_shape(mesh, "viseme_aa", {150: 1.0})
    is_far = np.abs(np.arange(-10, 75) - frame) > 4
    for _ in range(2):
        poise.lip_sync(mesh, line)
        assert own_keys(curve) == [(frame, 0.25, "KEYFRAME"), (150, 1, "KEYFRAME")]
        assert np.allclose(shapes(mesh)["viseme_aa"][is_far][:-19], before[is_far][:-19], atol=0.08)
    poise.clear_face(mesh)
    assert curve.evaluate(frame) == 0.25 and shapes(mesh)["viseme_aa"][is_far][:-19].max() < 0.01


def test_lines_are_replaced_and_cleared_one_by_one(line):
    def late_keys(name):
        return [key[:6] for key in all_keys()["FaceAction", f'key_blocks["{name}"].value', 0] if key[0] > 150]

    mesh = face()
    for start in (1, 50, 200):  # the first two overlap a little
        poise.lip_sync(mesh, line, start=start)
    whole = shapes(mesh, range(260))["viseme_aa"]
    assert whole[np.add.outer([0, 49, 199], OPEN)].min() > 0.3
    last = late_keys("viseme_aa")
    mesh.data.shape_keys.key_blocks["viseme_aa"].name = "viseme_AA"
    poise.lip_sync(mesh, line, start=50)
    assert np.allclose(shapes(mesh, range(260))["viseme_AA"], whole, atol=0.05)
    poise.clear_face(mesh, 70, 80)
    after = shapes(mesh, range(260))["viseme_AA"]
    assert after[55:190].max() < 0.002 and np.allclose(after[:50], whole[:50], atol=0.05)
    assert np.allclose(late_keys("viseme_AA"), last, atol=1e-4)
    with pytest.raises(PoiseError, match="no lip sync"):
        poise.clear_face(mesh, 70, 80)


def test_stopping_at_any_step_changes_nothing(line):
    empty_scene()
    armature = add_face_bones()
    mesh = add_mesh(["A", "I", "O"], armature)
    for is_second in (False, True):
        state = all_keys(), len(bpy.data.actions), bool(armature.animation_data), shapes(mesh, [20])
        for share in (0.6, 0.8, 0.95):
            steps = poise.lip_sync.in_steps(mesh, line, start=5, seed=1)
            next(done for done in steps if done > share)
            steps.close()
            assert (all_keys(), len(bpy.data.actions), bool(armature.animation_data), shapes(mesh, [20])) == state
        if not is_second:
            poise.lip_sync(mesh, line)


def test_locked_driven_and_crowded_curves_are_left_alone(line):
    mesh = face(ARKIT_NAMES)
    key_shape(mesh, "mouthPressLeft", {1: 0.1})
    key_shape(mesh, "mouthPressRight", dict.fromkeys(range(60), 0.2))
    shape_curve(mesh, "mouthPressLeft").lock = True
    mesh.data.shape_keys.key_blocks["mouthRollLower"].driver_add("value")
    notes = poise.lip_sync(mesh, line).notes
    assert '"mouthPressLeft": locked' in notes[0] and 'Your keys on "mouthPressRight"' in notes[1]
    assert len(shape_curve(mesh, "mouthPressLeft").keyframe_points) == 1 and not shape_curve(mesh, "mouthRollLower")
    shape_curve(mesh, "jawOpen").lock, before = True, all_keys()
    with pytest.raises(PoiseError, match="Unlock"):
        poise.clear_face(mesh)
    assert all_keys() == before


def test_the_record_survives_saving_and_refuses_the_future_and_damage(line, tmp_path):
    poise.set_face_pose(face(), "blink", "viseme_sil")
    poise.lip_sync(bpy.data.objects["Face"], line)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    mesh, before = bpy.data.objects["Face"], all_keys()
    poise.lip_sync(mesh, line)
    assert all_keys() == before
    (entry,) = bpy.data.actions[0][takes.PROPERTY].values()
    data, random = entry["data"], np.random.default_rng(0)
    for cut in random.integers(len(data) - 30, size=8):
        entry["data"] = data[:cut]
        with pytest.raises(PoiseError, match="Keep Keys"):
            poise.lip_sync(mesh, line)
    entry["version"] = takes.VERSION + 1
    with pytest.raises(PoiseError, match="newer Poise"):
        poise.clear_face(mesh)
    poise.keep_face(mesh)
    assert all_keys() == before and takes.PROPERTY not in bpy.data.actions[0]
    for text, cause in (
        ('{"version": 9}', "newer"),
        ("[", "damaged"),
        ('{"version": 1, "poses": {"aa": 3}}', "damaged"),
    ):
        mesh[poses.PROPERTY] = text
        with pytest.raises(PoiseError, match=cause):
            poise.lip_sync(mesh, line)
    poise.clear_face_pose(mesh)
    assert poses.load(mesh) == {}


def test_operators_take_the_panels_settings_and_undo_in_one_step(line, registered):
    face([*OCULUS, "Joy"])
    with pytest.raises(RuntimeError, match="There is no audio"):
        bpy.ops.poise.lip_sync()
    bpy.context.scene.sequence_editor_create().strips.new_sound("Line", str(line), 1, 301)
    bpy.ops.poise.lip_sync()
    assert shapes(bpy.context.object, OPEN + 300)["viseme_aa"].min() > 0.3
    bpy.ops.poise.clear_face()
    settings = bpy.context.scene.poise_face
    settings.audio, settings.start, bpy.context.scene.frame_current = str(line), 101, 90
    for emotion in ("sad", "happy"):
        bpy.ops.poise.tag_emotion(emotion=emotion, amount=0.5)
    assert bpy.context.scene.timeline_markers.keys() == ["Face: happy 0.5"]
    bpy.ops.ed.undo_push()
    assert bpy.ops.poise.lip_sync("EXEC_DEFAULT", True) == {"FINISHED"}
    values = shapes(bpy.context.object, OPEN + 100)
    assert values["viseme_aa"].min() > 0.3 and values["Joy"].min() > 0.2
    bpy.ops.ed.undo()
    assert not all_keys()
    bpy.ops.poise.express()
    assert shapes(bpy.context.object, [200])["Joy"] == pytest.approx(0.5, abs=0.01)


def test_the_panel_draws_and_every_operator_has_tooltips(registered):
    mesh = face(["Gape"])
    context = MagicMock(scene=bpy.context.scene, active_object=mesh)
    context.region.width, context.preferences.system.ui_scale = 5000, 1

    def drawn():
        layout = MagicMock()
        layout.panel.return_value = layout, layout
        interface.panel.POISE_PT_face.fill(None, layout, context)
        return str(layout.mock_calls)

    assert "no mouth shapes" in drawn() and "Add Sliders" in drawn()
    mesh.data.shape_keys.key_blocks["Gape"].value = 1
    bpy.ops.poise.set_face_pose()
    bpy.ops.poise.set_emotion(amount=0)
    bpy.ops.poise.edit_gestures()
    assert all(text in drawn() for text in ("Found: Poses", "aa (car)", "poise_suspicious", "gesture_rate"))
    for name in interface.MENU:
        details = getattr(bpy.ops.poise, name).get_rna_type()
        assert details.description and all(
            one.description for one in details.properties if one.identifier != "rna_type"
        )
    bpy.context.view_layer.objects.active = None
    with pytest.raises(RuntimeError, match="Select a character"):
        bpy.ops.poise.lip_sync()
