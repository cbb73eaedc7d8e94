"""The sidebar's promises, for every class that is registered."""

import json
from pathlib import Path

import bpy
import creature_rigs
import faces
import poise
import pytest
from keyed_shots import blocked, character
from poise.addon.ui import pose_panel
from poise.addon.ui.previews import watcher
from registered import added_properties, classes, operators, own_properties
from sidebar_drawing import all_shown_panels, controls_of, shown_panels

WORKFLOW = ["Rig", "Pose", "Animate", "Physics", "Face", "Link"]
MOST_AT_FIRST = 12  # controls on opening the tab
MOST_IN_A_PANEL = 12  # and on opening one panel


@pytest.fixture(scope="module", autouse=True)
def enabled():
    poise.register()
    yield
    poise.unregister()


def empty():
    bpy.ops.wm.read_homefile(use_empty=True)


def prop():
    empty()
    bpy.ops.mesh.primitive_cube_add()


def no_body():
    empty()
    bpy.ops.object.armature_add()


def edit_mode():
    character()
    bpy.ops.object.mode_set(mode="EDIT")


def pose_mode():
    character()
    bpy.ops.object.mode_set(mode="POSE")


def lone_face():
    faces.face()


def creature():
    bpy.context.view_layer.objects.active = creature_rigs.dog()
    bpy.ops.poise.map_rig(body="CREATURE")
    bpy.ops.object.mode_set(mode="POSE")


def from_a_newer_poise():
    blocked([1])
    for path in added_properties():
        owner = {"Scene": bpy.context.scene, "Object": bpy.context.object}.get(path.partition(".")[0])
        if hasattr(group := getattr(owner, path.partition(".")[2], None), "version"):
            group.version = 99


def in_full_use():
    """Each list has a row, and each check box is ticked."""
    rig, scene = blocked(), bpy.context.scene
    faces.add_mesh(faces.OCULUS, rig)
    bpy.context.view_layer.objects.active = rig
    tools = bpy.ops.poise
    tools.inbetween()
    tools.set_timing(frame=5, ease_in=0.5)
    tools.find_contacts()
    tools.physics(layer=True)
    tools.weigh()
    tools.set_support(part="hand", start=1, end=3)
    tools.find_chains(source="ARMS")
    tools.set_emotion(amount=0)
    for adds_a_row in (tools.add_hit, tools.add_to_library, tools.edit_gestures):
        adds_a_row()
    for name in (path.removeprefix("Scene.") for path in added_properties() if path.startswith("Scene.")):
        group = getattr(scene, name)
        for one in own_properties(group.bl_rna) if isinstance(group, bpy.types.PropertyGroup) else ():
            if one.type == "BOOLEAN" and one.identifier.startswith(("use_", "show_")):
                setattr(group, one.identifier, True)
    watcher.catch_up(rig, scene)


SCENES = [empty, prop, no_body, edit_mode, pose_mode, lone_face, character, creature, from_a_newer_poise, in_full_use]


@pytest.fixture(scope="module", params=SCENES)
def scene(request, enabled):
    request.param()


def every_control():
    return [one for kind in (*all_shown_panels(), *classes(bpy.types.Menu)) for one in controls_of(kind)]


def test_every_control_has_a_tooltip_and_none_is_greyed_without_a_reason(scene, monkeypatch):
    monkeypatch.setattr(pose_panel, "is_tool_active", lambda context: context.mode == "POSE")
    controls = every_control()
    assert len(controls) > 50
    assert not {one.name for one in controls if not one.described()}
    assert not {one.name for one in controls if one.layout.is_greyed}


def test_every_disabled_operator_says_why(scene):
    disabled = {name: operator for name, operator in operators().items() if not operator.poll()}
    assert disabled
    for name, operator in disabled.items():
        with pytest.raises(RuntimeError) as refusal:
            operator()
        reason = str(refusal.value).partition("poll() ")[2]
        assert len(reason.split()) >= 3 and "context is incorrect" not in reason, name


def test_every_operator_setting_and_choice_is_described():
    structs = [one.get_rna_type() for one in operators().values()]
    assert not [one.identifier for one in structs if not one.description or "undocumented" in one.description]
    structs += [one.bl_rna for kind in (bpy.types.PropertyGroup, bpy.types.AddonPreferences) for one in classes(kind)]
    settings = {f"{struct.identifier}.{one.identifier}": one for struct in structs for one in own_properties(struct)}
    settings |= {path: one for path, one in added_properties().items() if one.type != "POINTER"}
    assert len(settings) > 300 and not [name for name, one in settings.items() if not one.description]
    choices = [(name, item) for name, one in settings.items() for item in getattr(one, "enum_items", ())]
    assert not {name for name, item in choices if not item.description}


def test_the_panels_follow_the_work_and_lead_with_its_common_action():
    character()
    panels = {one.bl_label: one for one in shown_panels()}
    assert list(panels) == WORKFLOW[: max(len(panels), 5)]
    first = {title: controls_of(one, parts=["draw"])[0].name for title, one in panels.items()}
    common = ["map_rig", "start_tool", "inbetween", "physics", "lip_sync"]
    assert list(first.values())[:5] == [f"poise.{name}" for name in common]
    assert {one.bl_category for one in classes(bpy.types.Panel)} == {"Poise"}


def test_the_rest_starts_folded():
    character()
    counts = {one: len(controls_of(one, unfolds=False)) for one in all_shown_panels()}
    unfolded = [one for one in counts if not getattr(one, "bl_options", set()) & {"DEFAULT_CLOSED", "HIDE_HEADER"}]
    assert set(unfolded) <= set(shown_panels()) and sum(counts[one] for one in unfolded) <= MOST_AT_FIRST
    assert not {one.bl_label: count for one, count in counts.items() if count > MOST_IN_A_PANEL}


def test_without_a_character_the_sidebar_offers_one():
    prop()
    start = shown_panels()[0]
    assert start.bl_label == "Rig" and controls_of(start)[0].name == "poise.add_character"


def names():
    """What scripts, shortcuts and saved files refer to. released_names.json holds this for the last release."""

    def spelt(one):
        inner = own_properties(one.fixed_type) if one.type in ("POINTER", "COLLECTION") else []
        is_ours = inner and one.fixed_type.identifier.startswith("Poise")
        parts = [part for each in inner for part in spelt(each)] if is_ours else []
        items = getattr(one, "enum_items", ())
        # A file stores a setting's choice by its number.
        choices = [f"{one.identifier}={item.identifier}:{item.value}" for item in items]
        return [f"{one.identifier}:{one.type}", *choices, *(f"{one.identifier}.{part}" for part in parts)]

    found = {name: own_properties(one.get_rna_type()) for name, one in operators().items()}
    found |= {path: [one] for path, one in added_properties().items()}
    found |= {one.__name__: own_properties(one.bl_rna) for one in classes(bpy.types.AddonPreferences)}
    found |= {one.__name__: [] for kind in (bpy.types.Panel, bpy.types.Menu) for one in classes(kind)}
    return {name: [word for one in properties for word in spelt(one)] for name, properties in found.items()}


def test_released_names_still_work():
    released, now = json.loads(Path(__file__).with_name("released_names.json").read_text()), names()
    assert not released.keys() - now.keys()
    assert not {(name, word) for name, words in released.items() for word in words.split() if word not in now[name]}
