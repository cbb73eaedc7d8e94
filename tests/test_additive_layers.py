"""Results on Combine layers: influence, merging down, and what Update and Revert make of them."""

from fractions import Fraction
from unittest.mock import Mock

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    HIPS_HEIGHT,
    bag_of,
    blocked,
    curve_of,
    curves_of,
    go_to,
    key_at,
    millimetres,
    nudge,
    play,
    where,
)
from poise.addon.scene import jobs, layer_values, record, replay
from poise.addon.scene.reader import curves_of as curves_in

FIT = 8  # millimetres by which two fits of one motion may differ
NLA = 1  # and by which Blender's single-precision blending of quaternions may


@pytest.fixture
def rig():
    return blocked()


def strip_of(rig, name):
    return rig.animation_data.nla_tracks[name].strips[0]


def passes_of(rig):
    outline = record.load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle)
    return [(item.tool, item.layer) for item in outline.passes]


def stack_of(rig):
    data = rig.animation_data
    tracks = [(track.name, track.mute, track.strips[0].influence) for track in data.nla_tracks]
    return tracks, data.action_blend_type, data.action_influence, len(bpy.data.actions)


@pytest.mark.parametrize("tool", ["inbetween", "physics"])
def test_a_layer_runs_from_the_animators_motion_to_the_tools(rig, tool):
    rig.location.x, rig.rotation_euler.z = 3, 1
    own, plain, stack = curves_of(rig), play(rig), stack_of(rig)
    getattr(poise, tool)(rig)
    direct = play(rig)
    poise.revert(rig)
    getattr(poise, tool)(rig, layer=True)
    strip = strip_of(rig, tool.title())
    assert strip.blend_type == "COMBINE" and own.items() <= curves_of(rig).items()
    assert millimetres(play(rig), direct) < FIT < millimetres(plain, direct) / 2
    strip.influence = 0
    assert millimetres(play(rig), plain) < NLA
    strip.influence = 0.5
    half = play(rig)
    assert millimetres(half[:, 0], (plain + direct)[:, 0] / 2) < FIT
    poise.update(rig)
    assert millimetres(play(rig), half) < 0.01
    poise.revert(rig)
    assert curves_of(rig) == own and stack_of(rig) == stack and millimetres(play(rig), plain) < 0.01


@pytest.mark.parametrize("influence", [1.0, 0.4, "keyed"])
def test_merging_down_keeps_the_motion_and_the_passes(rig, influence):
    own, stack = curves_of(rig), stack_of(rig)
    poise.inbetween(rig, layer="Fill", influence=0.8)
    assert "builds on a layer" in poise.physics(rig).notes[-1]
    assert [track.name for track in rig.animation_data.nla_tracks] == ["Physics", "Fill"]
    strip = strip_of(rig, "Physics")
    for frame, value in ((5, 0.0), (20, 1.0)) if influence == "keyed" else ((None, influence),):
        strip.influence = value
        if frame:
            strip.keyframe_insert("influence", frame=frame)
    layered = play(rig)
    poise.merge_down(rig, "Fill")
    assert passes_of(rig) == [("inbetween", ""), ("physics", "Physics")] and millimetres(play(rig), layered) < FIT
    poise.merge_down(rig)
    merged = curves_of(rig)
    assert stack_of(rig) == stack and millimetres(play(rig), layered) < FIT
    poise.update(rig)
    assert curves_of(rig) == merged
    poise.revert(rig)
    assert curves_of(rig) == own


@pytest.mark.parametrize(("tool", "frame"), [("inbetween", 16), ("physics", 11)])
def test_a_pose_keyed_over_a_layer_stays_as_it_was_seen(rig, tool, frame):
    getattr(poise, tool)(rig, layer=True, influence=0.7)
    go_to(frame)
    rig.pose.bones["hips"].location.y += 0.06
    rig.pose.bones["hips"].keyframe_insert("location")
    seen = play(rig, [frame])
    for _ in range(2):
        poise.update(rig)
        assert millimetres(play(rig, [frame]), seen) < NLA


def test_a_layer_leaves_other_frames_and_follows_slid_keys(rig):
    plain = play(rig)
    poise.inbetween(rig, 11, 21, layer=True)
    outside = np.r_[0:11, 20:31]
    assert millimetres(play(rig)[outside], plain[outside]) < NLA and millimetres(play(rig), plain) > FIT
    for curve in bag_of(rig).fcurves:
        if key := key_at(curve, 11):
            nudge(key, frames=-3)
    poise.update(rig)
    assert strip_of(rig, "Inbetween").frame_start == 8 and millimetres(play(rig, [8]), plain[10]) < NLA


def test_a_layer_comes_back_unless_it_is_removed_with_its_passes(rig):
    poise.inbetween(rig)
    filled, stack = curves_of(rig), stack_of(rig)
    poise.physics(rig, layer=True)
    heavy = play(rig)
    rig.animation_data.nla_tracks.remove(rig.animation_data.nla_tracks[0])
    poise.update(rig)
    assert millimetres(play(rig), heavy) < 0.01
    poise.remove_layer(rig, "Physics")
    assert curves_of(rig) == filled and stack_of(rig)[:3] == stack[:3]


def test_edited_keys_of_a_layer_are_never_lost(rig):
    poise.physics(rig, layer=True)
    strip = strip_of(rig, "Physics")
    nudge(curves_in(strip)[0].keyframe_points[0], value=0.01)
    for tool in (poise.update, poise.merge_down):
        with pytest.raises(poise.PoiseError, match="were edited"):
            tool(rig)
    poise.revert(rig)
    assert strip.mute and curves_in(strip)


def test_stopping_leaves_the_layers_playing(rig):
    poise.inbetween(rig, layer=True, influence=0.5)
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 11), value=0.05)
    before = curves_of(rig), stack_of(rig), where(rig).tolist()
    job = jobs.Job(rig, replay.update_in_steps(rig))
    while job.share < 0.8:
        job.advance(0)
    job.stop()
    assert (curves_of(rig), stack_of(rig), where(rig).tolist()) == before


def test_the_panel_and_operators_work_on_layers(rig):
    poise.register()
    try:
        with pytest.raises(RuntimeError, match="no passes yet"):
            bpy.ops.poise.merge_down()
        bpy.context.scene.poise_workflow.use_layer = True
        bpy.ops.poise.inbetween()
        layout = Mock()
        bpy.types.POISE_PT_layers.fill(None, layout, bpy.context)
        assert layout.column().row().prop.call_args.args == (strip_of(rig, "Inbetween"), "influence")
        bpy.ops.poise.merge_down()
        assert passes_of(rig) == [("inbetween", "")]
        with pytest.raises(RuntimeError, match="has no layers"):
            bpy.ops.poise.remove_layer()
    finally:
        poise.unregister()


def test_bad_layers_are_refused(rig):
    own = curves_of(rig)
    for options in ({"layer": 3}, {"layer": "x" * 64}, {"layer": True, "influence": 2}, {"influence": 0.5}):
        with pytest.raises(poise.PoiseError, match=r"The (layer|influence) is"):
            poise.inbetween(rig, **options)
    with pytest.raises(poise.PoiseError, match="has no layers"):
        poise.merge_down(rig)
    rig.animation_data.nla_tracks.new().strips.new("Walk", 1, rig.animation_data.action.copy())
    with pytest.raises(poise.PoiseError, match='over the strip "Walk"'):
        poise.inbetween(rig, layer=True)
    assert curves_of(rig) == own and len(rig.animation_data.nla_tracks) == 1


def test_a_difference_combines_back_to_what_it_came_from():
    random, sizes = np.random.default_rng(0), {"location": 3, "rotation_quaternion": 4, "rotation_axis_angle": 4}
    channels = [(path, index) for path, size in (sizes | {"scale": 3}).items() for index in range(size)]
    before, after = ({channel: random.uniform(0.1, 2, 50) for channel in channels} for _ in range(2))
    turn = [channel for channel in channels if "quaternion" in channel[0]]
    for values in (before, after):
        length = np.linalg.norm([values[channel] for channel in turn], axis=0)
        values |= {channel: values[channel] / length for channel in turn}
    for influence, wanted in ((0, before), (1, after)):
        shown = layer_values.combined(before, layer_values.difference(before, after), np.full(50, influence))
        assert all(np.allclose(shown[channel], wanted[channel]) for channel in channels)


def test_a_layer_whose_range_has_no_bounds_merges_down(rig):
    poise.inbetween(rig, -1e12, 1e12, layer='a "b"', influence=Fraction(1, 2))
    layered = play(rig)
    poise.merge_down(rig, 'a "b"')
    assert not rig.animation_data.nla_tracks and millimetres(play(rig), layered) < 8
