"""`poise.match` and its operator, on real armatures."""

from dataclasses import replace
from unittest.mock import Mock

import bpy
import creature_rigs
import numpy as np
import poise
import pytest
from keyed_shots import character, curve_of, curves_of, generated_frames, go_to, key_at, nudge, own_keys, play
from match_libraries import FPS, TROT_SPEED, add_curve, arc, human_library, keyed, off_path, times_of, trot
from poise import PoiseError
from poise.addon.scene import keys, match_cache
from poise.addon.scene.curves import key_pose
from poise.addon.scene.match_actions import riders_of
from poise.addon.scene.reader import read_frames
from poise.addon.scene.record import load_outline
from poise.addon.scene.rig import Rig
from poise.addon.ui.matching import panel, settings
from poise.model_server.creatures.gait.paws import paw_points
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion

LAST = 90
PATH = arc(2.0)
FINGER = 'pose.bones["index.1.L"].rotation_quaternion'
HEAD_TURN = ('pose.bones["head"].rotation_quaternion', 2)


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()
    assert match_cache.clear not in bpy.app.handlers.load_pre and not match_cache._kept


@pytest.fixture
def human():
    rig = character()
    bpy.context.scene.frame_end = LAST
    return rig, human_library(rig)


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, LAST


def motion_of(armature, last=LAST):
    return Rig.of(armature).read(np.arange(1.0, last + 1)).motion


def contents(action):
    return [keys.content_of(keys.read_keys(curve)) for curve in action.layers[0].strips[0].channelbags[0].fcurves]


def assign(armature, action):
    armature.animation_data_create().action = action
    armature.animation_data.action_slot = action.slots[0]


def twin_of(armature, place):
    bpy.context.scene.collection.objects.link(twin := armature.copy())
    twin.location = place
    return twin


def test_it_bakes_a_path_as_few_generated_keys_that_update_and_revert(human):
    (rig, actions), curve = human, add_curve(PATH)
    assign(rig, actions[0])
    before, blocks = list(map(contents, actions)), (len(bpy.data.objects), len(bpy.data.scenes))
    outcome = poise.match(rig, actions, curve)
    hips = play(rig, range(1, LAST + 1, 4), ["hips"])[:, 0]
    assert off_path(hips, PATH).max() < 0.08 and np.allclose(hips[[0, -1], :2], PATH[[0, -1]], atol=0.04)
    assert "is in the library" in outcome.notes[0] and not own_keys(rig)
    assert 0 < outcome.generated < 0.6 * LAST * len(curves_of(rig))

    first = curves_of(rig)
    poise.match(rig, bpy.data.actions, curve)
    again = motion_of(rig).root
    assert len(bpy.data.actions) == 3 and off_path(again, PATH).max() < 0.08
    poise.match(rig, actions, curve)
    poise.update(rig)
    assert curves_of(rig) == first
    curve.location.x = 3
    poise.update(rig)
    assert off_path(motion_of(rig).root, PATH + np.array([3, 0])).max() < 0.08

    poise.revert(rig)
    assert rig.animation_data.action == actions[0] and len(bpy.data.actions) == 2
    assert list(map(contents, actions)) == before and blocks == (len(bpy.data.objects), len(bpy.data.scenes))


def test_update_takes_in_an_edited_library_and_holds_an_edited_key(human):
    rig, actions = human
    poise.match(rig, actions, PATH)
    before, key = motion_of(rig), curve_of(rig, HEAD_TURN).keyframe_points[2]
    nudge(key, value=0.2)
    frame, value = key.co
    poise.update(rig)
    assert own_keys(rig) == {(*HEAD_TURN, frame): (value, "KEYFRAME")}
    assert np.abs(motion_of(rig).root - before.root).max() < 2e-3
    assert np.abs(np.diff([curve_of(rig, HEAD_TURN).evaluate(at) for at in range(1, LAST)])).max() < 0.06

    walk = actions[0].layers[0].strips[0].channelbags[0].fcurves
    for key in walk.find('pose.bones["chest"].rotation_quaternion', index=1).keyframe_points:
        nudge(key, value=0.2)
    poise.update(rig)
    head = before.skeleton.index["head"]
    assert np.linalg.norm(motion_of(rig).positions[50, head] - before.positions[50, head]) > 0.05
    actions[0].name = "Stroll"
    with pytest.raises(PoiseError, match='"Walk" was renamed or deleted'):
        poise.update(rig)


def test_it_joins_the_animators_poses_and_leaves_their_keys_alone(human):
    rig, actions = human
    body = Rig.of(rig)
    for frame, place, heading in ((1, (0, 0, 0), 0), (10, (0, 0.1, 0), 0), (LAST + 30, (2.5, -2, 0), 1.5)):
        go_to(frame)
        sample = body.read(None)
        pose = Motion.at_rest(sample.motion.skeleton)
        pose.local[:, 0] = rot.about_z(heading)
        key_pose(rig, frame, body.solve(sample, replace(pose, root=pose.root + place)))
    action, theirs, source = rig.animation_data.action, own_keys(rig), curves_of(rig)
    early = play(rig, range(1, 11))
    assert not poise.match(rig, actions, PATH, start=10, end=LAST + 30).notes
    assert rig.animation_data.action == action and own_keys(rig) == theirs
    assert np.allclose(play(rig, range(1, 11)), early, atol=1e-5)
    assert rot.length(np.diff(motion_of(rig, LAST + 30).positions, axis=0)).max() < 0.25
    poise.revert(rig)
    assert curves_of(rig) == source

    assert "has keys on these frames" in poise.match(rig, actions, PATH).notes[0]
    assert rig.animation_data.action != action
    poise.revert(rig)
    outcome = poise.match(rig, actions, PATH + 3, start=0, end=LAST, new_action=False)
    assert own_keys(rig) == theirs and "lie far from the matched motion" in outcome.notes[-1]


@pytest.mark.parametrize("order", [1, -1])
def test_two_ranges_join_and_other_passes_build_on_them(human, order):
    rig, actions = human
    for path, start, end in [(PATH, 1, LAST), ([PATH[-1], (4.5, -2)], LAST, 2 * LAST)][::order]:
        poise.match(rig, actions, path, start=start, end=end, ends="moving" if start == 1 else "auto")
    motion = motion_of(rig, 2 * LAST)
    assert rot.length(np.diff(motion.positions, axis=0)).max() < 0.25
    assert np.allclose(motion.root[-1, :2], (4.5, -2), atol=0.04)
    if order > 0:
        poise.physics(rig, 1, LAST)
    else:
        bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, 0.2))
        poise.adapt_to_ground(rig, bpy.context.object, -10, 2 * LAST)
    after = motion_of(rig).root
    assert off_path(after, PATH).max() < 0.15
    assert (after - motion.root[:LAST])[:, 2].mean() == pytest.approx(0.2 * (order < 0), abs=0.04)


def test_it_goes_after_an_object_and_leaves_nla_tracks_for_revert(human):
    rig, actions = human
    track = rig.animation_data_create().nla_tracks.new()
    track.strips.new("Idle", 1, actions[1])
    bpy.context.scene.collection.objects.link(target := bpy.data.objects.new("Ball", None))
    for frame, place in ((1, (0, -1, 1)), (50, (1.5, -2.5, 1))):
        target.location = place
        target.keyframe_insert("location", frame=frame)
    assert "muted until Revert" in poise.match(rig, actions, target, distance=0.5, root_motion=True).notes[0]
    assert np.linalg.norm(motion_of(rig).root[-1, :2] - (1.5, -2.5)) == pytest.approx(0.5, abs=0.05)
    assert np.linalg.norm(play(rig, [LAST], ["root"])[0, 0]) > 2
    poise.revert(rig)
    assert not track.mute and rig.animation_data.action is None


def test_clearing_all_of_a_match_brings_back_what_played_before(human):
    rig, actions = human
    assign(rig, actions[1])
    track = rig.animation_data.nla_tracks.new()
    track.strips.new("Walk", 1, actions[0])
    poise.match(rig, actions, PATH, end=LAST)
    poise.clear_generated(rig, 30, 40)
    assert track.mute and rig.animation_data.action not in actions
    poise.clear_generated(rig)
    assert not track.mute and rig.animation_data.action == actions[1] and len(bpy.data.actions) == 2


def test_all_of_a_files_actions_leave_out_those_of_props_and_of_other_matches(human):
    rig, actions = human
    poise.match(twin_of(rig, (5, 0, 0)), actions, PATH)
    bpy.context.scene.collection.objects.link(ball := bpy.data.objects.new("Ball", None))
    ball.location = 1, -2, 0
    ball.keyframe_insert("location", frame=1)
    poise.match(rig, bpy.data.actions, ball)
    (made,) = load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle).passes
    assert {entry["action"] for entry in made.settings["library"]} == {action.name for action in actions}


def test_several_characters_take_their_own_paths_at_their_own_times(human):
    rig, actions = human
    assign(rig, actions[1])
    cast = [rig, twin_of(rig, (5, 0, 1))]
    cast[1].rotation_euler.z, cast[1].scale = 2, (1.1, 1.1, 1.1)
    paths = [PATH, PATH + np.array([5, 0])]
    with pytest.raises(PoiseError, match="zero length"):
        poise.match(cast, actions, [PATH, [(0, 0), (0, 0)]])
    steps = poise.match.in_steps(cast, actions, paths)
    while next(steps) < 0.8:
        pass
    steps.close()
    assert all(one.animation_data.action == actions[1] for one in cast) and len(bpy.data.actions) == 2

    poise.match(cast, actions, paths, end=120, variety=1)
    first, second = (motion_of(one, 120).root for one in cast)
    assert max(off_path(first, paths[0]).max(), off_path(second, paths[1]).max()) < 0.1
    assert np.abs(second[:, :2] - first[:, :2] - (5, 0)).max() > 0.2
    assert second[:, 2].mean() == pytest.approx(1 + 1.1 * first[:, 2].mean(), abs=0.03)


def test_fingers_and_loose_bones_come_along_and_are_mirrored():
    rig = character()
    bpy.context.scene.frame_end = LAST
    bpy.ops.object.mode_set(mode="EDIT")
    lamp = rig.data.edit_bones.new("lamp")
    lamp.head, lamp.tail = (0.4, 0, 1), (0.4, 0, 1.2)
    bpy.ops.object.mode_set(mode="OBJECT")
    ones = np.ones(23)
    more = {(FINGER, 0): 0.8 * ones, (FINGER, 1): 0.6 * ones, ('pose.bones["lamp"].location', 1): 0.1 * ones}
    more[FINGER.replace(".L", ".R"), 0] = ones
    actions = human_library(rig, more)
    poise.match(rig, actions, PATH, mirror=False)
    lamp, hips = play(rig, [50], ["lamp", "hips"])[0]
    assert np.allclose(rig.pose.bones["index.1.L"].rotation_quaternion, (0.8, 0.6, 0, 0), atol=0.01)
    assert np.linalg.norm((lamp - hips)[:2]) == pytest.approx(0.4, abs=0.03) and lamp[2] == pytest.approx(1.1, abs=0.04)

    riders = riders_of(Rig.of(rig), [{"action": "Walk"}])
    snapshot = read_frames(rig, riders.layout, np.array([50.0]))
    flipped = riders.solved(riders.poses(snapshot).mirrored(riders.partners), snapshot)
    assert np.allclose([flipped[FINGER.replace(".L", ".R"), at][0] for at in range(4)], (0.8, 0.6, 0, 0), atol=0.01)


def test_a_control_rig_gets_keys_on_its_controls():
    empty_scene()
    rig = creature_rigs.rigify("basic_human")
    poise.match(rig, human_library(rig)[:1], arc(1.5), end=50)
    assert off_path(motion_of(rig, 50).root, arc(1.5)).max() < 0.15
    bones = {path.split('"')[1] for path, _ in curves_of(rig)}
    assert {"torso", "foot_ik.L"} <= bones and not any(name.startswith(("DEF", "ORG", "MCH")) for name in bones)


@pytest.mark.parametrize("make", [creature_rigs.dog, creature_rigs.spider])
def test_a_creature_steps_along_with_its_paws_locked(make):
    empty_scene()
    armature = make()
    creature = Rig.of(armature).creature
    leg, path = creature.leg_length, arc(2.8 * creature.leg_length)
    poise.match(armature, [keyed(armature, "Cycle", trot(creature, times_of(1)))], path)
    motion = motion_of(armature)
    middle = motion.positions[:, [one.upper for one in creature.legs]].mean(axis=1)
    assert off_path(middle, path).max() < 0.15 * leg and np.allclose(middle[-1, :2], path[-1], atol=0.25 * leg)
    paws = paw_points(creature, motion)
    down = np.maximum(paws[1:, :, 2], paws[:-1, :, 2]) < 0.01 * leg
    assert down.mean() > 0.35
    assert np.median(rot.length(np.diff(paws, axis=0))[down]) * FPS < 0.05 * TROT_SPEED * leg


def test_a_snake_needs_to_be_told_its_speed_and_bends_along_the_path():
    empty_scene()
    snake = creature_rigs.snake()
    action = keyed(snake, "Glide", Motion.at_rest(Rig.of(snake).anatomy.skeleton, times_of(1)))
    with pytest.raises(PoiseError, match="give a cycle in place its speed"):
        poise.match(snake, [action], PATH)
    assert snake.animation_data is None
    poise.match(snake, [{"action": action, "speed": 0.7}], PATH)
    assert off_path(motion_of(snake).positions[LAST // 2], PATH).max() < 0.08


def test_bad_arguments_are_named_and_change_nothing(human):
    rig, actions = human
    other = creature_rigs.snake()
    foreign = keyed(other, "Glide", Motion.at_rest(Rig.of(other).anatomy.skeleton, times_of(1)))
    refusals = {
        "library is empty": {"actions": []},
        "has no action 'Swim'": {"actions": ["Swim"]},
        '"Glide" does not animate': {"actions": [foreign]},
        "Nothing in the library travels": {"actions": "Idle"},
        "detail 'pace'": {"actions": [{"action": "Walk", "pace": 1}]},
        "frames 9 to 2": {"actions": [{"action": "Walk", "start": 9, "end": 2}]},
        "no path": {"path": None},
        "zero length": {"path": [(1, 1, 0), (1, 1, 5)]},
        "The path is": {"path": "Path"},
        "moves with": {"path": rig},
        "speed is nan": {"speed": float("nan")},
        "speed is 0": {"speed": 0},
        'tag "swim"': {"tags": {40: "swim"}, "end": LAST},
        "tags are 3": {"tags": 3},
        "`ends` is": {"ends": "loop"},
        "too few": {"end": 2},
        "too long": {"end": 10**6},
        "a path for each": {"armature": [rig, other], "path": [PATH]},
        "needs an armature": {"armature": []},
    }
    for message, arguments in refusals.items():
        with pytest.raises(PoiseError, match=message):
            poise.match(**{"armature": rig, "actions": actions, "path": PATH} | arguments)
    assert rig.animation_data is None and len(bpy.data.actions) == 3
    assert not any(action.use_fake_user for action in actions)


def test_the_operator_takes_the_panel_in_one_undo_step(human):
    rig, _ = human
    chosen, name = bpy.context.scene.poise_match, rig.name
    bpy.context.view_layer.objects.active = rig
    with pytest.raises(RuntimeError, match="library is empty"):
        bpy.ops.poise.match()
    bpy.ops.poise.add_to_library(all=True)
    bpy.ops.poise.add_to_library()
    bpy.ops.poise.remove_from_library()
    assert [one.action.name for one in chosen.library] == ["Idle", "Walk"]
    with pytest.raises(RuntimeError, match="no path"):
        bpy.ops.poise.match()

    twin = twin_of(rig, (5, 0, 0))
    for one in (twin, add_curve(PATH + np.array([5, 0]), "Far"), add_curve(PATH, "Near")):
        one.select_set(True)
    chosen.crowd, bpy.context.scene.frame_end = True, 20
    bpy.context.scene.timeline_markers.new("#walk", frame=5)
    bpy.ops.ed.undo_push()
    assert bpy.ops.poise.match("EXEC_DEFAULT", True) == {"FINISHED"}
    last = max(generated_frames(twin))
    assert last > 60 and np.allclose(play(twin, [last], ["hips"])[0, 0, :2], PATH[-1] + (5, 0), atol=0.05)
    assert key_at(curve_of(rig, HEAD_TURN), 1).type == "GENERATED"

    layout = Mock(**{"panel.return_value": (Mock(), Mock())})
    panel.POISE_PT_match.fill(None, layout, bpy.context)
    assert layout.row().operator.call_args_list[0].args == ("poise.match",)
    assert all(option.description for option in bpy.ops.poise.match.get_rna_type().properties)
    bpy.ops.ed.undo()
    assert bpy.data.objects[name].animation_data is None and len(bpy.data.actions) == 2
    bpy.context.scene.poise_match.version = settings.VERSION + 1
    with pytest.raises(RuntimeError, match="newer Poise"):
        bpy.ops.poise.match()
