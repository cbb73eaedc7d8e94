"""Seeded runs in which passes and edits follow each other in any order."""

import numpy as np
import poise
import pytest
from keyed_shots import bag_of, blocked, curves_of, generated_frames, go_to, key_at, millimetres, nudge, own_keys, play
from poise.addon.scene import record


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


STEPS = {
    "layer": lambda rig: poise.inbetween(rig, layer=True, influence=0.7),
    "fill": lambda rig: poise.inbetween(rig, 5, 25),
    "nearby": lambda rig: poise.update(rig, nearby=True),
    "merge": poise.merge_down,
    "clear": lambda rig: poise.clear_generated(rig, 12, 15),
}


@pytest.mark.parametrize("seed", range(2))
def test_nor_does_any_order_of_layers_and_partial_updates(seed):
    random, rig = np.random.default_rng(seed), blocked()
    poise.inbetween(rig, every_frame=seed % 3 == 0)
    if seed % 3 == 0:
        record.erase(rig.animation_data.action, rig.animation_data.action_slot_handle)
        poise.unbake(rig, spacing=0.2)
    was_layered = False
    for name in random.choice([*STEPS, "nearby", "nearby"], 5):
        for _ in range(random.integers(4)):
            edit_at_random(rig, random)
        own, before = own_keys(rig), curves_of(rig)
        # A key set over a layer takes in what the layer added, so that its pose shows as it was seen.
        was_layered |= bool(rig.animation_data.nla_tracks)
        try:
            STEPS[name](rig)
        except poise.PoiseError:
            assert curves_of(rig) == before
        now = own_keys(rig)
        assert all(was_layered or abs(now[key][0] - own[key][0]) < 1e-6 for key in own) and own.keys() <= now.keys()
    own = own_keys(rig)
    poise.inbetween(rig)
    result = play(rig)
    poise.update(rig)
    assert millimetres(play(rig), result) < 0.01
    poise.clear_generated(rig, -10, 50)
    assert own.keys() <= own_keys(rig).keys() and not generated_frames(rig) and not rig.animation_data.nla_tracks
