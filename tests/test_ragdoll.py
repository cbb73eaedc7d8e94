"""The ragdoll in Blender, judged by what Blender plays."""

import sys
from unittest.mock import Mock

import bpy
import numpy as np
import poise
import pytest
import ragdoll_shots as shots
from bodies import at
from built_rigs import empty_scene, rigify, scene_state
from keyed_shots import ARM_TURN, bag_of, curve_of, curves_of, go_to
from poise import PoiseError
from poise.addon.scene import nearby, record, stepwise
from poise.addon.scene.rig import Rig
from poise.model_server.ragdoll.doll import Doll
from poise.model_server.steps import finish
from ragdoll_shots import key, mannequin, past_limits, played, skin, speeds

pytest.importorskip("mujoco")


def standing(fps=24, seconds=1):
    """Without its skin, which is quicker."""
    armature = mannequin(fps, seconds)
    bpy.data.batch_remove(armature.children)
    key(armature, 0)
    return armature


def passes_of(armature):
    return record.load_outline(armature.animation_data.action, armature.animation_data.action_slot.handle).passes


def test_a_limp_ragdoll_comes_to_rest_within_its_limits_and_on_the_floor():
    key(armature := mannequin(), 0)
    first = played(armature, [0]).positions
    assert not poise.ragdoll(armature).notes
    motion = played(armature)
    assert np.allclose(motion.positions[0], first, atol=1e-5)
    assert speeds(motion)[-12:].max() < 0.01 and motion.positions[-1, :, 2].max() < 0.6
    assert past_limits(Rig.of(armature).body, motion)[6:].max() < 2
    lowest = skin(armature, [*range(0, 48, 3), 120])[..., 2].min(axis=1)
    assert lowest.min() > -0.02 and lowest[-1] < 0.01


def test_a_body_falls_down_concave_stairs_and_stays_out_of_them():
    key(armature := mannequin(seconds=1.5), 0)
    stairs, before = shots.add_stairs(), len(bpy.data.scenes)
    poise.ragdoll(armature, colliders=stairs, hits={"direction": "forward"})
    assert played(armature).root[-1, 2] < -0.4 and len(bpy.data.scenes) == before
    assert -0.01 < shots.depth_in_stairs(skin(armature, range(15, 37, 3))) < 0.02


@pytest.mark.parametrize("mover", ["object", "shape key"])
def test_an_animated_mesh_lifts_the_body(mover):
    armature, lift = standing(seconds=1.5), shots.add_box("Lift", (-3, -3, -0.2), (3, 3, 0))
    owner, name, ends = lift, "location", ((0, 0, 0), (0, 0, 1))
    if mover == "shape key":
        lift.shape_key_add()
        owner, name, ends = lift.shape_key_add(), "value", (0, 1)
        for point in owner.data:
            point.co.z += 1
    for frame, value in zip((0, 30), ends, strict=True):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    poise.ragdoll(armature, colliders=lift)
    assert 1 < played(armature).positions[-1, :, 2].min() < 1.12


def test_a_run_carries_on_into_the_same_fall_at_any_frame_rate():
    def fallen(fps):
        armature = standing(fps, 2)
        shots.key_run(armature, 0.75)
        before = played(armature, np.arange(fps // 2 + 1))
        poise.ragdoll(armature, fps / 2)
        assert np.allclose(played(armature, np.arange(fps // 2 + 1)).positions, before.positions, atol=1e-5)
        return played(armature, np.arange(25) * fps / 12)

    film, game = fallen(24), fallen(60)
    assert np.diff(film.root[5:8, 1])[1] == pytest.approx(np.diff(film.root[5:8, 1])[0], rel=0.15)
    assert film.root[-1, 1] < film.root[6, 1] - 1.2
    assert np.abs(film.positions - game.positions).max() < 0.01


def test_update_repeats_it_exactly_a_new_run_replaces_it_and_revert_restores_the_keys():
    armature = standing()
    source = curves_of(armature)
    poise.ragdoll(armature, hits={"frame": 3, "direction": "left"})
    first = curves_of(armature)
    assert played(armature).root[-1, 0] > 0.5
    poise.update(armature)
    assert curves_of(armature) == first
    poise.ragdoll(armature, 10)
    assert [(item.start, item.end) for item in passes_of(armature)] == [(10, 24)]
    assert speeds(played(armature))[:10].max() < 1e-4
    poise.revert(armature)
    assert curves_of(armature) == source


@pytest.mark.parametrize("update", [poise.update, lambda armature: finish(nearby.refresh_in_steps(armature))])
def test_an_edit_of_the_fall_holds_through_update_without_a_spike(update):
    armature = standing()
    poise.ragdoll(armature)
    before = played(armature)
    curve = curve_of(armature, ARM_TURN)
    curve.keyframe_points.insert(18, curve.evaluate(18) + 0.25)
    edited = played(armature, [18]).positions
    update(armature)
    after = played(armature)
    assert np.abs(after.positions[18] - edited).max() < 1e-4 < 0.05 < np.abs(before.positions[18] - edited).max()
    change = np.linalg.norm(at(after, "hand.L") - at(before, "hand.L"), axis=1)
    assert change[[17, 19]].min() > 0.7 * change[18]
    assert np.abs(after.root - before.root).max() < 0.005


def test_it_blends_back_by_itself_when_keys_follow():
    key(armature := mannequin(seconds=3), 0)
    key(armature, 72, upper_arm=(0, 20, 0))
    keyed = played(armature)
    poise.ragdoll(armature, 0, 60)
    motion = played(armature)
    assert motion.root[36, 2] < 0.4 and np.allclose(motion.positions[60:], keyed.positions[60:], atol=1e-4)
    assert speeds(motion)[36:].max() < 8 and speeds(motion)[59] < 1.2
    assert np.abs(skin(armature, range(37, 60, 2))[..., 2].min(axis=1)).max() < 0.02


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_whole_turns_leave_one_jump_in_the_curves_where_the_body_lies_still(mode, monkeypatch):
    monkeypatch.setattr(stepwise, "PLAIN_FRAMES", 5)
    armature = standing(seconds=3.5)
    armature.pose.bones["hips"].rotation_mode = mode
    for frame in range(-3, 1):
        key(armature, frame, (0, 0, 3), hips=(16 * frame, 0, 0))
    poise.ragdoll(armature, floor=0, blend_out=12)
    path = f'pose.bones["hips"].rotation_{"euler" if mode == "XYZ" else "quaternion"}'
    values = np.array([[curve_of(armature, (path, axis)).evaluate(frame) for axis in range(3)] for frame in range(85)])
    (jump,) = np.flatnonzero(np.abs(np.diff(values, axis=0)).max(axis=1) > 1.2)
    assert speeds(played(armature))[jump] < 0.05


def test_a_range_that_a_modifier_repeats_is_refused_with_the_way_out():
    shots.key_run(armature := standing(), 1 / 6)
    for curve in bag_of(armature).fcurves:
        curve.modifiers.new("CYCLES")
    with pytest.raises(PoiseError, match="Bake Channels"):
        poise.ragdoll(armature, 10)


def test_blend_in_lets_the_muscles_go_slowly():
    armature = standing()
    poise.ragdoll(armature, blend_in=24)
    heights = played(armature).root[:, 2]
    assert heights[10] > heights[0] - 0.02 > heights[-1] + 0.1


@pytest.mark.parametrize(("floor", "level"), [(None, 0), (0.5, 0.5)])
def test_a_pose_in_the_air_drops_to_the_floor(floor, level):
    armature = standing(seconds=1.5)
    key(armature, 0, (0, 0, 1))
    poise.ragdoll(armature, floor=floor)
    assert 0 < played(armature).positions[-1, :, 2].min() - level < 0.12


def test_a_scene_in_centimetres_falls_like_one_in_metres_and_a_wrong_unit_is_named():
    def hips(size, unit):
        armature = standing(seconds=0.5)
        armature.scale, bpy.context.scene.unit_settings.scale_length = (size,) * 3, unit
        return poise.ragdoll(armature).notes, played(armature).root / size

    assert np.abs(hips(100, 0.01)[1] - hips(1, 1)[1]).max() < 0.005
    assert "Unit Scale" in hips(100, 1)[0][0]


def test_rigify_falls_on_its_ik_controls():
    empty_scene()
    key(armature := rigify(), 0)
    poise.ragdoll(armature, 0, 20, hits={"strength": 2})
    motion = played(armature, range(0, 21, 2))
    assert motion.positions[..., 2].min() > -0.01 and at(motion, "head")[-1, 2] < 0.4
    assert any("foot_ik.L" in path for path, _ in curves_of(armature))
    assert past_limits(Rig.of(armature).body, motion)[-1] < 5


def test_a_bulky_character_lies_on_its_own_skin(shared):
    key(armature := shots.open_rig(shared / "rigs/vrm_100avatars/chill_penguin.vrm"), 0)
    poise.ragdoll(armature, 0, 36, hits={"strength": 2})
    assert abs(skin(armature, [36])[..., 2].min()) < 0.02 and at(played(armature, [36]), "head")[2] < 0.4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"muscle": 2}, "from 0 to 1"),
        ({"muscle": {"tail": 1}}, "no joint 'tail'.*arm.L"),
        ({"muscle": {"arms": "weak"}}, "finite number"),
        ({"balance": float("nan")}, "finite number"),
        ({"hits": "head"}, "dictionary"),
        ({"hits": {"force": 3}}, "dictionary"),
        ({"hits": [{"frame": 99}]}, "outside"),
        ({"hits": {"part": "wing"}}, "no joint"),
        ({"hits": {"direction": (0, 0, 0)}}, "not all zero"),
        ({"hits": {"direction": "abc"}}, "back, forward"),
        ({"hits": {"strength": 1000}}, "from 0 to 30"),
        ({"colliders": "Stairs"}, "mesh object"),
        ({"friction": -1}, "from 0 to 2"),
        ({"blend_out": -1}, "zero or more"),
        ({"floor": 10}, "is above"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(options, words):
    armature = standing()
    before = curves_of(armature)
    with pytest.raises(PoiseError, match=words):
        poise.ragdoll(armature, **options)
    assert curves_of(armature) == before and not passes_of(armature)


def test_an_unstable_simulation_names_the_frame_and_writes_nothing(monkeypatch):
    armature, step = standing(), Doll.step
    before = curves_of(armature), scene_state(armature)

    def sabotaged(doll, *arguments):
        doll.data.qfrc_applied[10] += np.nan if doll.time > 0.5 else 0
        step(doll, *arguments)

    monkeypatch.setattr(Doll, "step", sabotaged)
    with pytest.raises(PoiseError, match="unstable at frame 12"):
        poise.ragdoll(armature)
    assert (curves_of(armature), scene_state(armature)) == before


@pytest.fixture
def registered():
    poise.register()
    yield
    poise.unregister()


def test_the_operator_takes_the_sidebars_settings(registered):
    armature = standing()
    sidebar = bpy.context.scene.poise_ragdoll
    go_to(6)
    for _ in range(2):
        bpy.ops.poise.add_hit()
    bpy.ops.poise.remove_hit(index=1)
    sidebar.start, sidebar.use_parts, sidebar.left_arm, sidebar.hits[0].part = 4, True, 0.0, "head"
    sidebar.collider = shots.add_box("Crate", (2, 2, 0), (3, 3, 1))
    assert bpy.ops.poise.ragdoll(friction=0.25) == {"FINISHED"}
    (item,) = passes_of(armature)
    assert (item.start, item.end, item.settings["friction"], item.settings["muscle"]["arm.L"]) == (4, 24, 0.25, 0)
    assert item.settings["hits"] == [{"after": 2, "part": "head", "direction": "back", "strength": 3}]
    assert item.settings["colliders"]["objects"] == ["Crate"]
    assert all(
        option.description
        for option in (*sidebar.bl_rna.properties, *sidebar.hits[0].bl_rna.properties)[2:]
        if option.identifier not in ("rna_type", "name")
    )

    sidebar.use_end = sidebar.use_balance = sidebar.use_blend_out = True
    layout = Mock()
    layout.panel.return_value = layout, layout
    bpy.types.POISE_PT_ragdoll.fill(None, layout, bpy.context)
    drawn = [call.args[:2] for call in layout.mock_calls if call[0].endswith("prop")]
    assert len(drawn) > 20 and all(hasattr(owner, name) for owner, name in drawn)


def test_without_mujoco_the_ragdoll_says_why_and_revert_still_works(registered, monkeypatch):
    armature = standing(seconds=0.25)
    source = curves_of(armature)
    poise.ragdoll(armature)
    monkeypatch.setitem(sys.modules, "mujoco", None)
    for call in (poise.ragdoll, poise.update):
        with pytest.raises(PoiseError, match=r"needs MuJoCo.*Intel Macs"):
            call(armature)
    with pytest.raises(RuntimeError, match="needs MuJoCo"):
        bpy.ops.poise.ragdoll()
    poise.revert(armature)
    assert curves_of(armature) == source
