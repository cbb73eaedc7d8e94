from itertools import pairwise

import bpy
import numpy as np
import poise
import pytest
from poise.addon.character import body
from poise.model_server.rigs import roles
from scipy.spatial import KDTree


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


def skin_points(armature):
    skin = armature.children[0].evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([skin.matrix_world @ vertex.co for vertex in skin.data.vertices])


@pytest.mark.parametrize("unit", [1.0, 0.01])
def test_it_stands_at_its_location_and_is_an_adult_in_the_scene_units(unit):
    bpy.context.scene.unit_settings.scale_length = unit
    points = (skin_points(poise.add_character(location=(1, 2, 3))) - (1, 2, 3)) * unit
    assert [points[:, 2].min(), points[:, 2].max()] == pytest.approx([0, 1.75], abs=0.005)
    assert KDTree(points).query(points * (-1, 1, 1))[0].max() < 0.004


def test_every_bone_maps_to_the_role_of_its_name():
    armature = poise.add_character()
    assert poise.map_rig(armature) == {bone.name: bone.name for bone in armature.data.bones}
    assert {*roles.FINGER_ROLES, "toe.L", "toe.R"} <= set(armature.data.bones.keys())


def test_weights_sum_to_one_and_every_deforming_bone_has_some():
    armature = poise.add_character()
    skin = armature.children[0]
    np.testing.assert_allclose([sum(each.weight for each in vertex.groups) for vertex in skin.data.vertices], 1, 1e-5)
    assert set(skin.vertex_groups.keys()) == {bone.name for bone in armature.data.bones if bone.use_deform}


def test_the_mesh_is_closed_and_faces_outward():
    mesh = poise.add_character().children[0].data
    assert not mesh.validate()
    sides = {side for face in mesh.polygons for side in pairwise([*face.vertices, face.vertices[0]])}
    assert sides == {side[::-1] for side in sides}
    for part in body.parts():
        triangles = [face[:3] for face in part.surface.faces]
        assert np.linalg.det((part.surface.vertices - part.surface.vertices.mean(axis=0))[triangles]).sum() > 0


def test_a_strong_pose_stretches_no_edge_far():
    armature = poise.add_character()
    edges = np.array([edge.vertices[:] for edge in armature.children[0].data.edges])
    before = np.linalg.norm(np.diff(skin_points(armature)[edges], axis=1), axis=-1)
    generator = np.random.default_rng(0)
    for bone in armature.pose.bones:
        is_limb = bone.name.startswith(roles.ARM + roles.LEG[:3])
        bone.rotation_mode, bone.rotation_euler = "XYZ", generator.uniform(-1, 1, 3) * (2.0 if is_limb else 0.25)
    after = np.linalg.norm(np.diff(skin_points(armature)[edges], axis=1), axis=-1)
    assert np.abs(after - before).max() < 0.015


def test_a_second_one_is_added_from_edit_mode_and_a_hidden_collection():
    first = poise.add_character()
    bpy.context.scene.collection.children.link(bpy.data.collections.new("Hidden"))
    hidden = bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    hidden.hide_viewport = True
    bpy.ops.object.mode_set(mode="EDIT")
    second = poise.add_character()
    assert (bpy.context.mode, bpy.context.selected_objects) == ("OBJECT", [second])
    assert len(second.data.bones) == len(first.data.bones)


@pytest.mark.parametrize("location", [(0, 0), (0, 0, float("nan")), "abc", ("a", "b", "c"), None])
def test_a_bad_location_is_refused_and_adds_nothing(location):
    with pytest.raises(poise.PoiseError, match="three finite numbers"):
        poise.add_character(location=location)
    assert not bpy.data.objects


def test_the_wolf_stands_on_the_floor_and_maps_by_its_names():
    wolf = poise.add_wolf(location=(1, 2, 3))
    points, skin = skin_points(wolf) - (1, 2, 3), wolf.children[0]
    assert [points[:, 2].min(), points[:, 2].max()] == pytest.approx([0, 1], abs=0.01) and not skin.data.validate()
    assert poise.map_rig(wolf) == {name: name for name in set(wolf.data.bones.keys()) - {"jaw", "ear.L", "ear.R"}}
    assert sorted(chain["preset"] for chain in poise.find_chains(wolf)) == ["ears", "ears", "tail"]
    np.testing.assert_allclose([sum(each.weight for each in vertex.groups) for vertex in skin.data.vertices], 1, 1e-5)


def test_the_mannequins_shapes_move_only_its_face():
    basis, *shapes = poise.add_character().children[0].data.shape_keys.key_blocks
    rest = np.array([point.co for point in basis.data])
    for shape in shapes:
        moves = np.linalg.norm(np.array([point.co for point in shape.data]) - rest, axis=1)
        assert shape.value == 0 and 0.001 < moves.max() < 0.03 and rest[moves > 1e-5, 2].min() > 1.5, shape.name
