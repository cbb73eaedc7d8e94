"""Five sparse keys of a jump, then Inbetween and Physics: edits hold, and nothing is applied twice."""

import numpy as np
import poise
import pytest
from keyed_shots import (
    HIPS_HEIGHT,
    JOINTS,
    bag_of,
    character,
    curve_of,
    curves_of,
    go_to,
    key_at,
    millimetres,
    nudge,
    own_keys,
    play,
    where,
)

# frame: how far ahead, and how far the hips and the feet are raised
JUMP = {1: (0, -0.02, 0), 9: (0, -0.28, 0), 19: (-0.35, 0.2, 0.35), 29: (-0.7, -0.28, 0), 39: (-0.7, -0.02, 0)}
FRAMES = range(1, 46)


def keyed_jump():
    rig = character()
    rest = dict(zip(JOINTS, where(rig), strict=True))
    for frame, (ahead, hips_up, feet_up) in JUMP.items():
        go_to(frame)
        lifts = {"hips": hips_up, "foot.L": feet_up, "foot.R": feet_up}
        poise.auto_pose(
            rig, {name: rest[name] + (0, ahead, up) for name, up in lifts.items()}, key=True, keep_pose=False
        )
    return rig


def run_passes(rig):
    poise.inbetween(rig, FRAMES[0], FRAMES[-1])
    poise.physics(rig, FRAMES[0], FRAMES[-1])


def slide(rig, since, distance):
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            if key.co.x >= since:
                nudge(key, frames=distance)
        curve.update()


@pytest.mark.parametrize("frame", [9, 19])
def test_an_edit_holds_and_nothing_is_applied_twice(frame):
    rig = keyed_jump()
    own, plain = own_keys(rig), play(rig, FRAMES)
    run_passes(rig)
    heavy = curves_of(rig)
    assert millimetres(play(rig, FRAMES), plain) > 30
    poise.update(rig)
    assert curves_of(rig) == heavy

    nudge(key_at(curve_of(rig, HIPS_HEIGHT), frame), value=0.04)
    value, seen = key_at(curve_of(rig, HIPS_HEIGHT), frame).co.y, play(rig, [frame])
    poise.update(rig)
    updated, path = curves_of(rig), play(rig, FRAMES)
    assert key_at(curve_of(rig, HIPS_HEIGHT), frame).co.y == value and millimetres(path[frame - 1], seen[0]) < 0.05
    around = path[frame - 2 : frame + 1, 0, 2]
    assert abs(np.diff(around, 2)[0]) < 0.06, "the motion passes through the edit without a spike"
    for again in (poise.update, run_passes):
        again(rig)
        assert curves_of(rig) == updated

    poise.revert(rig)
    assert own_keys(rig) == own | {(*HIPS_HEIGHT, frame): (value, "KEYFRAME")}


@pytest.mark.parametrize(("since", "distance"), [(19, 3), (29, 5), (1, 4)])
def test_keys_slid_in_time_give_what_keys_set_there_do(since, distance):
    fresh = keyed_jump()
    slide(fresh, since, distance)
    own = own_keys(fresh)
    run_passes(fresh)
    wanted = play(fresh, FRAMES)

    rig = keyed_jump()
    run_passes(rig)
    slide(rig, since, distance)
    poise.update(rig)
    assert millimetres(play(rig, FRAMES), wanted) < 0.5
    poise.revert(rig)
    assert own_keys(rig) == own
