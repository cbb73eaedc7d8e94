"""Passes on the actions, slots, strips and curves that real shots have."""

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    ARM_TURN,
    HIPS_HEIGHT,
    POSES,
    bag_of,
    blocked,
    character,
    curve_of,
    curves_of,
    generated_frames,
    go_to,
    key_at,
    millimetres,
    own_keys,
    play,
)
from poise.addon.scene import record
from poise.addon.scene.curves import key_pose


@pytest.fixture
def rig():
    return blocked()


@pytest.fixture(scope="module")
def reference():
    """The shot after inbetween, and after physics too."""
    rig = blocked()
    poise.inbetween(rig)
    filled = play(rig)
    poise.physics(rig)
    return filled, play(rig)


def push_down(rig):
    data = rig.animation_data
    track = data.nla_tracks.new()
    strip = track.strips.new("Strip", 1, data.action)
    data.action = None
    data.nla_tracks.active, strip.select = track, True
    return strip


def tweak(rig):
    rig.animation_data.use_tweak_mode = True
    assert rig.animation_data.action is not None


def test_another_slot_of_the_action_keeps_its_curves_and_its_own_record(rig):
    twin = rig.copy()
    bpy.context.scene.collection.objects.link(twin)
    twin.animation_data.action_slot = rig.animation_data.action_slot.duplicate()
    source = curves_of(rig)
    poise.inbetween(rig)
    assert curves_of(twin) == source
    poise.physics(twin)
    moved = curves_of(twin)
    poise.revert(rig)
    assert curves_of(rig) == source and curves_of(twin) == moved
    poise.revert(twin)
    assert curves_of(twin) == source


def test_an_unbound_slot_is_bound_unless_the_tool_refuses(rig, reference):
    rig.animation_data.action_slot = None
    with pytest.raises(poise.PoiseError, match="holds no motion"):
        poise.inbetween(rig, 100, 120)
    assert rig.animation_data.action_slot is None
    poise.inbetween(rig)
    assert millimetres(play(rig), reference[0]) < 0.1


def test_an_unbound_slot_is_not_guessed_among_several(rig):
    rig.animation_data.action.slots.new("OBJECT", "Other")
    rig.animation_data.action_slot = None
    with pytest.raises(poise.PoiseError, match="uses no slot"):
        poise.inbetween(rig)


def test_strips_alone_are_refused_with_the_way_out(rig):
    push_down(rig)
    with pytest.raises(poise.PoiseError, match="press Tab"):
        poise.inbetween(rig)


def test_a_strip_below_is_left_alone(rig, reference):
    action = rig.animation_data.action
    below = rig.animation_data.action = action.copy()
    source = curves_of(rig)
    push_down(rig)
    rig.animation_data.action = action
    poise.inbetween(rig)
    assert millimetres(play(rig), reference[0]) < 0.1
    rig.animation_data.action = below
    assert curves_of(rig) == source


@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE"])
def test_a_layer_that_keys_one_bone_leaves_the_strips_motion_outside_the_range(rig, blend):
    push_down(rig)
    rig.animation_data.action_blend_type = blend
    for frame, turn in ((8, 0.0), (24, 0.3)):
        key_pose(rig, frame, {(ARM_TURN[0], index): np.array([value]) for index, value in enumerate((1, turn, 0, 0))})
    outside, plain, source = play(rig, [2, 5, 8, 24, 28]), play(rig), curves_of(rig)
    notes = poise.inbetween(rig).notes
    filled = play(rig)
    assert ("NLA strip below" in notes[0]) if blend == "REPLACE" else not notes
    assert millimetres(play(rig, [2, 5, 8, 24, 28]), outside) < 0.1 and millimetres(filled, plain) > 5
    go_to(13)
    poise.update(rig)
    assert millimetres(play(rig), filled) < 0.1
    poise.revert(rig)
    assert curves_of(rig) == source and millimetres(play(rig), plain) < 0.01


@pytest.mark.parametrize(("scale", "reverse"), [(1, False), (2, False), (1, True)])
def test_tweak_mode_works_in_the_strips_time(rig, reference, scale, reverse):
    own, source = own_keys(rig), curves_of(rig)
    strip = push_down(rig)
    strip.frame_start_ui, strip.scale, strip.use_reverse = 101, scale, reverse
    tweak(rig)
    frames = range(101, 102 + 30 * scale)
    plain = play(rig, frames)
    poise.inbetween(rig, 1, 250)
    filled = play(rig, frames)
    assert own_keys(rig) == own and 1 <= min(generated_frames(rig)) < max(generated_frames(rig)) <= 31
    assert millimetres(filled, plain) > 10 and np.abs(np.diff(filled, axis=0)).max() < 0.2
    if (scale, reverse) == (1, False):
        assert millimetres(filled, reference[0]) < 3
    poise.revert(rig)
    assert curves_of(rig) == source
    go_to(101 + 4 * scale)
    poise.auto_pose(rig, {"hand.L": (0.3, -0.5, 1.2)}, key=True)
    assert {frame for *_, frame in own_keys(rig).keys() - own} == {27 if reverse else 5}


def test_negative_frames_give_the_same_motion(reference):
    rig = blocked([frame - 20 for frame in POSES])
    poise.inbetween(rig, -19, 11)
    assert millimetres(play(rig, range(-19, 12)), reference[0]) < 3


def test_keys_between_frames_stay_there():
    frames = (1.25, 10.5, 21.02, 30.75)
    rig = blocked(frames)
    own, poses = own_keys(rig), play(rig, frames)
    poise.inbetween(rig)
    assert own_keys(rig) == own and millimetres(play(rig, frames), poses) < 0.01
    filled = play(rig)
    poise.physics(rig)
    result = play(rig)
    assert own_keys(rig).keys() == own.keys() and millimetres(result, filled) > 10
    change = play(rig, [10.5])[0] - poses[1]  # the key moves with the frames beside it
    assert millimetres(change, (result - filled)[9:11].mean(axis=0)) < 10
    assert millimetres(result[:3], filled[:3]) < 4


def test_a_quaternion_key_of_the_other_sign_changes_nothing(rig, reference):
    for index in range(4):
        curve = curve_of(rig, (ARM_TURN[0], index))
        key_at(curve, 11).co.y *= -1
        curve.update()
    own = own_keys(rig)
    poise.inbetween(rig)
    assert own_keys(rig) == own and millimetres(play(rig), reference[0]) < 4


@pytest.mark.parametrize("block", ["lock", "mute", "group lock", "limits"])
def test_a_curve_that_is_not_poises_to_write_is_named_and_left(rig, block):
    curve = curve_of(rig, HIPS_HEIGHT)
    if block == "limits":
        curve.modifiers.new("LIMITS")
    else:
        setattr(curve.group if "group" in block else curve, block.split()[-1], True)
    source = curves_of(rig)[HIPS_HEIGHT]
    assert '"hips"' in poise.inbetween(rig).notes[0]
    assert curves_of(rig)[HIPS_HEIGHT] == source and generated_frames(rig)


def test_locked_curves_refuse_when_they_leave_nothing_or_hold_a_result(rig):
    for group in bag_of(rig).groups:
        group.lock = True
    with pytest.raises(poise.PoiseError, match="nothing to key"):
        poise.inbetween(rig)
    for group in bag_of(rig).groups:
        group.lock = False
    poise.inbetween(rig)
    curve_of(rig, ARM_TURN).lock = True
    result = curves_of(rig)
    with pytest.raises(poise.PoiseError, match="Unlock"):
        poise.revert(rig)
    assert curves_of(rig) == result


def test_noise_and_cycles_stay_on_top_of_the_result(rig):
    poise.inbetween(rig)
    result = curves_of(rig)
    noise = curve_of(rig, HIPS_HEIGHT).modifiers.new("NOISE")
    poise.update(rig)
    assert curves_of(rig) == result and not noise.mute
    poise.revert(rig)
    curve_of(rig, ARM_TURN).modifiers.new("CYCLES")
    assert not poise.inbetween(rig).notes and curve_of(rig, ARM_TURN).range()[:] == (1, 31)


@pytest.mark.parametrize(("mode", "travel"), [("REPEAT", 0), ("REPEAT_OFFSET", 1.2)])
def test_a_cyclic_walk_has_no_kink_at_its_seam(mode, travel):
    rig = character()
    for frame, step in ((1, 0.3), (13, -0.3), (25, 0.3)):
        go_to(frame)
        y = -travel * (frame - 1) / 24
        targets = {"hips": (0, y, 0.91), "foot.L": (0.1, y - step, 0.1), "foot.R": (-0.1, y + step, 0.1)}
        poise.auto_pose(rig, targets, key=True, keep_pose=False)
    for curve in bag_of(rig).fcurves:
        first, _, last = curve.keyframe_points
        if not (travel and curve.data_path == HIPS_HEIGHT[0]):
            last.co.y = first.co.y
        cycles = curve.modifiers.new("CYCLES")
        cycles.mode_before = cycles.mode_after = mode
        curve.update()
    poise.inbetween(rig)
    seam, middle = (np.abs(np.diff(play(rig, key + np.array([-0.1, 0, 0.1])), 2, axis=0)).max() for key in (25, 13))
    assert seam < middle + 0.002


@pytest.mark.parametrize("is_cyclic_first", [True, False])
def test_curves_that_poise_adds_to_a_cycle_repeat_with_it(is_cyclic_first):
    rig = character()
    for frame, swing in ((1, 0.2), (13, -0.2), (25, 0.2)):
        for name, sign in (("thigh.L", 1), ("thigh.R", -1)):
            rig.pose.bones[name].rotation_quaternion = (0.98, sign * swing, 0, 0)
            rig.pose.bones[name].keyframe_insert("rotation_quaternion", frame=frame)
    own = len(bag_of(rig).fcurves)
    if not is_cyclic_first:
        poise.inbetween(rig)
    for curve in bag_of(rig).fcurves:
        curve.modifiers.new("CYCLES")
    for tool in (poise.inbetween, poise.physics, poise.update):
        assert not tool(rig).notes
        assert millimetres(play(rig, range(1, 25)), play(rig, range(25, 49))) < 0.01
    assert len(bag_of(rig).fcurves) > own
    poise.revert(rig)
    assert len(bag_of(rig).fcurves) == own


def test_a_linked_action_is_refused(rig, tmp_path):
    name = rig.animation_data.action.name
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {rig.animation_data.action})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.actions = [name]
    rig.animation_data.action = wanted.actions[0]
    before = play(rig, [1])
    for tool in (poise.inbetween, poise.physics, lambda rig: poise.auto_pose(rig, {"head": (0, 0, 1)}, key=True)):
        with pytest.raises(poise.PoiseError, match="linked from another file"):
            tool(rig)
    assert millimetres(play(rig, [1]), before) == 0


def test_a_newer_record_is_refused(rig):
    poise.inbetween(rig)
    next(iter(rig.animation_data.action[record.PROPERTY].values()))["version"] = record.VERSION + 1
    for tool in (poise.inbetween, poise.update, poise.revert):
        with pytest.raises(poise.PoiseError, match="newer Poise"):
            tool(rig)


def test_any_damage_to_the_record_is_refused(rig):
    poise.inbetween(rig)
    entries, result = rig.animation_data.action[record.PROPERTY], curves_of(rig)
    ((handle, sound),) = entries.to_dict().items()
    random = np.random.default_rng(0)
    for name in random.choice(["outline", "tracks", "keys", "checksum"], 30).tolist():
        part = sound[name]
        place = random.integers(len(part))
        entries[handle] = sound | {name: [part[:place], part[:place] + part[place + 1 :], 7][random.integers(3)]}
        with pytest.raises(poise.PoiseError, match="damaged"):
            poise.revert(rig)
    assert curves_of(rig) == result
