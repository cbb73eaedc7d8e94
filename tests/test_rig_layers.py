"""Writing the active action of an NLA stack."""

import bpy
import numpy as np
import poise
import pytest
from built_rigs import FRAMES, empty_scene, joint_bones, key_at_random, land, other_motion, plain, worst
from keyed_shots import bag_of, go_to, where
from poise.addon.scene.rig import Rig

EXACT = 1e-4  # leg lengths
SOME = ["hips", "upper_arm.L", "thigh.R"]


@pytest.fixture
def armature():
    empty_scene()
    armature = plain()
    for name in ("spine", "thigh.R"):
        armature.pose.bones[name].rotation_mode = "YZX"
    key_at_random(armature)
    push_down(armature)
    key_at_random(armature, SOME, seed=1)
    return armature


def push_down(armature, blend="REPLACE"):
    data = armature.animation_data
    strip = data.nla_tracks.new().strips.new("Strip", 1, data.action)
    strip.blend_type, data.action = blend, None
    return strip


def tweak(armature, strip, *, full_stack=False):
    """Enter tweak mode as the NLA editor does, since only its operator offers the full stack."""
    for track in armature.animation_data.nla_tracks:
        track.select = track.strips[0].select = track.strips[0] == strip
        if track.select:
            armature.animation_data.nla_tracks.active = track
    area = bpy.context.screen.areas[0]
    area.type = "NLA_EDITOR"
    area.spaces.active.dopesheet.show_only_selected = False
    with bpy.context.temp_override(area=area):
        bpy.ops.nla.tweakmode_enter(use_upper_stack_evaluation=full_stack)
    assert armature.animation_data.action == strip.action


@pytest.mark.parametrize("influence", [1, 0.7])
@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE", "ADD", "SUBTRACT"])
def test_keys_allow_for_the_actions_blend_and_influence(armature, blend, influence):
    armature.animation_data.action_blend_type, armature.animation_data.action_influence = blend, influence
    present = Rig.of(armature).read(FRAMES).channels
    for curve in bag_of(armature).fcurves:
        assert np.allclose(present[curve.data_path, curve.array_index], list(map(curve.evaluate, FRAMES)), atol=5e-3)
    assert worst(land(armature)[0]) < EXACT


def test_a_pose_over_a_combine_layer_shows_at_once(armature):
    armature.animation_data.action_blend_type, armature.animation_data.action_influence = "COMBINE", 0.8
    go_to(4)
    rig = Rig.of(armature)
    sample = rig.read(None)
    wanted = other_motion(rig.body, sample.motion)
    rig.set_pose(rig.solve(sample, wanted))
    assert np.allclose(where(armature, joint_bones(rig)), wanted.positions[0], atol=EXACT)


@pytest.mark.parametrize("blend", ["REPLACE", "COMBINE"])
def test_a_moved_scaled_and_fading_strip_in_tweak_mode(armature, blend):
    strip = push_down(armature, blend)
    strip.frame_start_ui, strip.scale, strip.blend_in = -5, 2, 8
    tweak(armature, strip)
    assert worst(land(armature, np.array([1.0, 4.5, 9.0]))[0]) < EXACT
    assert armature.animation_data.use_tweak_mode


@pytest.mark.parametrize("full_stack", [False, True])
def test_tweaking_below_a_combine_strip(armature, full_stack):
    push_down(armature, "COMBINE")
    tweak(armature, armature.animation_data.nla_tracks[0].strips[0], full_stack=full_stack)
    assert worst(land(armature)[0]) < EXACT


def test_tweaking_below_a_strip_that_replaces_it_is_refused(armature):
    push_down(armature).name = "Cover"
    tweak(armature, armature.animation_data.nla_tracks[0].strips[0], full_stack=True)
    with pytest.raises(poise.PoiseError, match='"Cover" plays over'):
        land(armature)


def test_an_action_that_does_not_play_is_refused(armature):
    armature.animation_data.action_influence = 0
    with pytest.raises(poise.PoiseError, match="no influence"):
        poise.inbetween(armature)
    armature.animation_data.nla_tracks[0].is_solo = True
    with pytest.raises(poise.PoiseError, match="soloed"):
        poise.inbetween(armature)
