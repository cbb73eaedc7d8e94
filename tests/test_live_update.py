"""Live update refreshes the gaps next to an edit, and nothing else."""

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    ARM_TURN,
    HIPS_HEIGHT,
    bag_of,
    blocked,
    curve_of,
    curves_of,
    go_to,
    key_at,
    millimetres,
    nudge,
    own_keys,
    play,
)
from poise.addon.scene import background
from poise.addon.ui.workflow import live

FRAMES = range(1, 62)


@pytest.fixture
def rig():
    """Two hops, with key poses on every tenth frame from 1 to 61."""
    poise.register()
    rig = blocked()
    for curve in bag_of(rig).fcurves:
        for frame in (21, 11, 1):
            curve.keyframe_points.insert(62 - frame, curve.evaluate(frame))
    bpy.context.scene.frame_end = FRAMES[-1]
    bpy.context.scene.poise_workflow.live_update = True
    yield rig
    poise.unregister()
    assert not bpy.app.timers.is_registered(live._tick) and live.drop not in bpy.app.handlers.load_pre


def catch_up():
    """What the timer does, which never fires without a window."""
    for count in range(500):
        if live.step(bpy.context) is None:
            return count
    raise AssertionError("live update never rests")


def keys_outside(rig, start, end):
    keys = ((curve, key) for curve in bag_of(rig).fcurves for key in curve.keyframe_points if key.type == "GENERATED")
    return {(curve.data_path, curve.array_index, *key.co) for curve, key in keys if not start <= key.co.x <= end}


def generated_key(rig, after):
    keys = curve_of(rig, HIPS_HEIGHT).keyframe_points
    return next(key for key in keys if key.type == "GENERATED" and key.co.x > after)


def slide_pose(rig):
    for curve in bag_of(rig).fcurves:
        if key := key_at(curve, 31):
            nudge(key, frames=0.5)


EDITS = {
    "own key": (lambda rig: nudge(key_at(curve_of(rig, HIPS_HEIGHT), 31), value=-0.2), 21, 41),
    "first key": (lambda rig: nudge(key_at(curve_of(rig, ARM_TURN), 1), value=0.2), 1, 11),
    "generated key": (lambda rig: nudge(generated_key(rig, 41), value=0.1), 41, 51),
    "slid pose": (slide_pose, 21, 41),
}


@pytest.mark.parametrize("name", EDITS)
def test_only_the_neighbouring_gaps_change(rig, name):
    edit, start, end = EDITS[name]
    poise.inbetween(rig)
    before, far_keys = play(rig, FRAMES), keys_outside(rig, start, end)
    edit(rig)
    edited = curves_of(rig)
    assert catch_up() and curves_of(rig) != edited and not background.has_edits(rig)
    after, is_far = play(rig, FRAMES), (np.array(FRAMES) <= start) | (np.array(FRAMES) >= end)
    is_far[0] &= start > 1
    assert keys_outside(rig, start, end) == far_keys and millimetres(after[is_far], before[is_far]) < 0.01
    own = own_keys(rig)
    poise.update(rig)
    assert own_keys(rig) == own and millimetres(play(rig, FRAMES)[~is_far], after[~is_far]) < 15


def test_successive_edits_revert_to_the_animators_curves(rig):
    def edit():
        for frame in (11, 51, 21):
            nudge(key_at(curve_of(rig, HIPS_HEIGHT), frame), value=0.0625)
            yield

    poise.inbetween(rig)
    plain = own_keys(rig)
    for _ in edit():
        catch_up()
    poise.revert(rig)
    changes = {key[2]: value - plain[key][0] for key, (value, _) in own_keys(rig).items() if value != plain[key][0]}
    assert own_keys(rig).keys() == plain.keys() and changes == pytest.approx(dict.fromkeys((11, 21, 51), 0.0625))


def test_physics_is_solved_as_a_whole_and_only_if_the_edit_reaches_it(rig):
    poise.inbetween(rig)
    poise.physics(rig, 1, 31)
    far_keys = keys_outside(rig, 41, 61)
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 51), value=0.05)
    poise.update(rig, nearby=True)
    assert keys_outside(rig, 41, 61) == far_keys
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 11), value=0.05)
    catch_up()
    refreshed = play(rig)
    poise.update(rig)
    assert millimetres(play(rig), refreshed) < 5


def test_an_edit_during_a_refresh_and_an_unkeyed_pose_both_stay(rig, monkeypatch):
    monkeypatch.setattr(background, "STEP_SECONDS", 0)
    poise.inbetween(rig)
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 31), value=-0.1)
    edited = curves_of(rig)
    for _ in range(4):
        assert live.step(bpy.context) and curves_of(rig) == edited
    nudge(key_at(curve_of(rig, ARM_TURN), 11), value=0.1)
    own = own_keys(rig)
    go_to(26)
    rig.pose.bones["head"].rotation_quaternion.x = 0.25
    monkeypatch.undo()
    catch_up()
    assert own_keys(rig) == own and not background.has_edits(rig)
    assert rig.pose.bones["head"].rotation_quaternion.x == 0.25
    assert rig.pose.bones["hips"].location.y == pytest.approx(curve_of(rig, HIPS_HEIGHT).evaluate(26))


def test_each_edit_stays_one_undo_step(rig):
    poise.inbetween(rig)
    bpy.ops.ed.undo_push()
    states = [curves_of(rig)]
    for frame in (11, 41):
        nudge(key_at(curve_of(rig, HIPS_HEIGHT), frame), value=0.1)
        bpy.ops.ed.undo_push()
        catch_up()
        states.append(curves_of(rig))
    for move, state in ((bpy.ops.ed.undo, 1), (bpy.ops.ed.undo, 0), (bpy.ops.ed.redo, 1), (bpy.ops.ed.redo, 2)):
        move()
        assert bpy.app.timers.is_registered(live._tick)
        catch_up()
        assert curves_of(bpy.context.object) == states[state]


def test_a_refusal_is_shown_once_and_the_option_is_off_by_itself(rig):
    poise.inbetween(rig)
    curve_of(rig, ARM_TURN).lock = True
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 31), value=0.1)
    edited = curves_of(rig)
    assert catch_up() and not catch_up() and "is locked" in live.watch.messages[rig.session_uid]
    curve_of(rig, ARM_TURN).lock = bpy.context.scene.poise_workflow.live_update = False
    assert not catch_up() and curves_of(rig) == edited
