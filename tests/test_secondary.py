from unittest.mock import Mock

import bpy
import numpy as np
import poise
import pytest
import sets
from built_rigs import empty_scene, rigify
from ground_fit import add_mesh
from keyed_shots import bag_of, curve_of, curves_of, generated_frames, key_at, millimetres, nudge, own_keys
from poise.addon.scene import record
from poise.addon.ui.follow_through.panel import POISE_PT_secondary
from poise.addon.ui.terrain.panel import POISE_PT_ground
from retarget_slide import add_armature
from secondary_motion import add_chain, depths, dressed, played, repeat, romping, running, seam
from walks import performing, plank, walk

FRAMES = range(25)


def dangling(scale=1.0, mode="QUATERNION"):
    """No humanoid: a bone that is jerked sideways, with a chain that hangs from it."""
    empty_scene()
    scene = bpy.context.scene
    scene.collection.objects.link(armature := bpy.data.objects.new("Lamp", bpy.data.armatures.new("Lamp")))
    scene.render.fps, scene.frame_start, scene.frame_end, armature.scale = 24, 0, 24, [scale] * 3
    add_chain(armature, "hook", None, (0, 0, 1), (0, 0.1, 0), 1)
    names = add_chain(armature, 'cord "a"', "hook.0", (0, 0, 0), (0, 0.03, -0.12), 4)
    for frame, across in ((0, 0), (8, 0.2)):
        armature.pose.bones["hook.0"].location.x = across
        armature.pose.bones["hook.0"].keyframe_insert("location", frame=frame)
    for name in names:
        armature.pose.bones[name].rotation_mode = mode
    return armature, names


def tip(armature, names, frames=FRAMES):
    return played(armature, names[-1:], frames)[:, 0, 1]


def tools_of(rig):
    data = rig.animation_data
    return [item.tool for item in record.load_outline(data.action, data.action_slot.handle).passes]


@pytest.fixture(scope="module")
def plain_swing():
    armature, names = dangling()
    poise.secondary_motion(armature, chains={"bones": names[0], "preset": "hair"})
    return tip(armature, names)


def test_the_frame_rate_does_not_matter_and_chains_stay_out_of_the_body_and_the_floor():
    swings = []
    for fps in (60, 30, 24):
        armature, chains = dressed(poise, fps, 1.5, romping)
        poise.secondary_motion(armature)
        swings.append(played(armature, [chain[-1] for chain in chains], range(0, fps * 3 // 2, fps // 6)))
    assert millimetres(swings[0], swings[1]) < 10 and millimetres(swings[0], swings[2]) < 10
    assert max(depths(armature, chains, range(12, 37, 2))) < 0.005
    poise.secondary_motion(armature, chains=[{"bones": one, "body": False, "floor": False} for one in chains])
    assert min(depths(armature, chains, range(12, 37, 2))) > 0.03


def test_a_cycle_loops_without_a_seam():
    armature, chains = dressed(poise, 24, 1, running)
    repeat(armature)
    bpy.context.scene.frame_end = 250
    poise.secondary_motion(armature, chains=chains[:2])
    jump, bend, usual = seam(armature, [chains[0][-1], chains[1][-1]], 24)
    assert jump < 1e-4 and bend < 1.2 * usual and max(generated_frames(armature)) == 24
    later, first = tip(armature, chains[0], (29, 5))
    assert millimetres(later, np.add(first, (0, -1.5, 0))) < 0.1


def test_it_runs_updates_and_reverts_without_a_humanoid(plain_swing):
    armature, names = dangling()
    source, stiff = curves_of(armature), tip(armature, names)
    for _ in range(2):
        poise.secondary_motion(armature, chains={"bones": names[0], "preset": "hair"})
    poise.update(armature)
    assert millimetres(tip(armature, names), plain_swing) < 0.01
    assert (plain_swing - stiff)[3, 0] < -0.02 and (plain_swing - stiff)[8:, 0].max() > 0.02, "it lags, then overshoots"
    with pytest.raises(poise.PoiseError, match="humanoid"):
        poise.physics(armature)
    poise.revert(armature)
    assert curves_of(armature) == source and millimetres(tip(armature, names), stiff) < 0.01


@pytest.mark.parametrize("mode", ["ZXY", "AXIS_ANGLE"])
def test_units_rotation_modes_and_mirroring_do_not_matter(plain_swing, mode):
    armature, names = dangling(100, mode)
    armature.scale.x, bpy.context.scene.unit_settings.scale_length = -100, 0.01
    poise.secondary_motion(armature, chains={"bones": names, "preset": "hair"})
    assert millimetres(tip(armature, names) * (-0.01, 0.01, 0.01), plain_swing) < 3


def test_a_chain_hangs_along_the_scenes_gravity_and_from_another_chain():
    armature, names = dangling()
    branch = add_chain(armature, "fork", names[1], (0, 0, 0), (0, -0.1, 0), 2)
    bpy.context.scene.gravity = (-9.81, 0, 0)
    poise.secondary_motion(armature, 8, 12, chains={"bones": names[0], "preset": "rope"}, loop=True)
    ends = played(armature, [names[-1], branch[-1]], [10])[0]
    assert (np.diff(ends, axis=1)[:, 0, 0] < -0.095).all()


def test_an_edit_to_a_chain_holds_and_stays_local():
    armature, chains = dressed(poise, 24, 1.5, romping)
    poise.secondary_motion(armature, chains="tail.0")
    before, curve = (
        tip(armature, chains[0], range(37)),
        curve_of(armature, ('pose.bones["tail.2"].rotation_quaternion', 1)),
    )
    frame = round(min((key.co.x for key in curve.keyframe_points), key=lambda at: abs(at - 12)))
    nudge(key_at(curve, frame), value=0.2)
    seen = tip(armature, chains[0], [frame])
    for _ in range(2):
        poise.update(armature)
        after = tip(armature, chains[0], range(37))
        assert millimetres(after[frame], seen) < 2 and millimetres(after[frame + 7 :], before[frame + 7 :]) < 5


def test_it_stays_after_later_passes_keeps_off_their_ground_and_meets_the_keys_at_a_ranges_ends():
    rig = performing(walk, seconds=1.5)
    tail = add_chain(rig, "tail", "hips", (0, 0.12, 0), (0, 0.15, -0.1), 6)
    stiff = tip(rig, tail, range(1, 38))
    poise.secondary_motion(rig, 8, 28, chains={"bones": tail, "preset": "rope"})
    part = tip(rig, tail, range(1, 38))
    assert millimetres(part[:8], stiff[:8]) < 0.1 and millimetres(part[27:], stiff[27:]) < 0.1 < millimetres(
        part, stiff
    )
    poise.adapt_to_ground(
        rig, add_mesh(sets.profile(sets.slope(-25, first=-1.5, length=9), np.zeros(3), -np.eye(3)[1]))
    )
    assert tools_of(rig) == ["ground", "secondary"]
    poise.secondary_motion(rig, chains={"bones": tail, "preset": "tail"})
    ends = played(rig, tail, range(1, 38, 4)).reshape(-1, 3)
    assert 0 < (ends[:, 2] - np.tan(np.radians(25)) * (ends[:, 1] - 1.5)).min() < 0.05


def test_loose_arms_lag_and_overshoot_on_rigify():
    empty_scene()
    rig = rigify()
    for frame, across in ((1, 0), (7, 0.5), (13, 0.5)):
        rig.pose.bones["root"].location.y = across
        rig.pose.bones["root"].keyframe_insert("location", frame=frame)
    names = ["ORG-upper_arm.L", "ORG-forearm.L", "DEF-hand.L", "DEF-foot.L"]
    before = played(rig, names, range(1, 14))
    assert not poise.secondary_motion(rig, 1, 13, chains="arms").notes
    moved = (played(rig, names, range(1, 14)) - before)[:, :, 0, 1]
    assert moved[2, 2] < -0.03 and moved[6:, 2].max() > 0.03 and np.abs(moved[:, 3]).max() < 1e-4
    assert any("hand_ik.L" in path for path, _ in curves_of(rig))


def test_hands_on_the_floor_are_not_loose():
    rig = performing(plank, seconds=1)
    before = played(rig, ["hand.L"], range(1, 25))
    poise.secondary_motion(rig, chains={"bones": "arms", "strength": 3})
    assert millimetres(played(rig, ["hand.L"], range(1, 25)), before) < 1


def test_a_rigify_tail_is_keyed_on_its_controls_although_each_copies_the_last():
    swings = []
    for is_generated in (False, True):
        armature, names = dangling()
        if is_generated:
            bpy.ops.preferences.addon_enable(module="rigify")
            armature.data.collections.new("Tail").rigify_ui_row = 1
            bpy.ops.object.mode_set(mode="EDIT")
            for name in names[1:]:
                armature.data.edit_bones[name].use_connect = True
            for place, name in enumerate(names):
                armature.data.collections["Tail"].assign(armature.data.edit_bones[name])
                armature.data.edit_bones[name].name = f"spine.{place}"
            bpy.ops.object.mode_set(mode="OBJECT")
            armature.pose.bones["hook.0"].rigify_type, first = "basic.super_copy", armature.pose.bones["spine.0"]
            first.rigify_type, first.rigify_parameters.copy_rotation_axes = "spines.basic_tail", (True, False, True)
            action = armature.animation_data.action
            bpy.ops.pose.rigify_generate()
            armature, names = bpy.context.object, ["DEF-spine.3"]
            armature.animation_data_create().action = action
            armature.animation_data.action_slot = action.slots[0]
            assert poise.find_chains(armature) == [{"bones": [f"spine.{n}" for n in range(4)], "preset": "tail"}]
        assert not poise.secondary_motion(armature, chains=None if is_generated else names[0]).notes
        swings.append(tip(armature, names))
    assert millimetres(*swings) < 4 and not any("DEF" in curve.data_path for curve in bag_of(armature).fcurves)


def test_an_imported_creatures_tail_is_found_and_swings(shared):
    empty_scene()
    rex = add_armature(str(shared / "rigs/quaternius/Trex.glb"))
    assert poise.find_chains(rex) == [{"bones": [f"Tail{n}" for n in range(1, 6)], "preset": "tail"}]
    rex.animation_data.action = next(action for action in bpy.data.actions if "Jump" in action.name)
    keys, before = own_keys(rex), tip(rex, ["Tail5"])
    assert not poise.secondary_motion(rex, 0, 24).notes
    swing = np.linalg.norm(tip(rex, ["Tail5"]) - before, axis=1)
    assert swing[0] < 1 < swing.max() < 8, "the thighs touch the thick root of this tail, and must not crumple it"
    poise.revert(rex)
    assert own_keys(rex) == keys


def test_bad_requests_are_named_and_change_nothing():
    armature, names = dangling()
    source, armature.pose.bones[names[3]].lock_rotation = curves_of(armature), [True] * 3
    for message, options in [
        ("looks like a tail", {}),
        ('no bone "wing"', {"chains": "wing"}),
        ("humanoid", {"chains": "arms"}),
        ("two chains", {"chains": [names[0], names[1]]}),
        ("locked", {"chains": [[names[3]]]}),
        ("0 chains", {"chains": []}),
        ("Give bone names", {"chains": 3}),
        ("bones are", {"chains": {"speed": 2}}),
        ("no preset", {"chains": {"bones": names[0], "preset": "fur"}}),
        ("speed is 0", {"chains": {"bones": names[0], "speed": 0}}),
        ("strength", {"chains": names[0], "strength": -1}),
        ("three numbers", {"chains": names[0], "wind": 3}),
        ("loop", {"chains": names[0], "loop": "yes"}),
    ]:
        with pytest.raises(poise.PoiseError, match=message):
            poise.secondary_motion(armature, **options)
    assert curves_of(armature) == source
    armature.pose.bones[names[1]].constraints.new("LIMIT_ROTATION").use_limit_x = True
    armature.pose.bones[names[1]].constraints[0].use_limit_z = True
    assert "does not follow" in poise.secondary_motion(armature, chains={"bones": names[0], "preset": "rope"}).notes[0]
    armature.data.bones[names[0]].name = "renamed"
    assert "renamed or deleted" in poise.update(armature).notes[0]


@pytest.fixture
def registered():
    poise.register()
    yield
    poise.unregister()


def test_the_sidebars_chains_ground_and_pin_reach_their_passes(registered):
    rig = performing(walk, seconds=0.5)
    tail, listed, ground = (
        add_chain(rig, "bone", "hips", (0, 0.12, 0), (0, 0.1, 0), 3),
        rig.poise_chains,
        bpy.context.scene.poise_ground,
    )
    with pytest.raises(RuntimeError, match="No bone is selected"):
        bpy.ops.poise.find_chains(source="SELECTED")
    bpy.ops.poise.find_chains()
    bpy.ops.poise.find_chains(source="ARMS")
    assert [(chain.bones.keys()[0], chain.preset) for chain in listed.chains] == [
        (tail[0], "tail"),
        ("upper_arm.L", "arms"),
        ("upper_arm.R", "arms"),
    ]
    listed.chains[2].speed = 4
    bpy.ops.poise.copy_chain_settings()
    bpy.ops.poise.remove_chain()
    listed.chains[0].preset = "ears"
    with pytest.raises(RuntimeError, match="There is no ground"):
        bpy.ops.poise.adapt_to_ground()
    ground.mesh = ground.target = add_mesh(sets.hills(np.zeros(3), count=9))
    ground.start, ground.end, ground.ease_in, ground.ease_out = 4, 6, 2, 2
    for name in ("adapt_to_ground", "pin_interval", "secondary_motion"):
        assert getattr(bpy.ops.poise, name)() == {"FINISHED"}
    _, pin, swing = record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle).passes
    assert (pin.start, pin.end) == (2, 8) and [chain["speed"] for chain in swing.settings["chains"]] == [3.5, 4]
    for panel in (POISE_PT_secondary, POISE_PT_ground):
        layout = Mock()
        layout.panel.return_value = layout, layout
        panel.fill(None, layout, bpy.context)
        shown = [call.args for call in layout.mock_calls if call[0].endswith("prop")]
        assert len(shown) > 10 and all(owner.bl_rna.properties[name].description for owner, name in shown)
