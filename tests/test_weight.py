"""Physics on what Blender plays: the laws by MuJoCo, and masses, props, supports and timing in use."""

import json
from unittest.mock import MagicMock

import bpy
import numpy as np
import physics_shots as shots
import poise
import pytest
import weighed_shots as weighed
from built_rigs import rigify
from keyed_shots import HIPS_HEIGHT, bag_of, character, curve_of, curves_of, key_at, millimetres, nudge, play
from physics_shots import pose
from poise.addon.scene import record, weight_records, world
from poise.addon.scene.mass import mass_of
from poise.addon.scene.rig import Rig
from poise.addon.scene.weighing import analyse_frames
from poise.addon.ui.weight import panel
from poise.model_server.physics.analysis import State
from weighed_shots import dynamics, motion_of


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


def analysis(rig):
    return analyse_frames(Rig.of(rig), bpy.context.scene.frame_start, bpy.context.scene.frame_end)


def own_frames(rig, channel=HIPS_HEIGHT):
    return [key.co.x for key in curve_of(rig, channel).keyframe_points if key.type != "GENERATED"]


def standing(frames=48):
    return weighed.keyed_rig(lambda body: shots.keyed(body, {0: pose(arms=70), frames: pose(arms=71)}), (0, frames))


def crate(rig, bone="hand.R"):
    bpy.context.view_layer.update()
    bpy.ops.mesh.primitive_cube_add(size=0.3, location=rig.pose.bones[bone].head)
    box, bpy.context.view_layer.objects.active = bpy.context.object, rig
    return box


def test_backflip_holds_its_angular_momentum_and_a_tuck_speeds_it():
    rig, flight = weighed.backflip(), slice(18, 34)
    assert dynamics(rig).momentum_spread(flight) > 0.3
    poise.physics(rig)
    assert dynamics(rig).momentum_spread(flight) < 0.03
    hips = motion_of(rig).rotations[:, 0]
    speeds = np.arccos((np.einsum("nij,nij->n", hips[1:], hips[:-1]) - 1) / 2)
    assert speeds[25] > 1.5 * speeds[18]


@pytest.mark.parametrize("way", [1, -1])
def test_toppling_lean_ends_with_its_pressure_inside_the_feet(way):
    rig, frames = weighed.toppling_lean(way), slice(1, -1)
    assert dynamics(rig).outside_feet(frames) > 0.2
    poise.physics(rig)
    assert dynamics(rig).outside_feet(frames) < 0


def test_stiff_landing_loses_half_its_peak_force():
    rig = weighed.stiff_landing()
    before = np.nanmax(dynamics(rig).force[:, 2])
    poise.physics(rig)
    assert 1.5 < np.nanmax(dynamics(rig).force[:, 2]) < before / 2


def test_mesh_masses_follow_the_skin():
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = poise.add_character()
    usual, measured = poise.weigh(rig), poise.weigh(rig, "MESH")
    assert sum(measured.values()) == pytest.approx(70)
    assert measured["hand.L"] == pytest.approx(measured["hand.R"], rel=0.02)
    assert all(0.4 < measured[part] / usual[part] < 2.5 for part in usual)
    rig.pose.bones["head"].scale = (2, 2, 2)
    bighead = poise.weigh(rig, "MESH")
    assert 6 < (bighead["head"] / bighead["shin.L"]) / (measured["head"] / measured["shin.L"]) < 8.5
    assert poise.weigh(rig, "SKELETON") == pytest.approx(usual)
    rig.children[0].hide_set(True)
    with pytest.raises(poise.PoiseError, match="No visible mesh"):
        poise.weigh(rig, "MESH")


def test_edited_masses_move_the_centre_and_survive_saving(tmp_path):
    rig = standing()
    before = analysis(rig).centre[0, 2]
    table = poise.set_mass(rig, 30, "head")
    assert analysis(rig).centre[0, 2] > before + 0.1
    assert poise.set_mass(rig, 2 * sum(table.values()))["head"] == pytest.approx(60)
    assert bpy.ops.poise.set_mass(kilograms=3, part="hand") == {"FINISHED"}
    bpy.context.scene.poise_physics.mass_shin_l = 9
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "heavy.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "heavy.blend"))
    table = poise.weigh(bpy.context.object)
    assert [table[part] for part in ("head", "hand.L", "hand.R", "shin.L")] == pytest.approx([60, 3, 3, 9])
    assert bpy.context.scene.poise_physics.mass == pytest.approx(sum(table.values()))


def test_heavy_prop_leans_the_body_back_only_while_it_is_held():
    rig = standing(120)
    box, before = crate(rig), play(rig, (10, 70))
    poise.hold_prop(rig, box, "hand.R", 50, 45, 95)
    assert [mass_of(Rig.of(rig), frame).kilograms for frame in (44, 45, 95, 96)] == pytest.approx([70, 120, 120, 70])
    assert (analysis(rig).state[50:90] == State.IMBALANCE).all()
    poise.physics(rig)
    moved = play(rig, (10, 70)) - before
    assert np.abs(moved[0]).max() < 0.01 and moved[1, 1, 1] > 0.05
    assert (analysis(rig).state[55:85] == State.SUPPORT).all()
    name = box.name
    bpy.data.objects.remove(box)
    poise.drop_prop(rig, name)
    poise.update(rig)
    assert millimetres(play(rig, (10, 70)), before) < 1


def test_overrides_decide_what_holds_the_body():
    rig = weighed.toppling_lean()
    keyed = play(rig, [54])
    assert bpy.ops.poise.set_support(part="hand.L", start=0, end=108) == {"FINISHED"}
    poise.physics(rig)
    assert millimetres(play(rig, [54]), keyed) < 1
    poise.clear_supports(rig, 10, 60)
    assert [item[1:3] for item in weight_records.intervals_of(rig).supports] == [(0, 9), (61, 108)]
    bpy.ops.poise.clear_supports()
    poise.set_support(rig, "body", 50, 56, supported=False)
    assert np.flatnonzero(analysis(rig).state == State.FLIGHT).tolist() == list(range(50, 57))


def test_a_sloping_floor_object_bears_a_slide():
    keys = {0: pose(), 6: pose(), 22: pose(2, -0.03, feet=(2, -1, 0)), 30: pose(2, -0.03, feet=(2, -1, 0))}
    rig = weighed.keyed_rig(lambda body: shots.keyed(body, keys), list(keys))
    bpy.ops.mesh.primitive_plane_add(size=12, location=(0, -0.04, 0), rotation=(np.arctan(0.5), 0, 0))
    on_slope = analyse_frames(Rig.of(rig), 0, 30, world.choose_floor(bpy.context.object))
    assert (analysis(rig).bearing[10:18].any(axis=1) == 0).all() and on_slope.bearing.any(axis=1).all()
    assert on_slope.ground[[0, -1]] == pytest.approx((0, -1), abs=0.07)


def test_life_size_lets_a_toy_jump_like_a_person():
    rig = weighed.jump(air=16)
    poise.physics(rig)
    expected = play(rig, [25])
    poise.revert(rig)
    rig.scale = (0.02,) * 3
    with pytest.raises(poise.PoiseError, match="Life Size"):
        poise.physics(rig)
    bpy.context.scene.poise_physics.life_size = True
    poise.physics(rig)
    assert millimetres(play(rig, [25]) / 0.02, expected) < 10


@pytest.mark.parametrize("passes", [(), ("inbetween", "physics")])
def test_fix_timing_keeps_a_floaty_jumps_height(passes):
    rig = weighed.jump(air=30)
    rig["note"] = 0.0
    rig.keyframe_insert('["note"]', frame=70)
    poise.set_support(rig, "hand.L", 65, 70)
    top, (problem,) = analysis(rig).centre[:, 2].max(), [x for x in poise.check_physics(rig) if x.kind == "timing"]
    assert "too slow for its height" in problem.text and 16 <= problem.start < problem.end <= 48
    for name in passes:
        notes = getattr(poise, name)(rig).notes
    assert not passes or "higher than keyed" in notes[0]
    moves = poise.fix_timing(rig).moves
    assert own_frames(rig)[:4] == [0, 4, 12, 17] and own_frames(rig)[-1] == moves[70] < 62
    assert curve_of(rig, ('["note"]', 0)).keyframe_points[0].co.x == moves[70]
    assert weight_records.intervals_of(rig).supports[0].end == moves[70]
    poise.physics(rig)
    assert analysis(rig).centre[:, 2].max() == pytest.approx(top, abs=0.07)


def test_fix_timing_slows_a_dash_and_extends_the_scene():
    keys = {0: pose(), 12: pose(), 16: pose(0.4, feet=(0.4, 0, 0)), 36: pose(0.4, 0.96, feet=(0.4, 0, 0))}
    rig = weighed.keyed_rig(lambda body: shots.keyed(body, keys), list(keys))
    assert "faster than its feet can grip" in poise.check_physics(rig)[0].text
    assert bpy.ops.poise.fix_timing() == {"FINISHED"}
    assert own_frames(rig)[:2] == [0, 12] and bpy.context.scene.frame_end == own_frames(rig)[-1] > 40
    assert not poise.check_physics(rig)
    with pytest.raises(poise.PoiseError, match="needs other timing"):
        poise.fix_timing(rig)


@pytest.mark.parametrize("height", [0.2, 1.0])
def test_a_jumps_height_sets_its_timing(height):
    rig = weighed.jump(air=14)
    before = curves_of(rig)
    asked = poise.set_jump_height(rig, height, 22, apply=False)
    assert asked.seconds == pytest.approx(np.sqrt(8 * height / 9.81), abs=0.03) and curves_of(rig) == before
    jump = poise.set_jump_height(rig, height, 22)
    assert jump.seconds == pytest.approx(asked.seconds, abs=1.1 / 24)
    assert not [problem for problem in poise.check_physics(rig) if problem.kind == "timing"]
    poise.physics(rig)
    heights = dynamics(rig).centre[:, 2]
    assert heights.max() - heights[round(jump.take_off)] == pytest.approx(height, abs=0.07)


def test_jump_height_lifts_the_ik_feet_of_a_control_rig():
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = weighed.jump(rigify(), air=14)
    before = motion_of(rig)
    jump = poise.set_jump_height(rig, 0.9, 24)
    after = motion_of(rig)
    rises = [
        shots.joint(after, name)[:, 2].max() - shots.joint(before, name)[:, 2].max() for name in ("hips", "foot.L")
    ]
    assert (
        rises[0] > 0.3 and rises[1] == pytest.approx(rises[0], abs=0.01) and jump.height == pytest.approx(0.9, abs=0.1)
    )
    assert after.positions[[0, 4, 12]] == pytest.approx(before.positions[[0, 4, 12]], abs=1e-4)


def test_retiming_takes_pins_along_and_a_failure_changes_nothing():
    rig = weighed.jump(air=30)
    poise.physics(rig)
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 63), value=-0.05)
    poise.update(rig)
    poise.set_support(rig, "hand.L", 65, 70)
    rig.keyframe_insert("color", index=0, frame=70)
    curve_of(rig, ("color", 0)).lock = True
    edited, before = play(rig, [63]), (curves_of(rig), weight_records.fingerprint(rig))
    with pytest.raises(poise.PoiseError, match="locked"):
        poise.fix_timing(rig)
    curve_of(rig, ("color", 0)).lock = False
    steps = poise.fix_timing.in_steps(rig)
    while next(steps) < 0.7:
        pass
    steps.close()
    assert (curves_of(rig), weight_records.fingerprint(rig)) == before
    moved = poise.fix_timing(rig).moves[63]
    assert record.load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle).pinned == [moved]
    assert millimetres(play(rig, [moved]), edited) < 0.1


def test_cycle_in_place_flies_through_its_seam():
    apex = pose(height=1.2, feet=(0, 0.3, 20))
    keys = {0: apex, 7: pose(), 12: pose(-0.1, 0.75, 25), 17: pose(), 24: apex}
    rig = weighed.keyed_rig(lambda body: shots.keyed(body, keys), list(keys))
    for curve in bag_of(rig).fcurves:
        curve.modifiers.new("CYCLES")
    poise.physics(rig)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 20, 28
    assert shots.off_free_fall(motion_of(rig), slice(None)) < 0.01


def test_the_sidebar_draws_and_its_style_reaches_the_pass(monkeypatch):
    rig = weighed.jump(air=14)
    bpy.ops.poise.weigh(source="SKELETON")
    bpy.ops.poise.hold_prop(prop=crate(rig).name, part="chest", kilograms=4)
    poise.set_support(rig, "knee", 1, 2)
    bpy.context.scene.poise_physics.hang_time = 0.5
    bpy.ops.poise.physics(impact=1)
    (item,) = record.load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle).passes
    assert item.settings == {"floor": None, "strength": 1, "hang_time": 0.5, "impact": 1}
    layout = MagicMock()
    layout.panel.return_value = layout, layout
    layout.row.return_value = layout.column.return_value = layout.split.return_value = layout
    monkeypatch.setattr(panel, "draw_ghost_controls", MagicMock())
    panel.POISE_PT_physics.fill(None, layout, bpy.context)
    assert all(name in owner.bl_rna.properties for owner, name in (call.args for call in layout.prop.call_args_list))
    labels = [call.kwargs["text"] for call in layout.label.call_args_list]
    assert "Cube: 4 kg, Chest" in labels and "Left Knee held, 1 to 2" in labels


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rig: poise.physics(rig, impact=3), "impact"),
        (lambda rig: poise.physics(rig, spin="yes"), "spin"),
        (lambda rig: poise.weigh(rig, "BONES"), "SKELETON"),
        (lambda rig: poise.set_mass(rig, 0), "0 kg"),
        (lambda rig: poise.set_mass(rig, 1, "tail"), "no part 'tail'"),
        (lambda rig: poise.hold_prop(rig, "Sword", "hand.L", 1), "Choose an object"),
        (lambda rig: poise.drop_prop(rig, "Sword"), "holds no prop"),
        (lambda rig: poise.set_support(rig, "foot", 1, 2), "has no keys"),
        (lambda rig: poise.set_support(rig, "foot", 2, 1), "empty"),
        (lambda rig: poise.set_jump_height(rig, -1), "above zero"),
        (lambda rig: poise.set_jump_height(rig, 1, apply=False), "no jump"),
        (lambda rig: poise.check_physics(rig, 1, 2), "3 to 25,000"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    rig = character()
    with pytest.raises(poise.PoiseError, match=message):
        call(rig)
    assert not weight_records.fingerprint(rig)


def test_damaged_and_newer_records_are_refused_by_name():
    rig = standing()
    poise.hold_prop(rig, crate(rig), "hand.R", 2)
    poise.hold_prop(rig, crate(rig), "hand.L", 2, 3, 9)
    poise.set_support(rig, "foot.L", 1, 2)
    action, random = rig.animation_data.action, np.random.default_rng(0)
    places = [(rig, weight_records.MASSES), (action, f"poise_intervals_{rig.animation_data.action_slot_handle}")]
    for (owner, name), repair in zip(
        places, (lambda: poise.weigh(rig, "SKELETON"), lambda: poise.clear_supports(rig)), strict=True
    ):
        text, refused = owner[name], 0
        for at in random.integers(len(text), size=60):
            owner[name] = text[:at] + random.choice(["", "-", "null", "[", "1e999", '"']) + text[at + 2 :]
            try:
                assert np.isfinite(mass_of(Rig.of(rig)).masses).all()
            except poise.PoiseError:
                refused += 1
        assert refused > 20
        owner[name] = json.dumps(json.loads(text) | {"version": 2})
        with pytest.raises(poise.PoiseError, match="newer Poise"):
            repair()
        owner[name] = text[:-9]
        with pytest.raises(poise.PoiseError, match="damaged"):
            poise.physics(rig)
        repair()
    poise.physics(rig)
