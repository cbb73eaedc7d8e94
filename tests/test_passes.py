"""The animator's keys are the truth, nothing is lost, and nothing compounds."""

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    ARM_TURN,
    HIPS_HEIGHT,
    POSES,
    SPINE_TURN,
    bag_of,
    blocked,
    curve_of,
    curves_of,
    generated_frames,
    go_to,
    key_at,
    millimetres,
    nudge,
    own_keys,
    play,
    where,
)
from poise.addon.scene import record, tools
from poise.addon.scene.passes import with_pass
from poise.addon.scene.record import Pass


@pytest.fixture
def rig():
    return blocked()


def outline(rig):
    return record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle)


def first_generated(curve):
    return next(key for key in curve.keyframe_points if key.type == "GENERATED" and key.co.x not in POSES)


def remove_curves(rig, bone):
    for curve in [curve for curve in bag_of(rig).fcurves if f'"{bone}"' in curve.data_path]:
        bag_of(rig).fcurves.remove(curve)


def test_inbetween_adds_few_generated_keys_and_keeps_the_own(rig):
    key_at(curve_of(rig, HIPS_HEIGHT), 11).type = "EXTREME"
    own, poses = own_keys(rig), play(rig, POSES)
    outcome = poise.inbetween(rig)
    assert own_keys(rig) == own and millimetres(play(rig, POSES), poses) < 0.01
    assert 0 < outcome.generated < 0.3 * 31 * len(bag_of(rig).fcurves) and not outcome.notes


def test_fitted_keys_play_like_every_frame(rig):
    poise.inbetween(rig, every_frame=True)
    assert len(curve_of(rig, HIPS_HEIGHT).keyframe_points) == 31
    baked = play(rig)
    fitted = poise.inbetween(rig).generated
    assert millimetres(play(rig), baked) < 4
    assert poise.inbetween(rig, tolerance=0.02).generated < fitted / 2
    assert len(outline(rig).passes) == 1


@pytest.mark.parametrize("interpolation", ["BEZIER", "CONSTANT"])
def test_passes_never_compound_and_revert_is_exact(rig, interpolation):
    remove_curves(rig, "chest")
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            key.interpolation = interpolation
    source, plain, types = curves_of(rig), play(rig), {place: kind for place, (_, kind) in own_keys(rig).items()}
    poise.inbetween(rig)
    filled = play(rig)
    assert curve_of(rig, SPINE_TURN) is not None
    poise.physics(rig)
    result = curves_of(rig)
    assert millimetres(play(rig), filled) > 20
    assert {place: kind for place, (_, kind) in own_keys(rig).items()} == types
    for again in (poise.physics, poise.inbetween, poise.update):
        go_to(7)
        again(rig)
        assert curves_of(rig) == result
    assert [item.tool for item in outline(rig).passes] == ["inbetween", "physics"]
    go_to(17)
    poise.revert(rig)
    assert curves_of(rig) == source and millimetres(play(rig), plain) == 0
    assert record.PROPERTY not in rig.animation_data.action


def test_stepped_keys_give_the_same_motion_as_smooth_ones(rig):
    poise.inbetween(rig)
    smooth = play(rig)
    poise.revert(rig)
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            key.interpolation = "CONSTANT"
    poise.inbetween(rig)
    assert millimetres(play(rig), smooth) < 4


@pytest.mark.parametrize("tool", ["inbetween", "physics"])
@pytest.mark.parametrize(("start", "end"), [(1, 21), (3, 26), (2.5, 22.25)])
def test_motion_outside_the_range_is_unchanged(rig, tool, start, end):
    outside = [frame for frame in np.arange(-2, 34, 0.5) if not start < frame < end]
    before, plain = play(rig, outside), play(rig)
    getattr(poise, tool)(rig, start, end)
    for curve in bag_of(rig).fcurves:
        curve.update()
    assert millimetres(play(rig, outside), before) < 0.05 and millimetres(play(rig), plain) > 5


def test_a_second_range_leaves_the_first_as_it_was(rig):
    poise.inbetween(rig, 1, 21)
    first = play(rig, range(1, 17))
    poise.inbetween(rig, 16, 31)
    assert millimetres(play(rig, range(1, 17)), first) < 0.05 and len(outline(rig).passes) == 2


def test_other_curves_are_untouched_and_make_no_key_poses(rig):
    poise.inbetween(rig)
    body, alone = curves_of(rig), play(rig)
    poise.revert(rig)
    rig["mood"] = 1.0
    rig.keyframe_insert('["mood"]', frame=5)
    rig.pose.bones["index.1.L"].keyframe_insert("rotation_quaternion", frame=7)
    bag_of(rig).fcurves.new('pose.bones["gone"].location').keyframe_points.insert(9, 1)
    others = {channel: keys for channel, keys in curves_of(rig).items() if channel not in body}
    poise.inbetween(rig)
    assert {channel: curves_of(rig)[channel] for channel in others} == others and millimetres(play(rig), alone) < 0.1


@pytest.mark.parametrize("edit", ["value", "re-key", "frame", "handle", "type"])
def test_an_edited_generated_key_becomes_the_animators(rig, edit):
    own = own_keys(rig)
    poise.inbetween(rig)
    curve = curve_of(rig, HIPS_HEIGHT)
    key = first_generated(curve)
    frame = key.co.x + 0.5 * (edit == "frame")
    if edit == "re-key":
        go_to(frame)
        rig.pose.bones["hips"].location.y += 0.03
        rig.pose.bones["hips"].keyframe_insert("location", index=1)
    elif edit == "handle":
        key.handle_left.y, key.handle_right.y = key.handle_left.y - 0.02, key.handle_right.y + 0.02
    elif edit == "type":
        key.type = "KEYFRAME"
    else:
        nudge(key, frame - key.co.x, 0.03 * (edit == "value"))
    curve.update()
    seen, own[*HIPS_HEIGHT, frame] = play(rig, [frame, *POSES]), (key_at(curve, frame).co.y, "KEYFRAME")
    for _ in range(2):
        poise.update(rig)
        assert own_keys(rig) == own and millimetres(play(rig, [frame, *POSES]), seen) < 0.01
    poise.revert(rig)
    assert own_keys(rig) == own and not generated_frames(rig)


@pytest.mark.parametrize("frame", [5, 11])
def test_keys_that_blender_averages_with_generated_ones_are_not_edits(rig, frame):
    own = own_keys(rig)
    poise.inbetween(rig, every_frame=True)
    curve = curve_of(rig, HIPS_HEIGHT)
    nudge(key_at(curve, frame), value=(key_at(curve, frame + 1).co.y - key_at(curve, frame).co.y) / 2)
    curve.keyframe_points.remove(key_at(curve, frame + 1))
    poise.update(rig)
    assert own_keys(rig) == own


def test_inserting_a_key_does_not_adopt_its_neighbours(rig):
    own = own_keys(rig)
    poise.inbetween(rig)
    go_to(15.5)
    for bone in rig.pose.bones["hips"], rig.pose.bones["thigh.L"]:
        bone.keyframe_insert("rotation_quaternion", frame=15.5)
    seen = where(rig)
    poise.update(rig)
    assert {frame for *_, frame in own_keys(rig).keys() - own} == {15.5}
    assert millimetres(play(rig, [15.5]), seen) < 0.01


def test_a_key_on_a_curve_that_poise_made_leaves_the_other_poses(rig):
    remove_curves(rig, "chest")
    poses = play(rig, POSES)
    poise.inbetween(rig)
    go_to(6)
    rig.pose.bones["chest"].rotation_quaternion.x += 0.2
    rig.pose.bones["chest"].keyframe_insert("rotation_quaternion")
    seen = where(rig)
    for _ in range(2):
        poise.update(rig)
        assert millimetres(play(rig, POSES), poses) < 0.01 and millimetres(play(rig, [6]), seen) < 0.01


def slide_pose(rig):
    for curve in bag_of(rig).fcurves:
        if taken := key_at(curve, 13):
            curve.keyframe_points.remove(taken)
        nudge(key_at(curve, 11), 2)
        curve.update()


def delete_pose(rig):
    for curve in bag_of(rig).fcurves:
        curve.keyframe_points.remove(key_at(curve, 21))


def slide_everything(rig):
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            nudge(key, 3)
        curve.update()


def slow_everything(rig):
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            for point in (key.handle_left, key.handle_right, key.co):
                point.x = 1 + (point.x - 1) * 1.2
                point.y = np.float32(point.y) - np.float32(0.7) + np.float32(0.7)  # as the Graph Editor rounds
        curve.update()


def delete_a_curve(rig):
    go_to(1)
    bag_of(rig).fcurves.remove(curve_of(rig, ARM_TURN))


@pytest.mark.parametrize("edit", [slide_pose, delete_pose, slide_everything, slow_everything, delete_a_curve])
def test_updating_after_a_change_of_timing_is_like_starting_from_it(edit):
    results = []
    for is_late in (False, True):
        rig = blocked()
        if not is_late:
            edit(rig)
        poise.inbetween(rig, 1, 50)
        poise.physics(rig, 1, 50)
        if is_late:
            edit(rig)
            poise.update(rig)
        results.append(play(rig))
        poise.revert(rig)
        results.append(play(rig))
    assert millimetres(results[0], results[2]) < 3 and millimetres(results[1], results[3]) < 0.05


@pytest.mark.parametrize(
    ("span", "since", "distance", "new_span"),
    [((1, 31), 31, 10, (1, 41)), ((1, 31), 1, 100, (101, 131)), ((6, 26), 1, -50, (-44, -24))],
)
def test_passes_go_along_with_poses_that_slide_out_of_their_range(span, since, distance, new_span):
    results = []
    for is_late in (False, True):
        rig = blocked()
        if is_late:
            poise.inbetween(rig, *span)
            poise.physics(rig, *span)
        for curve in bag_of(rig).fcurves:
            for key in [key for key in curve.keyframe_points if key.co.x >= since]:
                nudge(key, frames=distance)
            curve.update()
        if is_late:
            assert not poise.update(rig).notes
        else:
            poise.inbetween(rig, *new_span)
            poise.physics(rig, *new_span)
        results.append(play(rig, range(*new_span)))
    assert millimetres(*results) < 5


@pytest.mark.parametrize("passes", [("inbetween", "physics"), ("physics",)])
def test_an_edit_after_physics_pins_the_pose_as_it_was_seen(rig, passes):
    own = own_keys(rig)
    for name in passes:
        getattr(poise, name)(rig)
    key = key_at(curve_of(rig, ARM_TURN), 11)
    nudge(key, value=0.2)
    own[*ARM_TURN, 11] = key.co.y, "KEYFRAME"
    seen = play(rig, [11])
    poise.update(rig)
    updated = curves_of(rig)
    assert millimetres(play(rig, [11]), seen) < 0.01 and outline(rig).pinned == [11]
    poise.physics(rig)
    assert curves_of(rig) == updated
    slide_pose(rig)
    poise.update(rig)
    assert millimetres(play(rig, [13]), seen) < 0.01 and outline(rig).pinned == [13]
    slide_back = {(*place[:2], 11.0 if place[2] == 13 else place[2]) for place in own_keys(rig)}
    poise.revert(rig)
    assert sorted(own_keys(rig).values()) == sorted(own.values()) and slide_back == own.keys()


def test_an_edit_before_physics_is_not_pinned(rig):
    poise.inbetween(rig)
    nudge(key_at(curve_of(rig, ARM_TURN), 11), value=0.2)
    poise.physics(rig)
    assert outline(rig).pinned == []


def test_deleted_generated_keys_come_back_and_selection_is_kept(rig):
    poise.inbetween(rig)
    result, curve = curves_of(rig), curve_of(rig, HIPS_HEIGHT)
    curve.keyframe_points.remove(first_generated(curve))
    key_at(curve_of(rig, ARM_TURN), 21).select_control_point = False
    poise.update(rig)
    assert curves_of(rig) == result
    assert [key.co.x for key in curve_of(rig, ARM_TURN).keyframe_points if key.select_control_point] == [1, 11, 31]


def test_a_pass_whose_keys_have_gone_is_skipped_with_a_note(rig):
    poise.inbetween(rig)
    for curve in bag_of(rig).fcurves:
        for frame in POSES[1:]:
            curve.keyframe_points.remove(key_at(curve, frame))
    assert "only one key pose" in poise.update(rig).notes[0] and not generated_frames(rig)


@pytest.mark.parametrize("error", [poise.PoiseError("no"), KeyboardInterrupt()])
def test_a_failure_in_a_later_pass_changes_nothing(rig, monkeypatch, error):
    def fail(*_, **__):
        raise error

    remove_curves(rig, "chest")
    poise.inbetween(rig, 1, 11)
    poise.physics(rig)
    remove_curves(rig, "head")
    nudge(first_generated(curve_of(rig, HIPS_HEIGHT)), value=0.02)
    go_to(5)
    rig.pose.bones["hips"].location.x += 0.1  # not keyed
    before = curves_of(rig), rig.animation_data.action[record.PROPERTY].to_dict(), where(rig).tolist()
    monkeypatch.setitem(tools.TOOLS, "physics", tools.Tool(fail, moves_keys=True))
    with pytest.raises(type(error)):
        poise.update(rig)
    assert (curves_of(rig), rig.animation_data.action[record.PROPERTY].to_dict(), where(rig).tolist()) == before


def test_the_record_survives_saving_and_renaming(rig, tmp_path):
    source = play(rig)
    poise.inbetween(rig)
    poise.physics(rig)
    result = play(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "шот.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "шот.blend"))
    rig = bpy.data.objects["Poise Character"]
    rig.animation_data.action = rig.animation_data.action.copy()
    rig.name, rig.animation_data.action.name, rig.animation_data.action_slot.name_display = "A", "B", "C"
    rig.data.bones["thigh.L"].name = '左"足]\\'
    for old, new in (("shin.L", "spare"), ("shin.R", "shin.L"), ("spare", "shin.R")):
        rig.data.bones[old].name = new
    poise.revert(rig)
    assert millimetres(play(rig), source) == 0 and millimetres(result, source) > 20


def test_update_follows_a_renamed_bone(rig):
    poise.inbetween(rig)
    result = play(rig)
    rig.data.bones["thigh.L"].name = "UpperLeg_L"
    poise.update(rig)
    assert millimetres(play(rig), result) < 0.01 and len({frame for *_, frame in own_keys(rig)}) == 4


def spans(*steps):
    passes = []
    for tool, start, end, *setting in steps:
        passes, _ = with_pass(passes, Pass(tool, start, end, {"setting": setting}), lambda item: item.tool != "fill")
    return [(item.tool, item.start, item.end) for item in passes]


def test_where_a_pass_goes_among_the_others():
    assert spans(("fill", 1, 50), ("move", 1, 50), ("fill", 10, 20)) == [("fill", 1, 50), ("move", 1, 50)]
    assert spans(("move", 1, 50), ("fill", 1, 50), ("move", 1, 50)) == [("fill", 1, 50), ("move", 1, 50)]
    assert spans(("move", 1, 30), ("move", 20, 50)) == [("move", 1, 50)]
    assert spans(("move", 1, 50), ("move", 10, 20, "weak")) == [("move", 1, 10), ("move", 20, 50), ("move", 10, 20)]


@pytest.mark.parametrize("seed", range(40))
def test_no_frame_is_moved_twice_and_repeating_a_pass_changes_no_list(seed):
    random = np.random.default_rng(seed)
    steps = [
        (random.choice(["fill", "move"]), *sorted(random.choice(12, 2, replace=False)), random.integers(2))
        for _ in range(8)
    ]
    passes = spans(*steps)
    assert all(sum(tool == "move" and a < frame < b for tool, a, b in passes) <= 1 for frame in np.arange(12) + 0.5)
    assert spans(*steps, steps[-1]) == passes
