import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import bpy
import poise
import pytest
from keyed_shots import blocked, character, curves_of, generated_frames, go_to, millimetres, own_keys, where
from poise.addon import api
from poise.addon.scene import record
from poise.addon.ui import menu, settings

OPERATORS = ("auto_pose", "inbetween", "physics", "update", "revert", "keep_result")


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()
    assert not hasattr(bpy.types.Scene, "poise") and not hasattr(bpy.types, "POISE_PT_pose")


def select(rig, *names):
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    for name in names:
        bone = rig.pose.bones[name]
        (bone if hasattr(bone, "select") else bone.bone).select = True
        rig.data.bones.active = bone.bone


def passes_of(rig):
    return record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle).passes


def test_enabling_loads_no_scipy():
    script = (
        "import os, sys, conftest, bpy, poise; poise.register(); "
        "os._exit(any(name.startswith(('scipy', 'poise.model_server.network')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=False).returncode == 0


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_have_tooltips_and_say_why_they_are_disabled(name):
    operator = getattr(bpy.ops.poise, name)
    details = operator.get_rna_type()
    assert details.description and all(option.description for option in details.properties)
    assert operator.bl_options == {"REGISTER", "UNDO"}
    bpy.context.view_layer.objects.active = None
    with pytest.raises(RuntimeError, match="Select a character"):
        operator()


def test_every_operator_of_a_tool_is_in_a_menu_for_f3():
    layout = Mock()
    for one in menu.CLASSES:
        one.draw(Mock(layout=layout), bpy.context)
    listed = {call.args[0].removeprefix("poise.") for call in layout.operator.call_args_list}
    assert {*OPERATORS, *api.__all__} - {"add_character", "add_wolf"} <= listed <= set(dir(bpy.ops.poise))


def test_buttons_name_what_is_missing():
    character()
    with pytest.raises(RuntimeError, match="has no keys"):
        bpy.ops.poise.inbetween()
    blocked([1])
    with pytest.raises(RuntimeError, match="no passes yet"):
        bpy.ops.poise.revert()
    with pytest.raises(RuntimeError, match=r"^Error: .* only one key pose"):
        bpy.ops.poise.inbetween()
    bpy.context.scene.poise.version = settings.VERSION + 1
    with pytest.raises(RuntimeError, match="newer Poise"):
        bpy.ops.poise.auto_pose()


@pytest.mark.parametrize(
    ("group", "operator"),
    [
        ("poise_inbetween", "inbetween"),
        ("poise_physics", "physics"),
        ("poise_physics", "set_jump_height"),
        ("poise_workflow", "unbake"),
        ("poise_generate", "generate"),
        ("poise_capture", "capture"),
        ("poise_ground", "pin_interval"),
        ("poise_ragdoll", "ragdoll"),
        ("poise_match", "match"),
    ],
)
def test_a_tool_refuses_its_settings_from_a_newer_poise(group, operator):
    rig = blocked()
    before, stored = curves_of(rig), getattr(bpy.context.scene, group)
    stored.version = 99
    with pytest.raises(RuntimeError, match="settings were saved by a newer Poise"):
        getattr(bpy.ops.poise, operator)()
    assert curves_of(rig) == before and stored.version == 99


def test_each_tool_is_one_undo_step_that_takes_the_record_along():
    blocked()
    bpy.ops.ed.undo_push()
    states = [curves_of(bpy.context.object)]
    for name in ("inbetween", "physics", "revert"):
        assert getattr(bpy.ops.poise, name)("EXEC_DEFAULT", True) == {"FINISHED"}
        states.append(curves_of(bpy.context.object))
    for count in (2, 1):
        bpy.ops.ed.undo()
        assert curves_of(bpy.context.object) == states[count] and len(passes_of(bpy.context.object)) == count
    bpy.ops.poise.revert()
    assert curves_of(bpy.context.object) == states[0]


def test_options_come_from_the_sidebar_unless_given():
    rig = blocked()
    bpy.ops.mesh.primitive_plane_add()
    chosen = bpy.context.scene.poise
    chosen.floor, chosen.use_range, chosen.start, chosen.end = bpy.context.object, True, 11, 21
    bpy.context.view_layer.objects.active = rig
    bpy.ops.poise.inbetween(end=31)
    (remembered,) = passes_of(rig)
    assert (remembered.start, remembered.end, remembered.settings["floor"]["object"]) == (11, 31, "Plane")
    assert min(generated_frames(rig)) > 11 and chosen.version == settings.VERSION


def test_the_update_button_runs_the_passes_again():
    rig = blocked()
    poise.inbetween(rig)
    before = curves_of(rig)
    assert bpy.ops.poise.update() == {"FINISHED"} and curves_of(rig) == before


def test_keep_result_forgets_even_a_damaged_record():
    rig = blocked()
    bpy.ops.poise.inbetween()
    result = curves_of(rig)
    next(iter(rig.animation_data.action[record.PROPERTY].values()))["outline"] = "{"
    bpy.ops.poise.keep_result()
    assert curves_of(rig) == result and not passes_of(rig)


def test_auto_pose_holds_the_selection_and_the_feet_and_poses_the_rest():
    rig = character()
    rig.pose.bones["upper_arm.L"].rotation_quaternion = (0.8, 0.6, 0, 0)
    select(rig, "index.1.L", "hand.L")
    held, other = where(rig, ["hand.L", "foot.L", "foot.R"]), where(rig, ["hand.R"])
    bpy.ops.poise.auto_pose()
    assert millimetres(where(rig, ["hand.L", "foot.L", "foot.R"]), held) < 1
    assert millimetres(where(rig, ["hand.R"]), other) > 20 and rig.animation_data is None


def test_auto_pose_to_the_cursor_and_to_given_targets():
    rig = character()
    bpy.context.scene.cursor.location = point = (0.3, -0.4, 0.6)
    with pytest.raises(RuntimeError, match="No joint of the body is active"):
        bpy.ops.poise.auto_pose(to_cursor=True)
    select(rig, "hand.L")
    bpy.ops.poise.auto_pose(to_cursor=True)
    assert millimetres(where(rig, ["hand.L"]), point) < 1
    bpy.ops.poise.auto_pose(targets=[{"name": "hand.L", "location": (0.3, -0.4, 1.0), "use": True}])
    assert millimetres(where(rig, ["hand.L"]), (0.3, -0.4, 1.0)) < 1


def test_auto_pose_respects_auto_keying():
    rig = blocked([1])
    tools = bpy.context.scene.tool_settings
    tools.use_keyframe_insert_auto = True
    for frame, mode, keyed in ((5, "REPLACE_KEYS", {1}), (9, "ADD_REPLACE_KEYS", {1, 9})):
        go_to(frame)
        tools.auto_keying_mode = mode
        bpy.ops.poise.auto_pose()
        assert {frame for *_, frame in own_keys(rig)} == keyed
