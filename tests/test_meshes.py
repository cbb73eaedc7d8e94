"""Reading chosen meshes of the scene."""

import bpy
import numpy as np
import pytest
from poise import PoiseError
from poise.addon.scene import meshes


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


def cube(**where):
    bpy.ops.mesh.primitive_cube_add(size=1, **where)
    return bpy.context.object


def read(chosen, frame=None, armature=None):
    return meshes.read_meshes(meshes.chosen_objects(meshes.choose_meshes(chosen), armature), frame)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_mesh_is_read_in_the_world_at_a_frame_with_its_modifiers(hidden):
    box = cube()
    box.modifiers.new("Array", "ARRAY").count = 3
    box.keyframe_insert("location", frame=1)
    box.location.z = 5
    box.keyframe_insert("location", frame=10)
    bpy.context.scene.frame_set(1)
    box.hide_viewport = hidden
    (mesh,) = read(box, 10)
    assert (mesh.name, len(mesh.triangles)) == ("Cube", 36)
    assert np.allclose(mesh.vertices.max(axis=0), (2.5, 0.5, 5.5))
    assert (bpy.context.scene.frame_current, box.location.z) == (1, 0)
    assert (len(bpy.data.scenes), len(bpy.data.objects)) == (1, 1)


def test_faces_of_a_mirrored_object_still_look_outward():
    box = cube()
    box.scale.x = -2
    a, b, c = meshes.joined(read(box)).transpose(1, 0, 2)
    assert (np.sum(np.cross(b - a, c - a) * a, axis=1) > 0).all()


def test_instances_and_text_count_once():
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(cube())
    bpy.ops.object.collection_instance_add(collection="Kit", location=(7, 0, 0))
    (mesh,) = read(bpy.context.object)
    assert np.allclose(mesh.vertices.mean(axis=0), (7, 0, 0))
    bpy.ops.object.text_add()
    assert [mesh.name for mesh in read(bpy.context.object)] == ["Text"]


def test_a_collection_leaves_out_the_character():
    bpy.ops.object.armature_add()
    rig, group = bpy.context.object, bpy.data.collections.new("Set")
    skin, hat, step = cube(), cube(), cube()
    skin.modifiers.new("Armature", "ARMATURE").object, hat.parent = rig, rig
    for item in (rig, skin, hat):
        group.objects.link(item)
    with pytest.raises(PoiseError, match="character's own"):
        read(group, armature=rig)
    group.objects.link(step)
    assert [mesh.name for mesh in read([group, step], armature=rig)] == [step.name]


def test_bad_choices_are_refused():
    bpy.ops.object.empty_add()
    empty, box = bpy.context.object, cube()
    for chosen, words in (("Cube", "Give a mesh"), ([], "Nothing"), (None, "Give a mesh"), (empty, "no surface")):
        with pytest.raises(PoiseError, match=words):
            meshes.choose_meshes(chosen)
    choice = meshes.choose_meshes(box)
    bpy.data.objects.remove(box)
    with pytest.raises(PoiseError, match="deleted"):
        meshes.choose_meshes(box)
    with pytest.raises(PoiseError, match="renamed or deleted"):
        meshes.chosen_objects(choice)
