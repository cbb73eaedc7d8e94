"""The tools beside physics and the ragdoll, on creatures."""

from unittest.mock import MagicMock

import bpy
import creature_rigs as rigs
import creature_shots as shots
import numpy as np
import poise
import pytest
import sets
from built_rigs import empty_scene
from ground_fit import add_mesh, ground_heights
from poise.addon.scene.rig import Rig
from poise.addon.ui.weight import panel
from poise.model_server.creatures.gait.paws import paw_points
from poise.model_server.motion import rotations as rot
from test_creature_physics import made


@pytest.fixture
def addon():
    poise.register()
    yield
    poise.unregister()


def walking(kind):
    armature = made(kind)
    return shots.key_motion(armature, shots.walk(Rig.of(armature).creature))


def ramp(degrees):
    return add_mesh(
        sets.profile(np.array([(-3, -3), (9, 9)]) * (1, np.tan(np.radians(degrees))), np.zeros(3), -np.eye(3)[1])
    )


def test_a_dogs_tail_and_ears_swing_after_physics_and_its_body_does_not():
    armature = shots.keyed_leap(made("dog"), air=14)
    assert sorted(chain["preset"] for chain in poise.find_chains(armature)) == ["ears", "ears", "tail"]
    poise.physics(armature)
    body, before = Rig.of(armature).creature, shots.played(armature)
    poise.secondary_motion(armature)
    moves, tail = rot.length(shots.played(armature).positions - before.positions)[..., 0], body.chains[0].joints
    assert moves[:, tail[-1]].max() > 0.1 and np.delete(moves, tail, axis=1).max() < 1e-4
    after = shots.played(armature)
    poise.update(armature)
    np.testing.assert_allclose(shots.played(armature).positions, after.positions, atol=1e-4)


def test_chains_are_found_and_named_by_structure():
    bird = made("bird")
    assert poise.find_chains(bird) == [{"bones": ["c1", "c2", "c3"], "preset": "tail"}]
    assert [chain["bones"][0] for chain in poise.find_chains(bird, "wings")] == ["d1.L", "d1.R"]
    with pytest.raises(poise.PoiseError, match="creature"):
        poise.find_chains(bird, "arms")
    assert poise.find_chains(made("snake"))[0]["bones"] == [f"body{at}" for at in range(9, 13)]


def test_a_snake_whose_whole_body_swings_stays_on_the_floor(shared):
    snake = rigs.load(shared / "rigs/mesh2motion/snake-animations.glb")
    rigs.play(snake, None)
    before = Rig.of(snake).read(np.arange(9)).motion
    shots.key_motion(snake, before, (0, 8))
    poise.secondary_motion(snake)
    assert np.abs(shots.played(snake).positions - before.positions).max() < 0.03 * Rig.of(snake).creature.size


@pytest.mark.parametrize(("kind", "degrees"), [("dog", 20), ("dog", -20), ("spider", 20)])
def test_paws_stand_on_a_slope_and_the_trunk_follows_it(kind, degrees):
    armature = walking(kind)
    body, flat, ground = Rig.of(armature).creature, shots.played(armature), ramp(degrees)
    assert not poise.adapt_to_ground(armature, ground).notes
    motion = shots.played(armature)
    paws, stands = paw_points(body, motion), paw_points(body, flat)[..., 2] < 1e-4
    heights = paws[..., 2] - ground_heights(ground, paws.reshape(-1, 3)).reshape(stands.shape)
    assert np.abs(heights * stands)[:-1].max() < 0.01 and heights.min() > -0.01
    assert rot.length(np.diff(paws, axis=0))[stands[1:] & stands[:-1]].max() < 0.003
    assert np.degrees(np.arcsin(-motion.rotations[8:-8, 0, 2, 1])).mean() == pytest.approx(degrees, abs=4)


def test_ground_refuses_what_it_cannot_do():
    with pytest.raises(poise.PoiseError, match="Highest Step"):
        poise.adapt_to_ground(walking("dog"), ramp(10), highest_step=0.1)
    snake = made("snake")
    shots.key_motion(snake, Rig.of(snake).read(np.arange(5)).motion)
    with pytest.raises(poise.PoiseError, match="no legs"):
        poise.adapt_to_ground(snake, ramp(10))


@pytest.mark.parametrize("joint", ["front_paw.L", "head", "hips", "tail.5"])
def test_a_pinned_joint_follows_its_prop_while_the_paws_stay(joint):
    armature = made("dog")
    body = Rig.of(armature).creature
    shots.key_motion(armature, Rig.of(armature).read(np.arange(24)).motion, (0, 23))
    before, way = shots.played(armature), np.array([0.03, -0.06, 0.12 if "paw" in joint else -0.08])
    bpy.context.scene.collection.objects.link(prop := bpy.data.objects.new("Prop", None))
    for frame, share in ((6, 0), (16, 1)):
        prop.location = share * way
        prop.keyframe_insert("location", frame=frame)
    assert not poise.pin_interval(armature, joint, prop, 6, 16).notes
    moves, pinned = shots.played(armature).positions - before.positions, body.skeleton.index[joint]
    np.testing.assert_allclose(moves[16, pinned], way, atol=0.003)
    assert rot.length(moves[:, [paw for paw in body.feet if paw != pinned]]).max() < 0.004


def rising_prop():
    bpy.context.scene.collection.objects.link(prop := bpy.data.objects.new("Prop", None))
    for frame, height in ((0, 0), (10, 0.1), (20, 0)):
        prop.location.z = height
        prop.keyframe_insert("location", frame=frame)
    return prop


def test_a_paw_that_key_poses_pin_follows_its_prop_between_them():
    armature, prop = made("dog"), rising_prop()
    for frame in (0, 20):
        bpy.context.scene.frame_set(frame)
        poise.auto_pose(armature, {}, pins={"front_paw.L": prop}, key=True)
    assert not poise.follow_pins(armature, 0, 20).notes
    rig = Rig.of(armature)
    paws = rig.read(np.array([0.0, 10])).motion.positions[:, rig.creature.feet]
    rises = [0.1 * (rig.creature.skeleton.names[paw] == "front_paw.L") * rot.UP for paw in rig.creature.feet]
    np.testing.assert_allclose(paws[1] - paws[0], rises, atol=0.003)


def test_a_pin_on_a_removed_limb_is_named_and_holds_up_no_other_tool():
    armature = walking("dog")
    poise.pin_interval(armature, "tail.5", rising_prop(), 6, 10)
    poise.set_limb(armature, ["tail1"], None)
    with pytest.raises(poise.PoiseError, match=r"pinned joint tail\.5 has no bone"):
        poise.update(armature)
    assert any("Pin was skipped" in note for note in poise.physics(armature).notes)


def test_a_dense_walk_unbakes_close_to_itself():
    armature = walking("dog")
    before = shots.played(armature)
    poise.unbake(armature)
    curves = armature.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    assert sum(len(curve.keyframe_points) for curve in curves) < 0.5 * len(curves) * len(before)
    assert rot.length(shots.played(armature).positions - before.positions).max() < 0.03


@pytest.mark.usefixtures("addon")
@pytest.mark.parametrize("kind", ["dog", "snake"])
def test_previews_show_a_creature(kind):
    empty_scene()
    armature = getattr(rigs, kind)()
    if kind == "dog":
        shots.keyed_leap(armature, air=14)
    else:
        shots.key_motion(armature, Rig.of(armature).read(np.arange(9)).motion, (0, 8))
    poise.show_previews()
    shown = poise.refresh_previews(armature)
    assert shown.ghost and len(shown.weight.flights) == (kind == "dog")
    assert all("stays as keyed" in note or "jump" in note for note in shown.notes), shown.notes
    assert kind == "snake" or "foreleg3.L" in shown.trails


@pytest.mark.usefixtures("addon")
def test_the_mass_panel_lists_a_creatures_limbs(monkeypatch):
    armature = made("dog")
    bpy.ops.poise.weigh(source="SKELETON")
    bpy.context.scene.poise_physics.mass = 35
    assert sum(poise.weigh(armature).values()) == pytest.approx(35)
    layout = MagicMock()
    layout.panel.return_value = layout, layout
    layout.row.return_value = layout.column.return_value = layout
    monkeypatch.setattr(panel, "draw_ghost_controls", MagicMock())
    panel.POISE_PT_physics.fill(None, layout, bpy.context)
    buttons = [call.kwargs["text"] for call in layout.operator.call_args_list if call.args == ("poise.set_mass",)]
    assert [text.partition(":")[0] for text in buttons][-2:] == ["Right Hind Leg", "Tail"]
    layout.split.assert_not_called()
