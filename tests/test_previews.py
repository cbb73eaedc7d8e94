"""The previews' work, driven as the timer drives it."""

from unittest.mock import Mock, patch

import bpy
import numpy as np
import poise
import pytest
from built_rigs import key_at_random, with_ik
from keyed_shots import (
    HIPS_HEIGHT,
    JOINTS,
    POSES,
    bag_of,
    blocked,
    character,
    curve_of,
    curves_of,
    go_to,
    key_at,
    millimetres,
    nudge,
    play,
    where,
)
from poise.addon.previews import ghost, picture
from poise.addon.previews.paint import Sheet
from poise.addon.previews.signature import signature_in_steps
from poise.addon.previews.strip import Ruler, paint_strip
from poise.addon.previews.trails import Mark
from poise.addon.scene import preview
from poise.addon.ui.previews import activity, panel, settings, watcher
from poise.addon.viewport.view import View
from poise.model_server.physics.analysis import State
from poise.model_server.steps import finish

FRAMES = range(POSES[0], POSES[-1] + 1)
SIDE = View(np.array([(0, 0.5, 0, 0), (0, 0, 0.5, -0.5), (-0.01, 0, 0, 0), (0, 0, 0, 1)]), np.array([800, 800]))


@pytest.fixture(scope="module", autouse=True)
def registered():
    handlers = {event: list(getattr(bpy.app.handlers, event)) for event in watcher.HANDLERS}
    poise.register()
    yield
    blocked()
    poise.show_previews()
    watcher.step(bpy.context)
    watcher.shown_in(bpy.context)
    assert bpy.app.timers.is_registered(watcher._tick)
    poise.unregister()
    assert handlers == {event: list(getattr(bpy.app.handlers, event)) for event in watcher.HANDLERS}
    assert watcher.watch.studio is None and not bpy.app.timers.is_registered(watcher._tick)


@pytest.fixture(autouse=True)
def without_settling(monkeypatch):
    monkeypatch.setattr(watcher, "SETTLE", 0)


def settle(between=lambda: None):
    for _ in range(2000):
        if watcher.step(bpy.context, 0) is None:
            return watcher.watch.studio
        between()
    pytest.fail("The previews never came to rest")


def begin_ghost():
    poise.show_previews(ghost=True)
    with patch.object(preview, "STEP_SECONDS", 0):  # or a fast machine would finish at once
        while not (watcher.watch.studio and watcher.watch.studio.ghost.progress):
            assert watcher.step(bpy.context, 0) is not None
    assert watcher.watch.studio.ghost.is_running


def ghost_joints(frames=FRAMES):
    return watcher.watch.studio.ghost.value.reel.heads(frames, JOINTS)


def raise_hips(rig, frame=11):
    curve = curve_of(rig, HIPS_HEIGHT)
    nudge(key_at(curve, frame), value=0.05)
    curve.update()


def data_blocks():
    return [block.name for kind in ("objects", "scenes", "actions", "armatures") for block in getattr(bpy.data, kind)]


def test_trails_are_the_inbetweened_motion_and_mark_its_key_poses():
    rig = blocked()
    poise.inbetween(rig, 1, 21)
    go_to(16)
    poise.show_previews(trails=["wrist.L", "foot.R"])
    shown = picture.trails(settle(), rig, bpy.context.scene)
    assert shown.bones == ["hand.L", "foot.R"] and shown.frames.tolist() == list(FRAMES)
    assert shown.frames[shown.marks == Mark.KEY_POSE].tolist() == list(POSES)
    assert shown.frames[shown.marks == Mark.INTERPOLATED].tolist() == list(range(22, 31))
    assert millimetres(shown.points, play(rig, names=shown.bones)) < 0.1


def test_trails_follow_constraints_and_leave_no_helper():
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = with_ik()
    key_at_random(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.context.scene.frame_end, blocks = 9, data_blocks()
    poise.show_previews(trails=True)
    seen = []
    shown = picture.trails(settle(lambda: seen.append(data_blocks())), rig, bpy.context.scene)
    assert seen and all(one == blocks for one in seen)
    assert len(shown.bones) == 4 and millimetres(shown.points, play(rig, range(1, 10), shown.bones)) < 0.1


def test_trails_stay_on_kept_bones():
    rig = blocked()
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    with pytest.raises(RuntimeError, match="No bone is selected"):
        bpy.ops.poise.keep_trails()
    bone = rig.pose.bones["index.1.L"]
    (bone if hasattr(bone, "select") else bone.bone).select = True
    bpy.ops.poise.keep_trails()
    bpy.ops.pose.select_all(action="DESELECT")
    assert "index.1.L" in poise.refresh_previews(rig).trails
    bone.name = "renamed"
    assert set(poise.refresh_previews(rig).trails) == {"hand.L", "hand.R", "foot.L", "foot.R"}


def test_onion_skins_show_frames_or_key_poses_within_the_shot():
    blocked()
    scene = bpy.context.scene
    go_to(11)
    poise.show_previews(onion_skins=True)
    assert len(picture.bodies(settle(), scene, SIDE)) == 4
    scene.poise_previews.onion_mode = "KEY_POSES"
    bodies = picture.bodies(settle(), scene, SIDE)
    earlier = [body for body in bodies if body.colours[:, 0].mean() > body.colours[:, 2].mean()]
    assert (len(bodies), len(earlier)) == (3, 1)
    assert all(
        body.points[:, 1].mean() < earlier[0].points[:, 1].mean() - 0.3 for body in bodies if body is not earlier[0]
    )


def test_the_ghost_is_what_apply_gives_and_disturbs_nothing():
    rig = blocked()
    poise.inbetween(rig)
    go_to(14)
    rig.pose.bones["hips"].location.x += 0.2
    rig.pose.bones["forearm.R"].rotation_quaternion = (0.8, 0.6, 0, 0)

    def state():
        return where(rig).tolist(), curves_of(rig), data_blocks(), bpy.context.scene.frame_current

    before, seen = state(), []
    poise.show_previews(ghost=True)
    settle(lambda: seen.append(state() == before))
    assert seen and all(seen) and state() == before
    previewed, blocked_out = ghost_joints(), play(rig)
    assert bpy.ops.poise.physics() == {"FINISHED"}
    assert millimetres(play(rig), previewed) < 0.1 < 10 < millimetres(blocked_out, previewed)
    assert settle().ghost.value.changes.max() < 1e-4


def test_the_ghost_follows_keys_and_settings_and_nothing_else():
    rig, scene = blocked(), bpy.context.scene
    poise.show_previews(ghost=True)
    first = settle().ghost.value
    go_to(20)
    rig.pose.bones["hips"].location.x += 0.2
    key_at(curve_of(rig, HIPS_HEIGHT), 11).select_control_point ^= True
    scene.poise_previews.ghost_opacity = 0.9
    assert settle().ghost.value is first
    for change in (
        lambda: raise_hips(rig, 1),
        lambda: setattr(scene.poise, "strength", 0.5),
        lambda: setattr(scene, "gravity", (0, 0, -7)),
    ):
        before = ghost_joints()
        change()
        settle()
        assert millimetres(ghost_joints(), before) > 1


@pytest.mark.parametrize("event", ["key", "handle type", "curve", "rename", "undo", "edit mode"])
def test_the_ghost_starts_again_after_an_event_in_mid_work(event):
    rig = blocked()
    bpy.context.scene.frame_end = 11  # quicker
    bpy.ops.ed.undo_push()
    raise_hips(rig)
    bpy.ops.ed.undo_push()
    begin_ghost()
    if event == "key":
        raise_hips(rig)
    elif event == "handle type":
        key_at(curve_of(rig, HIPS_HEIGHT), 11).handle_left_type = "ALIGNED"
    elif event == "curve":
        bag_of(rig).fcurves.remove(curve_of(rig, HIPS_HEIGHT))
    elif event == "rename":
        rig.pose.bones["index.1.L"].name = "renamed"
    elif event == "undo":
        bpy.ops.ed.undo()
        poise.show_previews(ghost=True)
    else:
        bpy.ops.object.mode_set(mode="EDIT")
        assert settle() is None
        bpy.ops.object.mode_set(mode="OBJECT")
    rig = bpy.context.object
    curves = curves_of(rig)
    settle()
    previewed = ghost_joints(range(1, 12))
    assert curves_of(rig) == curves
    bpy.ops.poise.physics()
    assert millimetres(play(rig, range(1, 12)), previewed) < 0.1


@pytest.mark.parametrize("event", ["delete", "open", "hide"])
def test_nothing_is_left_behind(event, tmp_path):
    rig = blocked()
    blocks, curves = data_blocks(), curves_of(rig)
    begin_ghost()
    if event == "delete":
        bpy.data.objects.remove(rig)
    elif event == "hide":
        bpy.ops.poise.hide_previews()
    else:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        assert watcher.watch.studio is None and data_blocks() == blocks and curves_of(bpy.context.object) == curves
        assert settle().ghost.value
        bpy.ops.wm.read_homefile(use_empty=True)
    assert settle() is None


def test_previews_stay_while_a_prop_is_active():
    rig = blocked()
    poise.show_previews(trails=True)
    studio = settle()
    bpy.ops.object.empty_add()
    assert settle() is studio and watcher.shown_in(bpy.context) == (studio, rig)


def test_only_light_work_goes_on_during_a_drag_or_playback(monkeypatch):
    blocked()
    poise.show_previews()
    with monkeypatch.context() as patched:
        patched.setattr(watcher, "why_busy", lambda context: "Busy")
        pauses = [watcher.step(bpy.context) for _ in range(20)]
    studio = watcher.watch.studio
    assert pauses[-1] == watcher.WAIT and studio.reel.value and not studio.ghost.progress
    assert settle().ghost.value


def test_playback_and_poises_drags_are_waited_for_but_not_other_add_ons():
    def why(playing, *names):
        screen = Mock(is_animation_playing=playing, areas=[])
        window = Mock(screen=screen, modal_operators=[Mock(bl_idname=name) for name in names])
        return activity.why_busy(Mock(window_manager=Mock(windows=[window])))

    assert why(True) and why(False, "POISE_OT_drag_handle") and not why(False, "WM_OT_screencast_keys")


def test_the_strip_and_the_sidebar_show_flight_contacts_and_impossible_frames():
    blocked()
    scene = bpy.context.scene
    scene.render.fps = 16  # too slow for the hop
    poise.show_previews(strip=True)
    studio = settle()
    lanes = {lane.title: lane for lane in picture.lanes(studio, scene)}

    def colours_at(title, frame):
        return [bars.colour[:3] for bars in lanes[title].bars if any(a <= frame <= b for a, b in bars.spans)]

    flight, red = picture.balance.STATE_COLOURS[State.FLIGHT], (1.0, 0.2, 0.22)
    assert colours_at("Weight", 11) == [flight, red] and flight not in colours_at("Weight", 28)
    assert colours_at("Left Foot", 28) and not colours_at("Left Foot", 11)
    assert lanes["Poses"].bars[0].spans[:, 0].tolist() == list(POSES) and "Left Hand" not in lanes
    for height in (30, 200):
        paint_strip(sheet := Sheet(), Ruler((5, 25), 400, height), list(lanes.values()))
        corners = sheet.triangles()[0]
        assert np.isfinite(corners).all() and corners[:, 1].max() < height and bool(sheet.labels) == (height == 200)
    go_to(31)
    bpy.ops.poise.go_to_problem()
    assert scene.frame_current == min(problem.start for problem in studio.weight.value.problems)


def test_the_strip_and_trails_show_partial_keys_and_marked_contacts():
    rig, scene = blocked(), bpy.context.scene
    go_to(11)
    poise.show_previews(strip=True, trails=True)
    settle()
    poise.set_contact(rig, "hand.L", 21, 31)
    rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=6)
    studio = settle()
    lanes = {lane.title: lane for lane in picture.lanes(studio, scene)}
    assert lanes["Poses"].bars[1].spans.tolist() == [[6, 6]] and lanes["Left Hand"].bars[0].spans.tolist() == [[21, 31]]
    shown = picture.trails(studio, rig, scene)
    assert shown.frames[shown.marks == Mark.PARTIAL_KEY].tolist() == [6]


def test_balance_follows_a_pose_that_is_not_keyed():
    rig = character()
    poise.show_previews(balance=True)
    studio = settle()
    upright, index = picture.weight_now(studio, rig, 1)
    assert upright.state[index] == State.SUPPORT and len(upright.polygon(index))
    rig.pose.bones["root"].rotation_quaternion = (0.98, 0.2, 0, 0)
    bpy.context.view_layer.update()
    leaning, index = picture.weight_now(studio, rig, 1)
    assert leaning.state[index] == State.IMBALANCE and abs(leaning.centre[index, 1] - upright.centre[index, 1]) > 0.2


def test_every_frame_paints_from_any_view():
    rig, scene, random = blocked(), bpy.context.scene, np.random.default_rng(0)
    poise.show_previews()
    scene.poise_previews.balance_force, scene.poise_previews.ghost_shift = True, 1.0
    for frame in (-3, 1, 6.5, 11, 21, 28, 31, 40):
        go_to(frame)
        studio = settle()
        for view in (SIDE, View(random.normal(size=(4, 4)), SIDE.size)):  # the second has points behind it
            picture.paint_view(sheet := Sheet(), studio, rig, scene, view)
            assert np.isfinite(sheet.triangles()[0]).all() and (view is not SIDE or len(sheet.triangles()[0]))
            assert all(np.isfinite(body.points).all() for body in picture.bodies(studio, scene, view))


def test_a_refusal_shows_in_the_sidebar_and_goes_when_put_right(monkeypatch):
    rig, scene = blocked(), bpy.context.scene
    poise.show_previews(ghost=True)
    scene.use_gravity = False
    assert settle().ghost.value is None
    said = []
    monkeypatch.setattr(panel, "paragraph", lambda layout, context, text: said.append(text))
    panel.draw_ghost_controls(Mock(), bpy.context)
    scene.use_gravity = True
    settle()
    panel.draw_ghost_controls(Mock(), bpy.context)
    assert "gravity" in said[0] and said[1].startswith("Up to")
    monkeypatch.setattr(ghost, "MOST_FRAMES", 10)
    assert "Own Range" in poise.refresh_previews(rig).notes[0]


def test_bad_arguments_change_nothing():
    rig, options = blocked(), bpy.context.scene.poise_previews
    for arguments in ({"trails": ["tail"]}, {"trails": "hand.L"}, {"trails": [3]}, {"trails": ["head"], "ghost": 1}):
        with pytest.raises(poise.PoiseError):
            poise.show_previews(**arguments)
    assert not options.trail_joints and not settings.is_any_shown(bpy.context.scene)
    with pytest.raises(poise.PoiseError, match="No preview is shown"):
        poise.refresh_previews(rig)
    options.show_ghost = True
    options.version = settings.VERSION + 1
    with pytest.raises(poise.PoiseError, match="newer Poise"):
        poise.show_previews()
    assert settle() is None


def test_the_signature_changes_with_all_that_moves_the_body():
    rig = blocked()
    bpy.ops.object.empty_add()
    target, data, curve = bpy.context.object, rig.animation_data, curve_of(rig, HIPS_HEIGHT)
    changes = (
        lambda: None,
        lambda: setattr(key_at(curve, 11), "interpolation", "CONSTANT"),
        lambda: setattr(curve, "mute", True),
        lambda: curve.modifiers.new("NOISE"),
        lambda: setattr(rig, "location", (1, 0, 0)),
        lambda: setattr(rig.pose.bones["head"].constraints.new("DAMPED_TRACK"), "target", target),
        lambda: setattr(target, "location", (0, 1, 0)),
        lambda: setattr(rig.pose.bones["head"].constraints[0], "track_axis", "TRACK_Z"),
        lambda: rig.pose.bones["hips"].__setitem__("IK_FK", 1.0),
        lambda: data.nla_tracks.new().strips.new("Below", 1, data.action.copy()),
        lambda: setattr(data.nla_tracks[0].strips[0], "repeat", 2),
    )
    signatures = [(change(), finish(signature_in_steps(rig)).digest)[1] for change in changes]
    go_to(17)
    assert len(set(signatures)) == len(changes) and finish(signature_in_steps(rig)).digest == signatures[-1]


@pytest.mark.parametrize("seed", range(4))
def test_no_frame_outside_the_changed_span_plays_otherwise(seed):
    random, frames = np.random.default_rng(seed), np.arange(-10, 130, 0.5)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.object.empty_add()
    thing, spared = bpy.context.object, 0
    for frame in range(0, 120, 6):
        thing.location.x = random.normal()
        thing.keyframe_insert("location", index=0, frame=frame)
    curve = curve_of(thing, ("location", 0))
    curve.extrapolation, curve.auto_smoothing = ("LINEAR", "CONSTANT")[seed % 2], ("NONE", "CONT_ACCEL")[seed // 2]
    for _ in range(25):
        old, values = finish(signature_in_steps(thing)), np.array([curve.evaluate(frame) for frame in frames])
        points = curve.keyframe_points
        key, kind = points[int(random.integers(len(points)))], random.integers(4)
        if kind == 0:
            points.remove(key)
        elif kind == 1:
            points.insert(random.uniform(-5, 125), random.normal())
        elif kind == 2:
            nudge(key, *random.normal(size=2) * (8, 1))
        else:
            key.interpolation = "CONSTANT" if key.interpolation == "LINEAR" else "LINEAR"
        curve.update()
        first, last = finish(signature_in_steps(thing)).changed_since(old)
        outside = (frames < first) | (frames > last)
        assert [curve.evaluate(frame) for frame in frames[outside]] == pytest.approx(values[outside], abs=1e-4)
        spared += outside.mean() / 25
    assert spared > 0.4


def test_the_released_interface_names_still_import():
    from poise.addon.ui.panels import POISE_PT_animate, POISE_PT_physics
    from poise.addon.ui.pose_overlay import view_of

    context = Mock(region=Mock(width=8, height=6), region_data=Mock(perspective_matrix=np.eye(4)))
    assert view_of(context).pixels(np.zeros(3)).tolist() == [4, 3]
    assert (POISE_PT_animate, POISE_PT_physics) == (bpy.types.POISE_PT_animate, bpy.types.POISE_PT_physics)
