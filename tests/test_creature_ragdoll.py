import bpy
import creature_shots as shots
import numpy as np
import poise
import pytest
from poise.addon.scene.rig import Rig
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.ragdoll import parts
from poise.model_server.ragdoll.creature_physique import creature_physique
from poise.model_server.ragdoll.creature_shapes import capsules_for
from poise.model_server.ragdoll.order import DepthFirst
from test_creature_physics import body_of, made

pytest.importorskip("mujoco")


def standing(kind, frames=48, height=0.0):
    armature = made(kind)
    armature.location.z = height
    bpy.context.view_layer.update()
    shots.key_motion(armature, Rig.of(armature).read(None).motion)
    bpy.context.scene.frame_end = frames
    return armature


@pytest.mark.parametrize(("kind", "height"), [("dog", 0), ("spider", 0.3), ("bird", 0.3), ("snake", 0.3)])
def test_a_limp_creature_ends_on_the_floor_within_its_limits(kind, height):
    armature = standing(kind, height=height)
    poise.ragdoll(armature, floor=0.0)
    body, fall = Rig.of(armature).creature, shots.played(armature)
    lowest, physique = capsules_for(body).lowest(fall.positions, fall.rotations), creature_physique(body)
    assert lowest[6:].min() > -0.015 and lowest[-1] < 0.01
    assert fall.positions[-1, body.head, 2] < 0.5 * fall.positions[0, body.head, 2]
    turns = physique.about_axes(rot.log(fall.local[12:, 1:]))
    assert np.maximum(physique.least - turns, turns - physique.most).max() < np.radians(4)
    assert rot.length(np.diff(fall.root[-4:], axis=0)).max() < 0.005


def test_muscles_keep_a_dog_up_through_a_hit_while_its_tail_hangs():
    armature = standing("dog", 30)
    hit = {"frame": 3, "part": "thigh.L", "direction": "right", "strength": 3}
    poise.ragdoll(armature, muscle={"body": 0.7, "tail": 0}, hits=hit)
    body, motion = Rig.of(armature).creature, shots.played(armature)
    moves, tip = motion.positions - motion.positions[0], body.chains_of("tail")[0].joints[-1]
    assert moves[:, body.legs[2].joints[1], 0].min() < -0.02
    assert rot.length(moves[-1, [*body.backbone, *body.feet]]).max() < 0.04 and moves[-1, tip, 2] < -0.12


def test_a_fallen_dog_gets_up_onto_its_keys():
    armature = standing("dog", 56)
    poise.ragdoll(armature, blend_out=24)
    body, motion = Rig.of(armature).creature, shots.played(armature)
    assert motion.root[30, 2] < 0.3 and np.abs(motion.positions[-1] - motion.positions[0]).max() < 1e-3
    assert capsules_for(body).lowest(motion.positions, motion.rotations)[6:].min() > -0.015


def test_the_sidebars_parts_stand_for_a_creatures():
    body = body_of("dog")
    given = {"arm.L": 0.1, "legs": 0.2, "hind_leg.R": 0.3, "torso": 0.4, "head": 0.5}
    found = dict(zip(body.skeleton.names, parts.strengths(body.skeleton.names, given), strict=True))
    roles = ("front_paw.L", "front_paw.R", "hind_paw.L", "hind_paw.R", "tail.2", "neck")
    assert [found[role] for role in roles] == [0.1, 0.2, 0.2, 0.3, 0.4, 0.5]
    with pytest.raises(poise.PoiseError, match=r"front_leg\.L"):
        poise.ragdoll(standing("dog"), muscle={"wings": 1})


def test_renumbering_keeps_every_pose():
    order = DepthFirst(body_of("bird"))
    rest = Motion.at_rest(order.source.skeleton, np.arange(3.0))
    motion = rest.with_rotations(rot.exp(np.random.default_rng(0).normal(size=rest.local.shape[:3])))
    np.testing.assert_allclose(order.motion(motion).positions[:, order.new], motion.positions, atol=1e-12)
    np.testing.assert_array_equal(order.restored(order.motion(motion)).local, motion.local)
    skeleton = order.body.skeleton
    assert all(skeleton.ancestry[joint - 1, parent] for joint, parent in enumerate(skeleton.parents) if joint)
