"""Mappings of real armatures: storing, correcting, presets and the Rig panel."""

import csv
import json
from types import SimpleNamespace
from unittest.mock import MagicMock

import bpy
import poise
import pytest
from convention_rigs import CONVENTIONS, build, make_armature, mixamo
from poise import PoiseError
from poise.addon.scene import mapping
from poise.addon.ui.rig_panel import POISE_PT_rig

SCORED = ("head", "hand.L", "foot.L", "foot.R")


@pytest.fixture
def rig():
    bpy.ops.wm.read_homefile(use_empty=True)
    return make_armature(build(mixamo("mixamorig:"))[0])


@pytest.fixture
def registered():
    poise.register()
    yield
    poise.unregister()


def scored_bones_with_and_without_names(armature):
    named = mapping.mapping_of(armature)
    old_names = {}
    for place, bone in enumerate(armature.data.bones[:]):
        old_names[f"b{place}"] = bone.name
        bone.name = f"b{place}"
    nameless = mapping.mapping_of(armature)
    return [named[role] for role in SCORED], [old_names[nameless[role]] for role in SCORED]


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def panel_buttons():
    """Each button that the Rig panel draws, as (operator, options). Without a window, the layout is a recorder."""
    layout = MagicMock()
    for part in (layout.row, layout.column, layout.split, layout.box):
        part.return_value = layout
    layout.panel.return_value = layout, layout
    context = SimpleNamespace(active_object=bpy.context.active_object, region=SimpleNamespace(width=300))
    context.scene, context.preferences = bpy.context.scene, SimpleNamespace(system=SimpleNamespace(ui_scale=1))
    POISE_PT_rig.fill(None, layout, context)
    return [(call.args[0], call.kwargs) for call in layout.operator.call_args_list]


def test_other_peoples_rigs(shared):
    for file, *bones in list(csv.reader((shared / "rigs/humanoids.csv").read_text().splitlines()))[1:]:
        bpy.ops.wm.read_homefile(use_empty=True)
        openers = {"blend": bpy.ops.wm.open_mainfile, "fbx": bpy.ops.import_scene.fbx}
        openers.get(file.rpartition(".")[2], bpy.ops.import_scene.gltf)(filepath=str(shared / "rigs" / file))
        armature = max((item for item in bpy.data.objects if item.type == "ARMATURE"), key=lambda a: len(a.data.bones))
        bpy.data.batch_remove(bpy.data.actions)  # renaming a bone would search them all
        assert scored_bones_with_and_without_names(armature) == (bones, bones), file


def test_rigify_is_mapped_to_its_deforming_bones():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bones = mapping.mapping_of(bpy.context.object)
    assert bones.pop("root") == "root" and all(name.startswith("DEF-") for name in bones.values())
    expected = ["DEF-spine.006", "DEF-hand.L", "DEF-foot.L", "DEF-foot.R"]
    assert scored_bones_with_and_without_names(bpy.context.object) == (expected, expected)


def test_rigifys_full_human_has_its_face_and_palms_told_from_head_and_hands():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module="rigify")
    bpy.ops.object.armature_human_metarig_add()
    assert mapping.mapping_of(bpy.context.object)["little.3.R"] == "f_pinky.03.R"
    expected = ["spine.006", "hand.L", "foot.L", "foot.R"]
    assert scored_bones_with_and_without_names(bpy.context.object) == (expected, expected)


def test_looking_writes_nothing_and_map_rig_stores_a_version(rig):
    assert mapping.mapping_of(rig)["hips"] == "mixamorig:Hips" and not rig.data.keys()
    assert poise.map_rig(rig) == json.loads(rig.data["poise_mapping"])["bones"]
    rig.data["poise_mapping"] = rig.data["poise_mapping"].replace('"version": 1', '"version": 2')
    with pytest.raises(PoiseError, match="Update Poise"):
        mapping.mapping_of(rig)


def test_a_single_bone_and_a_mesh_are_refused_unchanged(rig):
    bpy.ops.object.armature_add()
    with pytest.raises(PoiseError, match=r"hips, head, upper_arm\.L"):
        poise.map_rig(bpy.context.object)
    assert not bpy.context.object.data.keys()
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(PoiseError, match="not an armature"):
        poise.map_rig(bpy.context.object)


def test_corrections_survive_saving_renaming_and_edits(rig, tmp_path):
    mapping.choose(rig, {"head": "mixamorig:HeadTop_End"})
    reopen(tmp_path / "shot.blend")
    rig = bpy.data.objects["Rig"]
    rig.data.bones["mixamorig:HeadTop_End"].name = '頭 "1"'
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("mixamorig:LeftToe_End", "mixamorig:LeftToeBase"):
        rig.data.edit_bones.remove(rig.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="OBJECT")
    bones = mapping.mapping_of(rig)
    assert bones["head"] == '頭 "1"' and "toe.L" not in bones


def test_an_override_reads_the_librarys_mapping_and_keeps_its_own_corrections(rig, tmp_path):
    mapping.choose(rig, {"toe.L": ""})
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Rig"]
    bpy.context.scene.collection.objects.link(linked := wanted.objects[0])
    assert "toe.L" not in poise.map_rig(linked)
    override = linked.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    mapping.choose(override, {"toe.R": ""})
    reopen(tmp_path / "shot.blend")
    assert not {"toe.L", "toe.R"} & mapping.mapping_of(bpy.data.objects["Rig", None]).keys()


def test_a_preset_carries_corrections_to_a_rig_with_another_prefix(rig, registered, tmp_path):
    path = tmp_path / "骨.json"
    bpy.ops.poise.assign_bone(role="head", bone="mixamorig:HeadTop_End")
    bpy.ops.poise.assign_bone(role="toe.L", bone="")
    bpy.ops.poise.save_rig_preset(filepath=str(path))
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-16")
    other = make_armature(build(mixamo("mixamorig1:"))[0])
    bpy.ops.poise.load_rig_preset(filepath=str(path))
    assert mapping.mapping_of(other) == {r: n.replace(":", "1:") for r, n in mapping.mapping_of(rig).items()}
    bpy.ops.poise.map_rig(reset=True)
    assert mapping.mapping_of(other)["head"] == "mixamorig1:Head"

    stranger = make_armature(build(CONVENTIONS["MMD"])[0])
    with pytest.raises(RuntimeError, match="is for another rig"):
        bpy.ops.poise.load_rig_preset(filepath=str(path))
    assert not stranger.data.keys()


def test_a_bone_or_role_that_does_not_exist_is_refused(rig):
    for choice, message in (({"head": "Nose"}, 'no bone "Nose"'), ({"tail": "mixamorig:Hips"}, "not a role")):
        with pytest.raises(PoiseError, match=message):
            mapping.choose(rig, choice)


def test_the_panel_marks_doubts_until_they_are_confirmed(rig, registered):
    for place, bone in enumerate(rig.data.bones[:]):
        bone.name = f"b{place}"
    head = mapping.mapping_of(rig)["head"]
    assert {options["text"] for _, options in panel_buttons() if options["icon"] == "ERROR"} == {head}
    bpy.ops.poise.confirm_mapping()
    assert not [options for _, options in panel_buttons() if options["icon"] == "ERROR"]
    assert mapping.mapping_of(rig)["head"] == head


def test_the_panel_offers_a_way_out_of_a_damaged_mapping(rig, registered):
    rig.data["poise_mapping"] = "{"
    assert [operator for operator, _ in panel_buttons()] == ["poise.map_rig"]
    bpy.ops.poise.map_rig(reset=True)
    assert mapping.mapping_of(rig)["head"] == "mixamorig:Head"
