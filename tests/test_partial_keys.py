"""Partial keys where they meet Update, live update and Clear Generated."""

import poise
import pytest
from keyed_shots import bag_of, curves_of, generated_frames, go_to, key_at, millimetres, nudge, play
from poise.addon.scene.marks import marks_of
from test_inbetween_tool import keyed, stands


def nod(rig, frame):
    go_to(frame)
    rig.pose.bones["head"].rotation_quaternion.x += 0.2
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion")


def move_pose(rig, frame, distance):
    curve = bag_of(rig).fcurves.find('pose.bones["hips"].location', index=0)
    nudge(key_at(curve, frame), value=distance)
    curve.update()


def test_clear_generated_takes_the_whole_gap_around_a_partial_key():
    rig = keyed(stands((1, 0), (25, 0.6), (49, 1.2)))
    nod(rig, 12)
    own = curves_of(rig)
    poise.inbetween(rig)
    later = play(rig, range(25, 50, 3))
    poise.clear_generated(rig, 3, 6)
    assert min(generated_frames(rig)) > 25 and millimetres(play(rig, range(25, 50, 3)), later) < 5
    poise.clear_generated(rig, 30, 31)
    assert curves_of(rig) == own


def test_live_update_refreshes_the_gap_on_both_sides_of_a_partial_key():
    rig = keyed(stands((1, 0), (25, 0.6)))
    poise.inbetween(rig)
    nod(rig, 12)
    poise.update(rig, nearby=True)
    move_pose(rig, 25, 0.4)
    poise.update(rig, nearby=True)
    live = play(rig, range(1, 26, 2))
    poise.update(rig)
    assert millimetres(play(rig, range(1, 26, 2)), live) < 1


@pytest.mark.parametrize("parts", [None, "arms"])
def test_a_key_set_over_the_result_does_not_tie_the_body_to_it(parts):
    rigs = []
    for nods in (False, True):
        rig = keyed(stands((1, 0), (25, 0.6)))
        poise.inbetween(rig, parts=parts)
        if nods:
            nod(rig, 12)
            poise.update(rig)
        move_pose(rig, 25, 0.4)
        poise.update(rig)
        rigs.append(play(rig, range(1, 26, 2), ["hips", "foot.L", "foot.R"]))
    assert millimetres(*rigs) < 8


def test_without_partial_keys_a_timing_ends_at_any_key():
    rig = keyed(stands((1, 0), (25, 0.6)))
    nod(rig, 12)
    poise.inbetween(rig, partial_keys=False)
    poise.set_timing(rig, 5, favour=1)
    assert [timing[:2] for timing in marks_of(rig).timings] == [(1, 12)]
