"""Inbetween and Retarget on creatures' armatures, measured on what Blender plays."""

import bpy
import creature_rigs
import numpy as np
import poise
import pytest
from creature_inbetween import keyed
from creature_sheets import STAND, Shot, blocked
from poise.addon.scene import marks
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.gait.paws import paw_points, planted_paws
from poise.model_server.motion.contacts import runs

FRAMES = np.arange(1.0, 62)


def walker(build=creature_rigs.dog, ahead=2.0, left=0.0, degrees=0.0, last=61):
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = build()
    blocked(armature, Shot([STAND, (last, ahead, left, 0, degrees)], (1, 1)))
    bpy.context.scene.frame_end = last
    return armature


def played(armature, frames=FRAMES):
    return Rig.of(armature).read(frames).motion


def skate(armature, frames=FRAMES, ground=0.0):
    """The mean speed of the paws that touch the floor, in leg lengths a second."""
    creature = Rig.of(armature).creature
    points = paw_points(creature, played(armature, frames)) / creature.leg_length
    touches = points[..., 2] < points[..., 2].min() + 0.008
    assert touches.mean() > 0.3
    speeds = np.linalg.norm(np.diff(points[..., :2], axis=0) * 24 + (0, ground), axis=2)
    return speeds[touches[1:] & touches[:-1]].mean()


def curves(armature):
    bag = armature.animation_data.action.layers[0].strips[0].channelbags[0]
    return {
        (one.data_path, one.array_index): [(*key.co, key.type) for key in one.keyframe_points] for one in bag.fcurves
    }


@pytest.mark.parametrize("build", [creature_rigs.dog, creature_rigs.spider, creature_rigs.bird])
def test_it_steps_between_exact_keys_and_reverts(build):
    armature = walker(build, left=0.8, degrees=40)
    before, plain, sliding = curves(armature), played(armature), skate(armature)
    poise.inbetween(armature)
    assert skate(armature) < 0.1 * sliding
    assert np.abs(played(armature).positions - plain.positions)[[0, -1]].max() < 1e-4
    assert all(set(keys) <= set(curves(armature)[channel]) for channel, keys in before.items())
    poise.revert(armature)
    assert curves(armature) == before


def test_a_rigify_quadruped_walks_on_its_controls():
    armature = walker(lambda: creature_rigs.rigify("basic_quadruped"))
    sliding = skate(armature)
    poise.inbetween(armature)
    assert skate(armature) < 0.1 * sliding
    assert not any(prefix in path for path, _ in curves(armature) for prefix in ("DEF-", "ORG-", "MCH-"))


def test_a_snake_winds_and_has_no_contacts():
    armature = walker(creature_rigs.snake, ahead=5)
    poise.inbetween(armature)
    assert np.ptp(played(armature).positions[30, :, 0]) > 0.1
    assert poise.find_contacts(armature) == []
    with pytest.raises(poise.PoiseError, match="stands on no legs"):
        poise.set_contact(armature, "head", 1, 5)


def test_strength_parts_and_root_motion():
    armature = walker()
    plain, creature = played(armature), Rig.of(armature).creature
    poise.inbetween(armature, strength=0)
    assert np.abs(played(armature).positions - plain.positions).max() < 0.005
    poise.inbetween(armature, parts="leg.L")
    moved = np.abs(played(armature).positions - plain.positions).max(axis=(0, 2)) > 0.005
    assert {creature.part_of(joint) for joint in np.flatnonzero(moved)} == {"front_leg.L", "hind_leg.L"}
    poise.inbetween(armature, root_motion=True)
    assert skate(armature) < 0.08


def test_a_partial_key_holds_the_head_and_the_legs_walk_on():
    armature = walker()
    head = armature.pose.bones["head"]
    for frame, turn in ((1, 0), (30, 0.3), (61, 0)):
        head.rotation_quaternion = np.cos(turn), 0, 0, np.sin(turn)
        head.keyframe_insert("rotation_quaternion", frame=frame)
    poise.inbetween(armature)
    bpy.context.scene.frame_set(30)
    assert head.rotation_quaternion.z == pytest.approx(np.sin(0.3), abs=1e-5)
    assert not planted_paws(Rig.of(armature).creature, played(armature))[28:32].all() and skate(armature) < 0.08


def test_paw_contacts_are_found_edited_and_stored():
    armature = walker()
    poise.inbetween(armature)
    first, second, *_ = (one for one in poise.find_contacts(armature) if one.part == "hind_paw.L")
    poise.set_contact(armature, "hindleg2.L", first.start, first.end + 3)
    assert (
        next(one for one in poise.find_contacts(armature) if one.part == "hind_paw.L").end >= first.end + 3 < second.end
    )
    assert [one.part for one in marks.marks_of(armature).contacts] == ["hind_paw.L"]
    with pytest.raises(poise.PoiseError, match=r"Name one of: front_paw\.L"):
        poise.set_contact(armature, "tail.1", 1, 5)
    assert "front_paw.L cannot stay planted" in poise.set_contact(armature, "front_paw.L", 1, 61).notes[0]


def test_the_contact_operator_offers_the_creature_s_paws():
    armature = walker(creature_rigs.spider)
    poise.register()
    try:
        assert bpy.ops.poise.set_contact(part="mid2_paw.R", start=1, end=9) == {"FINISHED"}
        with pytest.raises(TypeError, match="not found"):
            bpy.ops.poise.set_contact(part="hand.L", start=1, end=9)
    finally:
        poise.unregister()
    assert marks.marks_of(armature).contacts == [("mid2_paw.R", 1, 9, True)]


@pytest.mark.parametrize("ends", ["auto", "cycle"])
def test_a_cycle_in_place_slides_back_evenly_and_has_no_seam(ends):
    armature = walker(ahead=5, last=121)
    poise.inbetween(armature, 1, 121, root_motion=True)
    rig = Rig.of(armature)
    start, end = (
        40 + one for one, _ in runs(~planted_paws(rig.creature, played(armature, np.arange(40.0, 100)))[:, 0])[1:3]
    )
    keys = np.linspace(start, end, 5).round()
    sample = rig.read(keys)
    speed = (sample.motion.root[-1, 1] - sample.motion.root[0, 1]) / (end - start) * 24 / rig.creature.leg_length
    keyed(
        armature,
        keys,
        {channel: values[[0, 1, 2, 3, 0]] for channel, values in sample.channels.items() if "bones" in channel[0]},
    )
    frames = np.arange(start, end + 1.0)
    poise.inbetween(armature, start, end, ends=ends)
    assert skate(armature, frames, speed) < 0.2 * abs(speed)
    positions = played(armature, np.array([start, start + 0.1, end - 0.1, end])).positions
    assert np.abs(positions[1] - positions[0] - positions[3] + positions[2]).max() < 0.002


def test_a_bird_above_the_ground_flies_unless_a_floor_is_there():
    bpy.ops.wm.read_homefile(use_empty=True)
    armature = creature_rigs.bird()
    keyed(armature, np.array([1.0, 61]), {("location", 1): np.array([0, -0.6]), ("location", 2): np.full(2, 2.0)})
    poise.inbetween(armature, 1, 61)
    assert not planted_paws(Rig.of(armature).creature, played(armature))[25:35].any()
    poise.inbetween(armature, 1, 61, floor=2.0)
    assert skate(armature) < 0.08


def test_a_tail_through_the_floor_does_not_lift_the_paws_off_it():
    armature = walker()
    armature.pose.bones["tail1"].scale = 2.5, 2.5, 2.5
    armature.pose.bones["tail1"].rotation_quaternion = np.cos(0.55), -np.sin(0.55), 0, 0
    assert played(armature).positions[..., 2].min() < -0.2
    poise.inbetween(armature)
    assert skate(armature) < 0.08


def test_a_walk_is_retargeted_to_a_larger_dog_with_other_legs():
    source = walker(left=0.8, degrees=40)
    poise.inbetween(source)
    target = creature_rigs.dog(paws=False)
    target.scale, target.location, target.rotation_euler.z = (2, 2, 2), (5, 0, 0), np.pi / 2
    (action,) = poise.retarget(source, target)
    assert target.animation_data.action == action and skate(target) < 0.08
    ways = [np.diff(played(one).root[[0, -1]], axis=0)[0] / Rig.of(one).creature.leg_length for one in (source, target)]
    assert np.allclose(ways[1], (-ways[0][1], ways[0][0], 0), atol=0.1)


@pytest.mark.parametrize(
    ("build", "reason"),
    [(creature_rigs.spider, 'has 4 legs and "Spider" has 8'), (poise.add_character, "is a humanoid")],
)
def test_unlike_bodies_are_refused(build, reason):
    source = walker()
    target, actions = build(), set(bpy.data.actions)
    with pytest.raises(poise.PoiseError, match=reason):
        poise.retarget(source, target)
    assert set(bpy.data.actions) == actions
