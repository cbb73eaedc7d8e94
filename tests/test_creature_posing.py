"""AutoPose on creatures, their priors, and Learn from Actions."""

import json
from dataclasses import replace

import bpy
import creature_rigs
import numpy as np
import poise
import pytest
from mathutils import Quaternion, Vector
from poise.addon.scene import learned
from poise.addon.scene.handles import Handle
from poise.addon.scene.reader import curves_of
from poise.addon.scene.rig import Rig
from poise.addon.viewport.drag import start_drag
from poise.addon.viewport.survey import survey
from poise.model_server.creatures.anatomy import discover
from poise.model_server.creatures.posing import CoupledPostureTask, pose_creature
from poise.model_server.creatures.prior import fit_mixture
from poise.model_server.creatures.prior_quadruped import MODEL, quadruped_prior, slot_shares
from poise.model_server.motion import ik
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import sole_points
from poise.model_server.motion.motion import Motion
from poise.model_server.steps import finish
from poise.model_server.training import quadrupeds
from poise.model_server.training.animals import Animal
from poise.model_server.weights_file import WEIGHTS, opened_weights
from test_creature_anatomy import body_of, tree_of
from test_operators import select

DOG = body_of(_tree := tree_of(creature_rigs.dog_bones()), discover(_tree))
REST = Motion.at_rest(DOG.skeleton)


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture(autouse=True)
def empty():
    bpy.ops.wm.read_homefile(use_empty=True)


def places(armature):
    rig = Rig.of(armature)
    return dict(zip(rig.anatomy.skeleton.names, rig.read(None).motion.positions[0], strict=True))


def head_of(armature, name):
    bpy.context.view_layer.update()
    return np.array(armature.matrix_world @ armature.pose.bones[name].head)


def nodding(armature, name, amounts):
    """An action in which the tail goes up as the head goes down."""
    armature.animation_data_create().action = None
    for frame, amount in enumerate(amounts):
        for bone in (armature.pose.bones[own] for own in ("neck1", "tail1")):
            axis = bone.bone.matrix_local.to_3x3().inverted() @ Vector((1, 0, 0))
            bone.rotation_quaternion = Quaternion(axis, amount)
            bone.keyframe_insert("rotation_quaternion", frame=1 + 10 * frame)
    armature.animation_data.action.name = name
    return armature.animation_data.action


@pytest.mark.parametrize(
    ("make", "role"),
    [
        (creature_rigs.dog, "front_paw.L"),
        (lambda: creature_rigs.dog(paws=False), "hind_paw.R"),
        (creature_rigs.spider, "mid_paw.L"),
        (creature_rigs.bird, "wing.3.R"),
        (creature_rigs.snake, "tail.11"),
        (lambda: creature_rigs.rigify("horse"), "hind_paw.L"),
    ],
)
def test_a_joint_reaches_its_target_while_the_paws_stay(make, role):
    armature = make()
    armature.location, armature.rotation_euler.z, armature.scale = (3, 1, 2), 1.0, (2, 2, 2)
    before, body = places(armature), Rig.of(armature).creature
    target = before[role] + body.leg_length * np.array([0.1, -0.1, 0.3])
    poise.auto_pose(armature, {role: target}, key=True)
    bpy.context.scene.frame_set(2)
    after = places(armature)
    for name in {body.skeleton.names[paw] for paw in body.feet} | {role}:
        assert np.linalg.norm(after[name] - (target if name == role else before[name])) < 0.005 * body.leg_length
    keyed = [curve.data_path for curve in curves_of(armature.animation_data)]
    assert keyed and not any(prefix in path for path in keyed for prefix in ("DEF-", "ORG-", "MCH-"))


def test_in_a_mirrored_object_left_is_the_creature_s_left():
    dog = creature_rigs.dog()
    dog.scale.x = -1
    target = places(dog)["front_paw.L"] + (0, -0.1, 0.15)
    poise.auto_pose(dog, {"hand.L": target})
    assert target[0] > 0 and np.linalg.norm(head_of(dog, "foreleg3.R") - target) < 1e-3


def test_a_bone_without_a_role_takes_a_target_and_a_handle():
    dog = creature_rigs.dog()
    target = head_of(dog, "ear2.L") + np.array([0.1, 0, -0.05])
    poise.auto_pose(dog, {"ear2.L": target})
    assert np.linalg.norm(head_of(dog, "ear2.L") - target) < 1e-3
    select(dog, "ear2.R")
    bpy.ops.poise.hold_bones()
    start = head_of(dog, "ear2.R")
    assert bpy.ops.poise.drag_handle(handle="point:bone:ear2.R", shift=(0, -0.05, -0.1)) == {"FINISHED"}
    assert np.linalg.norm(head_of(dog, "ear2.R") - start - (0, -0.05, -0.1)) < 1e-3
    with pytest.raises(poise.PoiseError, match="no joint 'horn'"):
        poise.auto_pose(dog, {"horn": target})


def test_every_handle_drags_smoothly_and_comes_back():
    dog = creature_rigs.dog()
    before, handles = places(dog), [marker.handle for marker in survey(dog).markers]
    assert {Handle("point", "hind_paw.R"), Handle("aim", "head"), Handle("point", "tail.5")} <= set(handles)
    for handle in handles:
        drag, poses = start_drag(dog, handle), []
        for share in (0, 0.2, 0.4, 0):
            drag.step(share * np.array([0.05, -0.1, 0.1]), share * np.array([0.5, 0, 0.2]))
            poses.append(drag.pose.positions[0])
        drag.cancel()
        assert np.abs(poses[0] - list(before.values())).max() < 0.003, handle
        assert 0.001 < np.abs(poses[2] - poses[0]).max() < 0.25 and np.allclose(poses[0], poses[3]), handle


def test_the_operator_the_mirror_and_pins_serve_a_creature():
    dog = creature_rigs.dog()
    select(dog, "foreleg3.L")
    bpy.context.scene.cursor.location = target = (0.12, -0.45, 0.2)
    bpy.ops.poise.auto_pose(to_cursor=True)
    poise.mirror_pose(dog)
    assert np.linalg.norm(head_of(dog, "foreleg3.R")[1:] - target[1:]) < 0.02
    bpy.context.scene.collection.objects.link(ball := bpy.data.objects.new("Ball", None))
    bpy.ops.poise.pin(joint="front_paw.R", target="Ball")
    start, ball.location.z = head_of(dog, "foreleg3.R"), 0.1
    bpy.ops.poise.snap_to_pins()
    assert np.linalg.norm(head_of(dog, "foreleg3.R") - start - (0, 0, 0.1)) < 1e-3


@pytest.mark.parametrize("seed", range(6))
def test_knees_keep_their_way_and_nothing_sinks(seed):
    random = np.random.default_rng(seed)
    targets = {
        role: REST.positions[0, DOG.skeleton.index[role]] - random.uniform(0, 0.2, 3) * (0.3, 0.3, 1)
        for role in ("hips", "head")
    }
    pose = pose_creature(DOG, REST, targets, floor=0, keep_pose=seed % 2 == 0, balance=seed > 3)
    assert sole_points(DOG, pose)[..., 2].min() > -0.005 and pose.positions[..., 2].min() > 0
    for leg in DOG.legs:
        bones = (np.diff(one.positions[0, list(leg.joints)], axis=0) for one in (REST, pose))
        at_rest, now = (rot.cross(own[:-1], own[1:])[:, 0] for own in bones)
        assert (at_rest * now > 0).all()


@pytest.mark.parametrize("far", [3.0, 1e30])
def test_targets_that_cannot_all_be_met_leave_the_held_one(far):
    hips = REST.positions[0, 0]
    pose = pose_creature(DOG, REST, {"hips": hips, "head": np.array([0, -far, 1])}, floor=0)
    assert np.isfinite(pose.positions).all() and np.linalg.norm(pose.positions[0, 0] - hips) < 0.005
    with pytest.raises(poise.PoiseError, match="finite"):
        pose_creature(DOG, REST, {"head": np.full(3, np.nan)}, floor=0)


def test_the_coupled_posture_has_the_slope_of_its_error():
    random, count = np.random.default_rng(0), 3 * len(DOG.skeleton)
    state = ik.State(replace(REST, local=rot.exp(random.normal(0, 0.5, REST.local.shape[:-1]))), 1.0)
    task = CoupledPostureTask(state.local, np.cov(random.normal(size=(count, 4 * count))))
    step = 1e-6 * random.normal(size=state.unknowns)
    np.testing.assert_allclose(task.linearise(state.moved(step))[0], task.linearise(state)[1] @ step, atol=1e-10)


def test_a_mixture_finds_its_clusters_and_picks_the_one_that_is_seen():
    random = np.random.default_rng(0)
    samples = random.normal(0, 0.1, (400, 3)) + np.repeat([[1.0, 2, 0], [-1, -2, 0]], (300, 100), axis=0)
    mixture = finish(fit_mixture(samples, np.ones(400), parts=2, rank=3, pooling=0, scales=np.ones(3)))
    shares = mixture.given(np.eye(3)[:1], np.array([-1.0]), 1e-4 * np.eye(1), 1.0)
    assert sorted(mixture.shares.round(2)) == [0.25, 0.75] and abs(mixture.blended(shares)[0][1] + 2) < 0.05
    np.testing.assert_allclose(mixture.blended(mixture.shares)[1], np.cov(samples.T, ddof=0), atol=1e-9)


def test_the_shipped_prior_has_its_recipe_and_covers_every_joint():
    with opened_weights(WEIGHTS / f"{MODEL}.npz", MODEL) as (_, card):
        assert quadrupeds.Recipe(**card["recipe"]) == quadrupeds.Recipe()
        assert all(0 < score < 0.2 for score in card["validation"].values()) and len(card["animals"]) > 20
    assert np.allclose(slot_shares(DOG).sum(axis=0), 1) and quadruped_prior(DOG).mixture.factors.any()


def test_training_keeps_shared_clips_together(tmp_path):
    def clip(seed):
        turns = np.random.default_rng(seed).normal(0, 0.1, (12, len(DOG.skeleton), 3))
        return replace(Motion.at_rest(DOG.skeleton, np.arange(12) / 24), local=rot.exp(turns))

    for name, seed in (("a-Dog", 0), ("a-Wolf", 0), ("b-Wolf", 1), ("b-Cat", 2)):
        Animal(name, DOG, {"Walk": clip(seed)}).save(tmp_path)
    groups = quadrupeds.families(quadrupeds.read_animals(tmp_path))
    assert [[one.name for one in group] for group in groups] == [["a-Dog", "a-Wolf"], ["b-Cat"], ["b-Wolf"]]
    assert quadrupeds.strangers(groups, groups[0]) == [groups[1]]
    assert quadrupeds.fit(groups, quadrupeds.Recipe(parts=2)).means.shape[0] == 2


def test_learning_teaches_the_rig_s_habits_and_is_saved(tmp_path):
    dog = creature_rigs.dog()
    nodding(dog, "Nod", (-0.3, 0.4, 1.1, 0))
    held_out = nodding(dog, "Bow", (0.8,))
    creature_rigs.play(dog, held_out)
    truth = places(dog)

    def tail_error(armature):
        creature_rigs.play(armature, None)
        poise.auto_pose(armature, {role: truth[role] for role in ("hips", "head")})
        return np.linalg.norm(places(armature)["tail.5"] - truth["tail.5"])

    before, frame = tail_error(dog), bpy.context.scene.frame_current
    assert poise.learn_from_actions(dog, ["Nod"]) == 31 and bpy.context.scene.frame_current == frame
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "dog.blend"))
    dog = creature_rigs.load(tmp_path / "dog.blend")
    assert tail_error(dog) < before / 2
    bpy.ops.poise.forget_learned()
    assert tail_error(dog) == pytest.approx(before)


def test_learning_names_what_is_wrong():
    dog = creature_rigs.dog()
    with pytest.raises(poise.PoiseError, match="no action for"):
        poise.learn_from_actions(dog)
    nodding(dog, "Still", (0.2, 0.2))
    for actions, cause in (
        (None, "single pose"),
        (["Gone"], "no action 'Gone'"),
        (bpy.data.actions.new("X"), "bones of"),
    ):
        with pytest.raises(poise.PoiseError, match=cause):
            poise.learn_from_actions(dog, actions)
    assert learned.learned_on(dog) is None
    nodding(dog, "Nod", (0, 1))
    bpy.ops.poise.learn_from_actions()
    stored = json.loads(learned.RECORD.read(dog))
    for change, cause in (({"version": 2}, "Update Poise"), ({"means": "AAAA"}, "damaged"), ({"bones": 1}, "damaged")):
        learned.RECORD.write(dog, json.dumps(stored | change))
        with pytest.raises(poise.PoiseError, match=cause):
            poise.auto_pose(dog, {"head": (0, -0.5, 0.6)})
    person = poise.add_character()
    person.pose.bones[0].keyframe_insert("location")
    with pytest.raises(poise.PoiseError, match="is a humanoid"):
        poise.learn_from_actions(person)


@pytest.mark.parametrize("name", ["quaternius/Triceratops", "quaternius/Spider"])
def test_a_shared_creature_takes_all_of_its_bones_along(shared, name):
    armature = creature_rigs.load(creature_rigs.shared_creatures(shared)[name])
    creature_rigs.play(armature, None)
    rig, before = Rig.of(armature), head_of(armature, "Body")
    body, sample = rig.creature, rig.read(None)
    assert body.stands and body.loose == set(body.feet) and abs(sample.floor) < 0.05 * body.leg_length
    rig.show(sample, replace(sample.motion, root=sample.motion.root + rot.UP))
    np.testing.assert_allclose(head_of(armature, "Body") - before, (0, 0, 1), atol=1e-3)
