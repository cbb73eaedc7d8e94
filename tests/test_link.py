"""The link's timers never fire without a window, so these tests call their steps."""

import bpy
import faces
import numpy as np
import poise
import pytest
from built_rigs import empty_scene, key_at_random, plain
from engine_files import Played, farthest, heads
from poise.addon.link import sender
from poise.addon.scene import jobs
from poise.addon.ui.link import settings, watcher
from poise.addon.ui.previews import watcher as previews
from poise.model_server.link import files
from test_export import EXACT, add_box, key

NAMES = ["hips", "head", "hand.L", "foot.R"]
KINDS = ("objects", "meshes", "armatures", "shape_keys", "scenes", "collections", "actions", "materials")


@pytest.fixture(autouse=True)
def enabled(monkeypatch):
    monkeypatch.setattr(watcher, "SETTLE", 0)
    empty_scene()
    poise.register()
    bpy.context.scene.frame_end = 9
    yield
    poise.unregister()
    assert not is_running()


@pytest.fixture
def packed(monkeypatch):
    """The names of the characters that were read from the scene."""
    names, pack = [], sender.pack
    monkeypatch.setattr(sender, "pack", lambda rig, *rest: names.append(rig.name) or pack(rig, *rest))
    return names


def is_running():
    timers = map(bpy.app.timers.is_registered, (watcher._tick, watcher._stream_tick))
    return any([*timers, watcher.watch.sender, watcher.watch.steps, watcher.watch.stream])


def linked(name="Hero", seed=0):
    rig = plain()
    rig.name = name
    key_at_random(rig, seed=seed)
    poise.link_character(rig)
    return rig


def settle():
    for _ in range(1000):
        if watcher._tick() != watcher.PAUSE:
            return
    raise AssertionError("the link never rests")


def lift_hips(rig, height=0.3):
    key(rig.pose.bones["hips"], "location", f5=(0, height, 0))


def is_current(rig, path):
    return farthest(Played(path).heads(NAMES), heads(rig, NAMES)) < EXACT


def test_an_edit_sends_that_character_alone_and_looking_around_sends_none(tmp_path, packed):
    hero, foe = linked(), linked("Foe", seed=1)
    poise.start_link(tmp_path)
    settle()
    assert packed == ["Hero", "Foe"] and is_current(foe, tmp_path / "Foe.glb")
    bpy.context.scene.frame_set(4)
    hero.select_set(True)
    bpy.ops.mesh.primitive_cube_add()
    settle()
    lift_hips(hero)
    settle()
    assert packed == ["Hero", "Foe", "Hero"] and is_current(hero, tmp_path / "Hero.glb")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Foe.glb", "Hero.glb"]


def test_it_waits_for_quiet_for_a_job_for_a_drag_and_for_edit_mode(tmp_path, packed, monkeypatch):
    hero = linked()
    poise.start_link(tmp_path)
    job = jobs.Job(hero, (share for share in ()))
    settle()
    job.stop()
    with monkeypatch.context() as patch:
        patch.setattr(watcher, "why_busy", lambda _context: "Waits for your edit to end")
        settle()
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode="EDIT")
    settle()
    with monkeypatch.context() as patch:
        patch.setattr(watcher, "SETTLE", 1000)
        bpy.ops.object.mode_set(mode="OBJECT")
        settle()
    assert not packed
    lift_hips(hero)
    settle()
    assert packed == ["Hero"]


@pytest.mark.parametrize("engine", ["godot", "unreal"])
def test_no_step_disturbs_the_selection_mode_frame_unkeyed_pose_or_undo(tmp_path, engine):
    hero = linked()
    key(add_box(hero, "Face", "head", ["aa"]).data.shape_keys.key_blocks[1], "value", f1=0, f9=1)
    bpy.context.view_layer.objects.active = hero
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bpy.context.scene.frame_set(4, subframe=0.5)
    bpy.ops.ed.undo_push()
    hero.pose.bones["hips"].location = 1, 2, 3
    bpy.data.shape_keys[0].key_blocks[1].value = 0.123
    bpy.ops.ed.undo_push()

    def state():
        context = bpy.context
        context.view_layer.update()
        chosen = context.active_object, context.selected_objects, context.selected_pose_bones, context.window.scene
        unkeyed = hero.pose.bones["hips"].location[:], bpy.data.shape_keys[0].key_blocks[1].value
        blocks = [getattr(bpy.data, kind).keys() for kind in KINDS]
        return chosen, context.mode, context.scene.frame_current_final, unkeyed, blocks

    before, steps = state(), 0
    poise.start_link(tmp_path, engine=engine)
    while watcher.step(bpy.context, 0) == watcher.PAUSE:
        steps += 1
        assert state() == before
    assert steps > 5 and len(list(tmp_path.iterdir())) == 1
    bpy.ops.ed.undo()
    assert bpy.data.objects["Hero"].pose.bones["hips"].location[:] != (1, 2, 3)


def test_the_link_and_the_previews_both_come_to_rest(tmp_path, packed, monkeypatch):
    monkeypatch.setattr(previews, "SETTLE", 0)
    bpy.context.view_layer.objects.active = hero = linked()
    hero.animation_data.nla_tracks.new().strips.new("Base", 1, hero.animation_data.action)  # needs a stand-in
    poise.show_previews(trails=True)
    poise.start_link(tmp_path)
    pauses = ((watcher.step(bpy.context, 0), previews.step(bpy.context, 0)) for _ in range(1000))
    assert (watcher.WAIT, None) in pauses and len(packed) < 4 and is_current(hero, tmp_path / "Hero.glb")


def test_an_edit_an_undo_or_a_deletion_in_mid_send_starts_it_again(tmp_path):
    linked(), linked("Foe")
    poise.start_link(tmp_path)
    bpy.ops.ed.undo_push()

    def undone():
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()

    def deleted():
        bpy.data.objects.remove(bpy.data.objects["Foe"])

    for change in (lambda: lift_hips(bpy.data.objects["Hero"]), undone, deleted):
        watcher.resend()
        for _ in range(3):
            watcher.step(bpy.context, 0)
        assert watcher.watch.steps
        change()
        settle()
        assert is_current(bpy.data.objects["Hero"], tmp_path / "Hero.glb") and not watcher.watch.waiting


def test_faces_meshes_materials_and_the_range_are_followed_and_the_model_is_made_only_when_it_changed(tmp_path):
    hero, path = linked(), tmp_path / "Hero.glb"
    face = add_box(hero, "Face", "head", ["aa"])
    face.data.materials.append(material := bpy.data.materials.new("Skin"))
    poise.start_link(tmp_path)

    def model():
        settle()
        return watcher.watch.sender.deliveries[hero.session_uid].packed.model

    first = model()
    key(face.data.shape_keys.key_blocks[1], "value", f1=0, f9=1)
    assert model() is first and Played(path).shapes("Face")["aa"][-1] == 1
    faces.shape_curve(face, "aa").keyframe_points[1].co.y = 0.5
    assert model() is first and Played(path).shapes("Face")["aa"][-1] == 0.5
    bpy.context.scene.frame_end = 12
    assert model() is first and len(Played(path).times) == 12
    face.vertex_groups.new(name="neck")
    second = model()
    face.vertex_groups["neck"].add([0], 1, "REPLACE")
    face.data.update()
    third = model()
    material.name, material.diffuse_color = "Green", (0, 1, 0, 1)
    assert len({first, second, third, model()}) == 4 and Played(path).document["materials"][0]["name"] == "Green"


def test_names_stay_text_and_someone_elses_file_is_left_alone(tmp_path):
    folder = tmp_path / "游戏 $HOME"
    folder.mkdir()
    linked("../up"), linked("Taken"), linked("Héro 顔")
    (folder / "Taken.glb").write_bytes(b"their model")
    poise.start_link(folder)
    with pytest.raises(poise.PoiseError, match="not written by Poise"):
        poise.send_link()
    assert (folder / "Taken.glb").read_bytes() == b"their model" and list(tmp_path.iterdir()) == [folder]
    (folder / "Taken.glb").unlink()
    for kind in ("glb", "fbx"):
        poise.start_link(format=kind)
        poise.send_link()
        assert [path.stem[:6] for path in poise.send_link()] == ["_._up-", "Taken", "Héro 顔"]


def test_a_locked_file_is_tried_again_and_an_unchanged_one_is_not_touched(tmp_path, packed, monkeypatch):
    linked()
    poise.start_link(tmp_path)

    def fail(*_arguments):
        raise PermissionError(13, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(files.Path, "replace", fail)
        settle()
    assert not list(tmp_path.iterdir()) and watcher.watch.due_at is not None
    watcher.watch.due_at = 0
    settle()
    written = (tmp_path / "Hero.glb").stat().st_ino
    assert packed == ["Hero"]
    assert poise.send_link()[0].stat().st_ino == written


def test_a_saved_file_keeps_the_settings_but_never_starts_the_link(tmp_path):
    (folder := tmp_path / "game").mkdir()
    linked()
    poise.start_link(folder, engine="unity")
    watcher.step(bpy.context, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    lift_hips(bpy.data.objects["Hero"])
    bpy.context.view_layer.update()
    assert not is_running() and not list(folder.iterdir())
    assert bpy.ops.poise.start_link(folder="//game") == bpy.ops.poise.send_link() == {"FINISHED"}
    assert [path.name for path in folder.iterdir()] == ["Hero.fbx"]


def test_a_running_link_keeps_its_folder_and_its_scene(tmp_path):
    hero, scene = linked(), bpy.context.scene
    poise.start_link(tmp_path)
    scene.poise_link.folder = str(tmp_path / "elsewhere")
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    settle()
    assert not list(tmp_path.iterdir())
    bpy.context.window.scene = scene
    settle()
    assert is_current(hero, tmp_path / "Hero.glb")
    bpy.data.scenes.remove(scene)
    assert watcher._tick() is None and not is_running()


def test_stopping_or_disabling_in_mid_send_leaves_nothing(tmp_path):
    linked()
    for end in (poise.stop_link, poise.unregister):
        poise.start_link(tmp_path)
        watcher.step(bpy.context, 0)
        assert is_running()
        end()
        assert not is_running() and not list(tmp_path.iterdir())
    handlers = (one for event in watcher.HANDLERS for one in getattr(bpy.app.handlers, event))
    assert not [one for one in handlers if one.__module__ == watcher.__name__]
    with pytest.raises(poise.PoiseError, match="not enabled"):
        poise.start_link(tmp_path)
    poise.register()


def test_operators_do_as_the_functions_and_say_why_they_cannot(tmp_path):
    tools, options = bpy.ops.poise, bpy.context.scene.poise_link
    reasons = {"start_link": "Select a", "stop_link": "is off", "send_link": "is off", "unlink_character": "No char"}
    for name, reason in (reasons | {"stop_stream": "is off", "export": "Select a"}).items():
        with pytest.raises(RuntimeError, match=reason):
            getattr(tools, name)()
    bpy.context.view_layer.objects.active = rig = plain()
    for given, reason in (({}, "no folder"), ({"folder": "//game"}, "not saved")):
        with pytest.raises(RuntimeError, match=reason):
            tools.start_link(**given)
    assert not options.characters and not is_running()
    tools.start_link(folder=str(tmp_path), root_motion="IN_PLACE")
    assert settings.linked(bpy.context.scene) == [(rig, settings.PORT)] and options.root_motion == "IN_PLACE"
    with pytest.raises(RuntimeError, match="linked already"):
        tools.link_character()
    tools.unlink_character()
    tools.stop_link()
    tools.export(filepath=str(tmp_path / "once.glb"), start=2, end=4)
    assert not options.characters and np.isclose(Played(tmp_path / "once.glb").times[-1], 2 / 24)
    options.version = settings.VERSION + 1
    with pytest.raises(poise.PoiseError, match="newer Poise"):
        poise.link_character(rig)
