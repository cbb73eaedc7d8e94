import bpy
import creature_rigs
import numpy as np
import poise
import pytest
from built_rigs import empty_scene, key_at_random, plain, rigify
from engine_files import Played, farthest, heads, import_again, points, shown
from io_scene_fbx import parse_fbx
from mathutils import Matrix
from poise.model_server.link import files
from scipy.spatial import KDTree

EXACT = 1e-4  # metres


@pytest.fixture(autouse=True)
def nine_frames():
    empty_scene()
    bpy.context.scene.frame_end = 9


def key(owner, path, **frames):
    for frame, value in frames.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=int(frame[1:]))


def add_box(rig, name, bone=None, shapes=(), at=(0.2, 0, 1.6)):
    bpy.ops.mesh.primitive_cube_add(size=0.1, location=at)
    box = bpy.context.object
    box.name, box.parent = name, rig
    if bone:
        box.modifiers.new("Armature", "ARMATURE").object = rig
        box.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")
    for number, shape in enumerate(("Basis", *shapes) if shapes else ()):
        block = box.shape_key_add(name=shape, from_mix=False)
        block.data[number].co.z, block.value = block.data[number].co.z + 0.1 * bool(number), 0
    return box


def travelling(rig):
    """It goes ahead and turns, on its hips alone."""
    hips = rig.pose.bones["hips"]
    to_bone = hips.bone.matrix_local.to_3x3().inverted()
    key(hips, "location", f1=(0, 0, 0), f9=np.array(to_bone) @ (0.5, -2, 0))
    hips.rotation_mode = "AXIS_ANGLE"
    up = np.array(to_bone)[:, 2]
    key(hips, "rotation_axis_angle", f1=(0, *up), f9=(1, *up))
    return rig


@pytest.mark.parametrize(("engine", "ending"), [("godot", "glb"), ("unity", "fbx"), ("unreal", "fbx")])
def test_joints_skin_props_and_face_come_back_as_blender_shows_them(tmp_path, engine, ending):
    rig = plain()
    key_at_random(rig)
    face, sword = add_box(rig, "顔", "head", ("aa", 'a "b"')), add_box(rig, "Sword")
    face.modifiers.new("Array", "ARRAY")
    face.modifiers.move(1, 0)
    sword.parent_type, sword.parent_bone = "BONE", "hand.L"
    key(face.data.shape_keys.key_blocks["aa"], "value", f1=0, f9=1)
    driver = face.data.shape_keys.key_blocks[2].driver_add("value").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id, target.data_path = rig, "location[0]"
    rig.rotation_euler.z, rig.scale = 0.7, (0.5,) * 3
    key(rig, "location", f1=(0, 1, 0), f9=(1, 2, 0.3))
    names = [bone.name for bone in rig.pose.bones]
    wanted, surfaces = heads(rig, names), {one.name: shown(lambda one=one: points(one)) for one in (face, sword)}

    result = poise.export(rig, tmp_path / f"shot.{ending}", engine=engine)

    assert list(tmp_path.iterdir()) == [result.path] and not result.notes
    again = import_again(result.path)
    assert farthest(heads(again, names), wanted) < EXACT
    for name, frames in surfaces.items():
        (mesh,) = (one for one in bpy.data.objects if one.data == bpy.data.meshes[name])
        for now, then in zip(shown(lambda mesh=mesh: points(mesh)), frames, strict=True):
            assert max(KDTree(now).query(then)[0].max(), KDTree(then).query(now)[0].max()) < 3 * EXACT


@pytest.mark.parametrize(("engine", "up", "centimetres"), [("unity", 1, 100), ("unreal", 2, 1)])
def test_fbx_has_the_engines_axes_and_units_and_no_turn_or_scale_above_the_bones(tmp_path, engine, up, centimetres):
    rig = plain()
    height = rig.data.bones["hips"].head_local.z
    root, _ = parse_fbx.parse(str(poise.export(rig, tmp_path / "a.fbx", engine=engine).path))
    sections = {one.id: one for one in root.elems}

    def values(item):
        (table,) = (one for one in item.elems if one.id == b"Properties70")
        return {one.props[0]: one.props[4:] for one in table.elems}

    settings = values(sections[b"GlobalSettings"])
    models = {one.props[1].split(b"\0")[0]: values(one) for one in sections[b"Objects"].elems if one.id == b"Model"}
    assert settings[b"UpAxis"] == [up] and settings[b"UnitScaleFactor"] == pytest.approx([centimetres])
    assert models[b"Armature"].get(b"Lcl Rotation", [0] * 3) == pytest.approx([0] * 3, abs=1e-4)
    assert all(one.get(b"Lcl Scaling", [1] * 3) == pytest.approx([1] * 3, abs=1e-4) for one in models.values())
    assert np.linalg.norm(models[b"hips"][b"Lcl Translation"]) * centimetres == pytest.approx(100 * height, rel=1e-3)


def test_rigify_gets_one_tree_of_deform_bones_that_land_exactly_even_when_stretched(tmp_path):
    rig = rigify()
    key_at_random(rig, ["torso", "chest", "head", "hand_ik.L", "foot_ik.R"])
    key(rig.pose.bones["torso"], "location", f1=(0, 0, 0), f9=(0, 0, 0.3))
    key(rig.pose.bones["root"], "location", f1=(0, 0, 0), f9=(0, -1, 0))
    result = poise.export(rig, tmp_path / "a.glb")
    played = Played(result.path)
    assert set(played.bones) == {"root", *(bone.name for bone in rig.data.bones if bone.name.startswith("DEF-"))}
    assert [name for name in played.bones if played.parent(name) == "root"] == ["DEF-spine"]
    wanted = {"DEF-thigh.L": "DEF-spine", "DEF-upper_arm.R": "DEF-shoulder.R", "DEF-shoulder.R": "DEF-spine.003"}
    assert {name: played.parent(name) for name in wanted} == wanted
    assert farthest(played.heads(played.bones), heads(rig, played.bones)) < EXACT
    assert "stretches" in result.notes[0]


def test_a_rigify_quadrupeds_tail_hangs_from_its_body(tmp_path):
    rig = creature_rigs.rigify("basic_quadruped")
    key_at_random(rig, ["torso", "head", "spine.003"])
    played = Played(poise.export(rig, tmp_path / "a.glb", root_motion="keep").path)
    assert [name for name in played.bones if played.parent(name) == "root"] == ["DEF-spine.004"]
    assert played.parent("DEF-spine.003") == "DEF-spine.004"
    assert farthest(played.heads(played.bones), heads(rig, played.bones)) < EXACT


def test_nla_layers_of_the_body_and_the_face_are_baked_in(tmp_path):
    rig = creature_rigs.spider()
    face = add_box(rig, "Face", rig.data.bones[0].name, ("smile",))
    key_at_random(rig, rig.pose.bones.keys())
    key(face.data.shape_keys.key_blocks[1], "value", f1=0, f9=1)
    for data in (rig.animation_data, face.data.shape_keys.animation_data):
        strip = data.nla_tracks.new().strips.new("Base", 3, data.action)
        data.action, strip.scale = None, 0.5
    key_at_random(rig, rig.pose.bones.keys()[:4], seed=1)
    rig.animation_data.action_blend_type, rig.animation_data.action_influence = "COMBINE", 0.6
    played = Played(poise.export(rig, tmp_path / "a.glb", root_motion="keep").path)
    names = rig.pose.bones.keys()
    assert farthest(played.heads(names), heads(rig, names)) < EXACT
    smile = shown(lambda: face.data.shape_keys.key_blocks[1].value)
    assert np.ptp(smile) == 1 and played.shapes("Face")["smile"] == pytest.approx(smile, abs=1e-6)


def test_root_motion_is_kept_extracted_or_taken_out(tmp_path):
    rig = travelling(plain())
    names = [name for name in rig.pose.bones.keys() if name != "root"]  # noqa: SIM118
    wanted = heads(rig, names)

    def played(**options):
        return Played(poise.export(rig, tmp_path / "a.glb", **options).path)

    for options in ({"root_motion": "keep"}, {"engine": "unity"}):
        assert np.abs(played(**options).heads(["root"])).max() < EXACT
    for options in ({"root_motion": "extract"}, {"engine": "unreal"}, {}):
        root = (clip := played(**options)).heads(["root"])[:, 0]
        assert farthest(root[[0, -1]], np.array([(0, 0, 0), (0.5, -2, 0)])) < 0.03 and np.abs(root[:, 2]).max() < EXACT
        assert farthest(clip.heads(names), wanted) < EXACT
    still = played(root_motion="in_place")
    assert np.abs(still.heads(["root"])).max() < EXACT
    assert farthest(still.heads(names)[[0, -1]], wanted[0]) < EXACT


@pytest.mark.parametrize("scale", [(0.01,) * 3, (-1, 1, 1), (1, 2, 3)])
def test_any_scale_of_the_object_and_unit_of_the_scene_gives_metres(tmp_path, scale):
    rig = plain()
    key_at_random(rig)
    rig.scale, rig.rotation_euler.x, bpy.context.scene.unit_settings.scale_length = scale, 1.2, 0.5
    key(rig.pose.bones["hand.L"], "scale", f1=(1, 1, 1), f9=(0, 0, 0))
    played = Played(poise.export(rig, tmp_path / "a.glb", root_motion="keep").path)
    assert farthest(played.heads(played.bones), heads(rig, played.bones) / 2) < EXACT
    assert all(node.get("scale", [1] * 3) == pytest.approx([1] * 3, abs=1e-4) for node in played.nodes)


def test_the_rest_pose_stands_on_the_origin_however_the_rig_was_built_or_placed(tmp_path):
    rig = plain()
    wanted = np.array([rig.data.bones[name].head_local for name in ("head", "hand.L", "toe.R")])
    lying = Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Rotation(np.pi, 4, "Z") @ Matrix.Scale(100, 4)
    rig.data.transform(lying)
    rig.matrix_world = Matrix.Translation((3, 4, 0)) @ Matrix.Rotation(1, 4, "Z") @ lying.inverted()
    played = Played(poise.export(rig, tmp_path / "a.glb").path)
    played.tracks.clear()
    assert farthest(played.heads(["head", "hand.L", "toe.R"]), wanted) < EXACT


def test_a_rig_without_a_body_or_a_root_gets_a_root_and_a_range_starts_at_zero(tmp_path):
    bpy.ops.object.armature_add()
    door = bpy.context.object
    key(door, "location", f1=(0, 0, 0), f9=(0, 0, 3))
    played = Played(poise.export(door, tmp_path / "a.glb", 3, 7).path)
    assert played.parent("Bone") == "root" and played.times == pytest.approx(np.arange(5) / 24)
    assert farthest(played.heads(["Bone"]), heads(door, ["Bone"])[2:7]) < EXACT


@pytest.mark.parametrize("name", ["khronos/CesiumMan.glb", "quaternius/Cat.blend"])
def test_other_peoples_rigs(shared, tmp_path, name):
    rig = creature_rigs.load(shared / "rigs" / name)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 6
    played = Played(poise.export(rig, tmp_path / "a.glb", root_motion="keep").path)
    names = [one for one in played.bones if one in rig.pose.bones]
    assert len(names) > 15 and farthest(played.heads(names), heads(rig, names)) < EXACT


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("a.obj", {}, "neither a .glb nor"),
        ("missing/a.glb", {}, "no folder"),
        ("a.glb", {"engine": "quake"}, "godot, unity, unreal"),
        ("a.glb", {"root_motion": True}, "root motion is True"),
        ("a.glb", {"meshes": "yes"}, "True or False"),
        ("a.glb", {"start": 5, "end": 5}, "empty"),
        ("a.glb", {"end": 10**6}, "25,000"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, path, options, cause):
    with pytest.raises(poise.PoiseError, match=cause):
        poise.export(plain(), tmp_path / path, **options)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    rig, path = plain(), tmp_path / "a.glb"
    path.write_bytes(b"old")

    def fail(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files.os, "fsync", fail)
    with pytest.raises(poise.PoiseError, match="No space left"):
        poise.export(rig, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_godots_import_settings_get_the_frame_rate_and_keep_the_rest(tmp_path):
    rig, beside = plain(), tmp_path / "a.glb.import"
    (tmp_path / "project.godot").touch()
    poise.export(rig, tmp_path / "a.glb")
    assert "animation/fps=24\n" in beside.read_text()
    beside.write_bytes(b"[params]\r\nanimation/fps=24\r\nmine=true\r\n")
    bpy.context.scene.render.fps = 60
    poise.export(rig, tmp_path / "a.glb")
    assert beside.read_bytes() == b"[params]\r\nanimation/fps=60\r\nmine=true\r\n"


def test_godot_is_told_to_read_an_fbx_itself(tmp_path):
    (tmp_path / "project.godot").touch()
    poise.export(plain(), tmp_path / "a.fbx", engine="godot")
    assert "fbx/importer=0" in (tmp_path / "a.fbx.import").read_text().splitlines()


def test_any_names_become_different_plain_visible_files(tmp_path):
    random, letters = np.random.default_rng(0), list('aA./\\:*?"<>|%~ \n\té顔$`{}')
    names = {"".join(random.choice(letters, random.integers(1, 5))) for _ in range(400)}
    names = [*sorted(names), "../up", "CON", "nul.txt", "顔" * 85]
    stems = files.file_stems(names)
    for stem in stems:
        (tmp_path / f"{stem}.glb").touch()
        assert not stem.startswith(".") and not set(stem) & set('/\\:*?"<>|\n') and stem.upper() != "CON"
    assert len({path.name.casefold() for path in tmp_path.iterdir()}) == len(names)
    assert files.file_stems(["Héro 顔.001", "$(x)"]) == ["Héro 顔.001", "$(x)"]
