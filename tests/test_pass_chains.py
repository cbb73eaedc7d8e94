"""Physics, ground, pins, secondary motion and the ragdoll in one shot."""

import bpy
import numpy as np
import poise
import pytest
import sets
from ground_fit import add_mesh
from keyed_shots import HIPS_HEIGHT, bag_of, character, curve_of, curves_of, go_to, key_at, millimetres, nudge, play
from physics_shots import keyed, person, pose
from poise.addon.scene import record
from poise.addon.scene.pin_pass import PinnedShot
from poise.addon.scene.rig import Rig
from poise.model_server.physics.carry import carry
from poise.model_server.physics.cycles import Cycle
from poise.model_server.physics.shot import Shot
from secondary_motion import add_chain
from walks import performing, walk
from weighed_shots import jump, keyed_rig


def stairs(rise=0.17, **options):
    return add_mesh(sets.profile(sets.stairs(rise, **options), np.zeros(3), np.array([0.0, -1.0, 0.0])))


def empty(name, location=(0, 0, 0)):
    bpy.context.scene.collection.objects.link(item := bpy.data.objects.new(name, None))
    item.location = location
    bpy.context.view_layer.update()
    return item


def tools_of(rig):
    data = rig.animation_data
    return [item.tool for item in record.load_outline(data.action, data.action_slot.handle).passes]


def test_passes_that_are_added_backward_run_in_order_and_an_edit_of_the_fall_holds(tmp_path):
    rig = jump(air=14, far=1.0)
    add_chain(rig, "tail", "hips", (0, 0.1, 0), (0, 0.1, 0), 2)
    step, source = stairs(0.2, count=1, first=0.55), curves_of(rig)
    poise.secondary_motion(rig)
    poise.ragdoll(rig, 44, 60)
    poise.adapt_to_ground(rig, step, 0, 60)
    poise.physics(rig)
    assert tools_of(rig) == ["physics", "ground", "ragdoll", "secondary"]
    before = play(rig, range(61))
    assert before[44:, :, 2].min() > 0.19, "the body falls on the step, and not through it"

    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 60), value=0.05)
    seen, name = play(rig, [60]), rig.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    poise.update(rig := bpy.data.objects[name])
    assert millimetres(play(rig, [60]), seen) < 1 and millimetres(play(rig, range(45)), before[:45]) < 0.1
    poise.revert(rig)
    assert curves_of(rig) == source


def test_an_edit_of_a_fall_leaves_the_rest_of_it_until_its_key_is_deleted():
    keys = {0: pose(), 12: pose(-0.1, 0.8, 20, -30), 30: pose(0, 0.95, 0, 120), 48: pose(0, 0.96)}
    rig, frames = keyed_rig(lambda body: keyed(body, keys), list(keys)), range(49)
    poise.inbetween(rig)
    poise.ragdoll(rig, 16, 48, hits={})
    before, curve = play(rig, frames), curve_of(rig, HIPS_HEIGHT)
    curve.keyframe_points.insert(25, curve.evaluate(25) + 0.03)
    seen = play(rig, [25])
    for _ in range(2):
        poise.update(rig)
        after = play(rig, frames)
        assert millimetres(after[25], seen) < 0.1 and key_at(curve, 25).type == "KEYFRAME"
        assert millimetres(after[:17], before[:17]) < 0.1 and millimetres(after[34:], before[34:]) < 8
    curve.keyframe_points.remove(key_at(curve, 25))
    poise.update(rig)
    assert millimetres(play(rig, frames), before) < 0.1


def test_a_pose_that_physics_pinned_does_not_stop_a_fall_and_an_own_key_in_it_keeps_its_edit():
    rig = jump(air=14)
    poise.physics(rig)
    nudge(key_at(curve := curve_of(rig, HIPS_HEIGHT), 47), value=-0.02)
    standing = key_at(curve, 47).co.y
    poise.ragdoll(rig, 32, 54)
    assert play(rig, [47], ["hips"])[0, 0, 2] < 0.5
    nudge(key_at(curve, 47), value=0.01)
    poise.revert(rig)
    assert key_at(curve, 47).co.y == pytest.approx(standing + 0.01, abs=1e-5)


def test_a_pose_keyed_over_a_faint_fall_stays_as_it_was_seen():
    poise.ragdoll(rig := jump(air=14), 32, 48, blend_out=0, layer=True, influence=0.6)
    poise.auto_pose(rig, {"hand.L": play(rig, [42], ["hand.L"])[0, 0] + (0, 0, 0.15)}, key=True)
    seen = play(rig, [42])
    for step in (poise.update, poise.merge_down):
        step(rig)
        assert millimetres(play(rig, [42]), seen) < 3


@pytest.mark.parametrize("frames", [-6, 20])
def test_a_fall_from_the_last_key_slides_with_the_keys_and_keeps_its_edit(frames):
    poise.ragdoll(rig := jump(air=14), 54, 66)
    curve = curve_of(rig, HIPS_HEIGHT)
    curve.keyframe_points.insert(60, curve.evaluate(60) + 0.05)
    poise.update(rig)
    before = play(rig, range(54, 67))
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            nudge(key, frames=frames)
    poise.update(rig)
    assert millimetres(play(rig, range(54 + frames, 67 + frames)), before) < 3


def test_physics_can_be_called_in_parts():
    body = person()
    motion, pinned = keyed(body, {0: pose(), 6: pose(height=0.9), 12: pose()}), np.arange(13) == 12
    longer, pins, seams = (cycle := Cycle.find(motion, body.leg_length)).unrolled(pinned)
    assert np.array_equal(pins, seams) and np.allclose(cycle.rolled(longer).positions, motion.positions)
    shot, shift = Shot.of(body, motion, 0.0, 9.81, pinned), np.tile((0, 0, -0.05), (13, 1))
    lowered = carry(shot, shift, np.tile(np.eye(3), (13, 1, 1)))
    assert millimetres(shot.mass.centre(lowered), shot.centre + shift) < 1


def test_a_renamed_ground_or_prop_can_be_chosen_anew():
    rig, ground, rail = performing(walk, seconds=0.5), stairs(), empty("Rail")
    poise.adapt_to_ground(rig, ground)
    poise.pin_interval(rig, "hand.L", rail, 2, 4, ease_in=0, ease_out=0)
    poise.ragdoll(rig, 10, 13, colliders=ground)
    ground.name, rail.name, before = 'Stairs "B"', "Handrail", curves_of(rig)
    with pytest.raises(poise.PoiseError, match="renamed or deleted"):
        poise.update(rig)
    assert curves_of(rig) == before
    assert sum("was skipped" in note for note in poise.adapt_to_ground(rig, ground).notes) == 2
    poise.ragdoll(rig, 10, 13)
    assert "Pin was removed" in poise.pin_interval(rig, "hand.L", rail, 2, 4, ease_in=0, ease_out=0).notes[0]
    assert not poise.update(rig).notes and sorted(tools_of(rig)) == ["ground", "pin", "ragdoll"]


def test_following_pins_does_not_shake_the_trunk():
    rig, cup = character(), empty("Cup")
    bpy.context.scene.frame_end = 49
    for frame, cup.location in {
        1: (0.3, -0.3, 1.1),
        17: (0.3, -0.55, 1.3),
        33: (0.2, -0.5, 0.7),
        49: (0.3, -0.3, 1),
    }.items():
        cup.keyframe_insert("location", frame=frame)
    go_to(1)
    poise.auto_pose(rig, {"hand.L": cup}, pins={"hand.L": cup}, key=True)
    go_to(49)
    poise.auto_pose(rig, {}, key=True)
    poses = play(rig, (1, 49))
    ends = np.array([1.0, 49.0])
    assert millimetres(PinnedShot(Rig.of(rig), ends, ends).followed(0.0).root, poses[:, 0]) < 1
    poise.follow_pins(rig)
    assert millimetres(play(rig, (1, 49)), poses) < 0.1
    assert millimetres(play(rig, (17, 33), ["hand.L"])[:, 0], [(0.3, -0.55, 1.3), (0.2, -0.5, 0.7)]) < 5
    assert millimetres(np.diff(play(rig, range(1, 50), ["hips", "head", "hand.R"]), 3, axis=0), 0) < 7


def test_each_library_override_keeps_its_own_masses_when_renamed_and_saved(tmp_path):
    rig = jump(air=14)
    name, library, shot = rig.name, str(tmp_path / "cast.blend"), str(tmp_path / "shot.blend")
    bpy.data.libraries.write(library, {rig})
    poise.inbetween(rig)
    expected = play(rig, range(0, 50, 3))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, loaded):
        loaded.objects = [name]
    twins = [loaded.objects[0].override_create() for _ in range(2)]
    bpy.context.scene.collection.objects.link(twins[0])
    twins[0].animation_data.action = twins[0].animation_data.action.copy()
    poise.inbetween(twins[0], 0, 54)
    assert millimetres(play(twins[0], range(0, 50, 3)), expected) < 1

    bpy.context.scene.collection.objects.link(twins[1])
    for twin, kilograms in zip(twins, (9, 12), strict=True):
        poise.set_mass(twin, kilograms, "head")
    twins[0].name = "Ann"
    poise.set_mass(twins[0], 3, "hand")
    twins[1].name = "Bea"
    bpy.ops.wm.save_as_mainfile(filepath=shot)
    bpy.ops.wm.open_mainfile(filepath=shot)
    assert [poise.weigh(bpy.data.objects[name])["head"] for name in ("Ann", "Bea")] == pytest.approx([9, 12])


def test_wrong_switches_and_numbers_are_refused():
    rig, ground, prop, gone = jump(), stairs(), empty("Prop"), empty("Gone")
    bpy.data.objects.remove(gone)
    before = curves_of(rig)
    for message, call in [
        ("True or False", lambda: poise.adapt_to_ground(rig, ground, hands="no")),
        ("True or False", lambda: poise.pin_interval(rig, "hand.R", prop, turn=None)),
        ("True or False", lambda: poise.set_support(rig, "hand", supported="False")),
        ("True or False", lambda: poise.set_jump_height(rig, 0.5, apply="no")),
        ("True or False", lambda: poise.weigh(rig, life_size=np.nan)),
        ("finite", lambda: poise.physics(rig, impact=10**400)),
        ("frame", lambda: poise.set_jump_height(rig, 0.5, -1e300, apply=False)),
        ("last frame", lambda: poise.ragdoll(rig, 2e6, 2e6 + 10)),
        ("is above", lambda: poise.secondary_motion(rig, chains="arms", floor=9)),
        ("deleted", lambda: poise.pin_interval(rig, "hand.R", prop, point=gone)),
    ]:
        with pytest.raises(poise.PoiseError, match=message):
            call()
    assert curves_of(rig) == before
