import bpy
import numpy as np
import pytest
from keyed_shots import bag_of, curve_of, key_at
from poise import PoiseError
from poise.addon.scene.curves import key_pose, write_new_action, write_range
from poise.addon.scene.keys import distinct, frames_of, is_same
from poise.addon.scene.slot import Slot, describe, owner_of

X = ("location", 0)
INTERPOLATIONS = ["BEZIER"] * 6 + ["LINEAR", "CONSTANT", "SINE", "BOUNCE"]
HANDLE_TYPES = ["AUTO_CLAMPED"] * 4 + ["AUTO", "VECTOR", "FREE", "ALIGNED"]


@pytest.fixture
def thing():
    made = bpy.data.objects.new("Thing", None)
    yield made
    bpy.data.objects.remove(made)


def random_curve(slot, random):
    curve = slot.curve(X)
    curve.extrapolation = random.choice(["CONSTANT", "LINEAR"])
    curve.auto_smoothing = random.choice(["NONE", "CONT_ACCEL"])
    for frame in np.cumsum(random.choice([2, 5, 9, 6.5], random.integers(1, 10))) - 20:
        key = curve.keyframe_points.insert(frame, random.normal(), keyframe_type=random.choice(["KEYFRAME", "EXTREME"]))
        key.interpolation = random.choice(INTERPOLATIONS)
        key.handle_left_type = key.handle_right_type = random.choice(HANDLE_TYPES)
        if key.handle_left_type == "FREE":
            key.handle_left = frame - random.uniform(0.5, 8), random.normal()
            key.handle_right = frame + random.uniform(0.5, 8), random.normal()
    curve.update()
    return curve


@pytest.mark.parametrize("seed", range(150))
def test_any_curve_follows_inside_the_range_and_is_unchanged_outside(thing, seed):
    random = np.random.default_rng(seed)
    slot = Slot.ensure(thing)
    curve = random_curve(slot, random)
    source, start = slot.read(X), random.integers(-28, 20)
    end, times = start + random.integers(2, 25), frames_of(source)
    frames = distinct(np.r_[start : end + 1, times[(times > start) & (times < end)]])
    is_own = np.isin(frames, times)
    bump = np.sin(np.pi * (frames - start) / (end - start)) * np.sin(frames) * ~is_own
    values = slot.evaluate(X, frames) + bump
    outside = np.r_[-40:start, end + 1 : 70].astype(float)
    before = slot.evaluate(X, outside)

    write_range(slot, {X: source}, frames, {X: values}, {X: 0.01}, np.zeros(len(frames), bool))
    curve.update()  # as Blender does at the next edit
    assert np.abs(slot.evaluate(X, frames) - values).max() < 0.0101
    assert np.allclose(slot.evaluate(X, outside), before, atol=2e-4, rtol=1e-4)
    own = slot.read(X)[[key.type != "GENERATED" for key in curve.keyframe_points]]
    assert np.array_equal(own["co"], source["co"]) and np.array_equal(own["type"], source["type"])
    slot.write(X, source)
    assert is_same(slot.read(X), source)


def test_far_automatic_handles_stay_automatic(thing):
    slot = Slot.ensure(thing)
    for frame in range(0, 100, 10):
        slot.curve(X).keyframe_points.insert(frame, frame % 20)
    frames = np.arange(40.0, 51)
    write_range(slot, {X: slot.read(X)}, frames, {X: frames - 40}, {X: 0.01}, np.zeros(11, bool))
    assert {key_at(slot.curve(X), frame).handle_left_type for frame in (0, 20, 70, 90)} == {"AUTO_CLAMPED"}


def test_a_new_action_has_few_keys_and_one_for_a_constant(thing):
    frames = np.arange(-10.0, 90)
    channels = {X: np.sin(frames / 9), ("location", 1): np.full(100, 3.0)}
    action = write_new_action(thing, "Walk", frames, channels, dict.fromkeys(channels, 0.002))
    swing, constant = action.layers[0].strips[0].channelbags[0].fcurves
    assert len(swing.keyframe_points) < 20 and len(constant.keyframe_points) == 1
    assert np.abs([swing.evaluate(frame) for frame in frames] - channels[X]).max() < 0.0021
    assert constant.evaluate(50) == 3 and thing.animation_data is None


def test_nan_is_refused_before_anything_is_made(thing):
    actions = len(bpy.data.actions)
    with pytest.raises(PoiseError, match="not a number"):
        write_new_action(thing, "Walk", np.arange(2.0), {X: np.array([0, np.nan])}, {X: 1})
    with pytest.raises(PoiseError, match="not a number"):
        key_pose(thing, 1, {X: np.array([np.inf])})
    assert len(bpy.data.actions) == actions and thing.animation_data is None


def test_keying_makes_a_bound_slot_and_takes_over_a_generated_key(thing):
    key_pose(thing, 4, {X: np.array([1.0])})
    key_at(curve_of(thing, X), 4).type = "GENERATED"
    key_pose(thing, 4, {X: np.array([2.0])})
    assert [(key.co[:], key.type) for key in bag_of(thing).fcurves[0].keyframe_points] == [((4, 2), "KEYFRAME")]


def test_keying_follows_the_preference_for_stepped_keys(thing):
    preferences = bpy.context.preferences.edit
    preferences.keyframe_new_interpolation_type = "CONSTANT"
    try:
        for frame in (1, 9, 5, 20):
            key_pose(thing, frame, {X: np.array([frame])})
    finally:
        preferences.keyframe_new_interpolation_type = "BEZIER"
    assert {key.interpolation for key in curve_of(thing, X).keyframe_points} == {"CONSTANT"}


@pytest.mark.parametrize("seed", range(30))
def test_any_bone_name_is_found_in_its_data_path(seed):
    name = "".join(np.random.default_rng(seed).choice(list('"]\\[.a 左'), 6))
    owner = f'pose.bones["{bpy.utils.escape_identifier(name)}"]'
    assert owner_of(f"{owner}.location") == owner == owner_of(f'{owner}["IK_FK"]')
    assert describe((f"{owner}.location", 2)) == f'location[2] of "{name}"'
