import bpy
import numpy as np
import poise
import pytest
from keyed_shots import curves_of, go_to, millimetres, play, where
from poise.addon.scene import record
from walks import performing, walk

FRAMES = range(1, 50)


def walker_and_prop():
    rig = performing(walk, seconds=2)
    bpy.context.scene.collection.objects.link(prop := bpy.data.objects.new('Cup "1"', None))
    for frame, lift in ((1, 0), (15, 0), (25, 0.3), (35, 0.2), (49, 0.2)):
        go_to(frame)
        prop.location, prop.rotation_euler.x = where(rig, ["hand.R"])[0] + (0, -0.1, 0.1 + lift), -lift
        prop.keyframe_insert("location", frame=frame)
        prop.keyframe_insert("rotation_euler", frame=frame)
    return rig, prop


def on_prop(rig, prop, frames, bone="hand.R"):
    """The bone's matrices in the prop's space."""
    found = []
    for frame in frames:
        go_to(frame)
        found.append(prop.matrix_world.inverted() @ rig.matrix_world @ rig.pose.bones[bone].matrix)
    return np.array(found)


def test_a_hand_rides_a_prop_and_eases_in_and_out():
    rig, prop = walker_and_prop()
    source, before, grip = curves_of(rig), play(rig, FRAMES), on_prop(rig, prop, [15])
    assert not poise.pin_interval(rig, "wrist.R", prop, 15, 35, ease_in=8, ease_out=10).notes
    held, after = on_prop(rig, prop, range(15, 36)), play(rig, FRAMES)
    assert millimetres(held[:, :3, 3], grip[:, :3, 3]) < 5 and np.abs(held - grip).max() < 0.05
    assert millimetres(after[:7], before[:7]) < 0.1 and millimetres(after[44:], before[44:]) < 0.1
    assert millimetres(after[:, 4:], before[:, 4:]) < 5, "the feet stay"
    assert np.abs(np.diff(after - before, 2, axis=0)).max() < 0.02
    assert np.abs(np.diff(after - before, 2, axis=0))[:, :2].max() < 0.01, "the trunk does not jitter"
    poise.revert(rig)
    assert curves_of(rig) == source


def test_each_hand_has_its_own_pin_and_update_follows_the_prop():
    rig, prop = walker_and_prop()
    poise.pin_interval(rig, "hand.R", prop, 15, 25, ease_in=0)
    poise.pin_interval(rig, "hand.R", prop, 20, 30, point=(0, 0.1, 0))
    poise.pin_interval(rig, "hand.L", prop, 22, 28, point=(0.4, 0.1, 0), turn=False)
    prop.delta_location.z = 0.05
    poise.update(rig)
    assert millimetres(on_prop(rig, prop, [20, 25, 30])[:, :3, 3], (0, 0.1, 0)) < 5
    assert millimetres(on_prop(rig, prop, [22, 28], "hand.L")[:, :3, 3], (0.4, 0.1, 0)) < 5
    assert len(record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle).passes) == 2


def test_bad_pins_are_named_and_one_out_of_reach_is_noted():
    rig, prop = walker_and_prop()
    source = curves_of(rig)
    bpy.context.scene.collection.objects.link(carried := bpy.data.objects.new("Carried", None))
    carried.parent = rig
    for message, joint, target, options in [
        ("no joint", "paw", prop, {}),
        ("itself", "hand.R", rig, {}),
        ("Cannot pin", "hand.R", "Cup", {}),
        ("moves with", "hand.R", carried, {}),
        ("ease in", "hand.R", prop, {"ease_in": -1}),
        ("three numbers", "hand.R", prop, {"point": (1, 2)}),
    ]:
        with pytest.raises(poise.PoiseError, match=message):
            poise.pin_interval(rig, joint, target, 10, 12, **options)
    assert curves_of(rig) == source
    (note,) = poise.pin_interval(rig, "hand.R", prop, 10, 12, point=(0, 0, 3), ease_in=0, ease_out=0).notes
    assert "out of reach on frames 10 to 12" in note
