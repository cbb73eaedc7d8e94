"""Clear Generated gives the animator their curves back, to the last handle."""

import json

import numpy as np
import poise
import pytest
from keyed_shots import bag_of, blocked, curves_of, generated_frames, millimetres, play
from poise.addon.scene import record

INTERPOLATIONS = ("BEZIER", "BEZIER", "CONSTANT", "LINEAR", "BACK", "BOUNCE", "ELASTIC")
HANDLES = ("FREE", "ALIGNED", "VECTOR", "AUTO", "AUTO_CLAMPED")


def styled(seed):
    """Every key with its own interpolation, type and handles."""
    rig, random = blocked(), np.random.default_rng(seed)
    for curve in bag_of(rig).fcurves:
        for key in curve.keyframe_points:
            key.interpolation, key.type = random.choice(INTERPOLATIONS), random.choice(["KEYFRAME", "EXTREME"])
            key.easing, key.back = random.choice(["AUTO", "EASE_IN_OUT"]), random.uniform(0, 2)
            key.amplitude = random.uniform(0, 0.01)
            key.handle_left_type, key.handle_right_type = random.choice(HANDLES, 2)
            key.handle_right = np.add(key.co, (random.uniform(1, 6), random.normal(0, 0.01)))
        curve.update()
    return rig


@pytest.mark.parametrize(("seed", "span"), [(0, ()), (1, (4, 17)), (2, (11, 31))])
def test_curves_come_back_exactly(seed, span):
    rig = styled(seed)
    own = curves_of(rig)
    poise.inbetween(rig, *span)
    poise.physics(rig, *span, layer=seed == 2)
    assert curves_of(rig) != own
    assert poise.clear_generated(rig).generated == 0
    assert curves_of(rig) == own and record.PROPERTY not in rig.animation_data.action
    assert not rig.animation_data.nla_tracks


def test_a_range_clears_its_whole_gaps_and_no_others():
    rig = blocked()
    plain = play(rig)
    poise.inbetween(rig)
    filled = play(rig)
    poise.clear_generated(rig, 14, 16)
    cleared, outside = play(rig), np.r_[0:11, 20:31]
    assert generated_frames(rig) and not any(11 < frame < 21 for frame in generated_frames(rig))
    assert millimetres(cleared[10:21], plain[10:21]) < 0.01 and millimetres(cleared[outside], filled[outside]) < 5
    with pytest.raises(poise.PoiseError, match="No pass has worked"):
        poise.clear_generated(rig, 14, 16)


def test_a_record_of_version_one_opens_whole():
    rig = blocked()
    own = curves_of(rig)
    poise.inbetween(rig)
    filled, (entry,) = curves_of(rig), rig.animation_data.action[record.PROPERTY].values()
    (item,) = json.loads(entry["outline"])["passes"]
    passes = [{name: item[name] for name in ("tool", "start", "end", "settings")}]
    for name in set(entry.keys()) - {"tracks", "keys"}:
        del entry[name]
    entry["version"], entry["outline"] = 1, json.dumps({"passes": passes, "pinned": []})
    entry["checksum"] = record._checksum(entry["outline"], entry["tracks"], entry["keys"])
    poise.update(rig)
    assert curves_of(rig) == filled
    poise.revert(rig)
    assert curves_of(rig) == own
