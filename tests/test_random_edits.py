"""Seeded runs in which passes and edits follow each other in any order."""

import numpy as np
import poise
import pytest
from keyed_shots import bag_of, blocked, curves_of, generated_frames, go_to, key_at, nudge, own_keys


def edit_at_random(rig, random):
    curves = [curve for curve in bag_of(rig).fcurves if curve.keyframe_points]
    curve = curves[random.integers(len(curves))]
    key = curve.keyframe_points[random.integers(len(curve.keyframe_points))]
    frame, kind = float(random.integers(-3, 36)), random.integers(7)
    if kind == 0:
        nudge(key, value=random.normal() * 0.02)
    elif kind == 1 and not key_at(curve, frame):
        nudge(key, frames=frame - key.co.x)
    elif kind == 2:
        curve.keyframe_points.remove(key)
    elif kind == 3:
        curve.keyframe_points.insert(frame, curve.evaluate(frame) + 0.01)
    elif kind == 4:
        key.interpolation = random.choice(["CONSTANT", "LINEAR", "QUAD"])
    elif kind == 5:
        go_to(frame)
        poise.auto_pose(rig, {"hand.R": (-0.3, -0.5, random.uniform(0.9, 1.5))}, key=True)
    elif kind == 6:
        return bag_of(rig).fcurves.remove(curve)
    curve.update()


@pytest.mark.parametrize("seed", range(4))
def test_no_order_of_edits_loses_a_key_or_compounds(seed):
    random, rig = np.random.default_rng(seed), blocked()
    poise.inbetween(rig)
    has_moved = False
    for _ in range(4):
        for _ in range(random.integers(5)):
            edit_at_random(rig, random)
        own, tool = own_keys(rig), random.choice(["inbetween", "physics", "update"])
        arguments = () if tool == "update" else (int(random.integers(-2, 12)), int(random.integers(20, 36)))
        before = curves_of(rig)
        try:
            getattr(poise, tool)(rig, *arguments)
        except poise.PoiseError:
            assert curves_of(rig) == before
            continue
        has_moved |= tool == "physics"
        assert own.keys() <= own_keys(rig).keys() and (has_moved or own.items() <= own_keys(rig).items())
        result = curves_of(rig)
        go_to(random.integers(30))
        poise.update(rig)
        assert curves_of(rig) == result
    own = own_keys(rig)
    poise.revert(rig)
    assert own.keys() <= own_keys(rig).keys() and not generated_frames(rig)
