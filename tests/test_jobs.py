"""Long work in steps: stopping it, taking its data away, and previewing it."""

import inspect
from types import SimpleNamespace
from unittest.mock import Mock

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import HIPS_HEIGHT, bag_of, blocked, curve_of, curves_of, key_at, nudge, play
from poise.addon.api.pass_function import pass_function
from poise.addon.scene import jobs, preview, record, replay
from poise.addon.scene.rig import Rig
from poise.addon.ui import job_operator
from poise.model_server.steps import finish

FRAMES = np.arange(1.0, 32)


@pytest.fixture
def shot():
    """Inbetweened and then edited, so that an update has work to do."""
    poise.register()
    rig = blocked()
    curve_of(rig, HIPS_HEIGHT).modifiers.new("NOISE").strength = 0.001
    poise.inbetween(rig)
    nudge(key_at(curve_of(rig, HIPS_HEIGHT), 11), value=0.05)
    yield rig
    if hasattr(bpy.types.Scene, "poise"):
        poise.unregister()
    assert not jobs.is_running() and jobs.stop_all not in bpy.app.handlers.load_pre


def state(rig):
    muted = [modifier.mute for curve in bag_of(rig).fcurves for modifier in curve.modifiers]
    return curves_of(rig), rig.animation_data.action[record.PROPERTY].to_dict(), muted, len(bpy.data.user_map())


def started(rig):
    job = jobs.Job(rig, replay.update_in_steps(rig))
    assert not job.advance(0)
    return job


def physics_request(rig):
    poise.physics(rig)
    item = record.load_outline(rig.animation_data.action, rig.animation_data.action_slot.handle).passes[-1]
    poise.revert(rig)
    poise.inbetween(rig)
    return replay.Request(rig, item.tool, item.start, item.end, item.settings)


def test_progress_rises_and_stopping_at_any_step_changes_nothing(shot):
    before, shares = state(shot), []
    for count in range(1, 200):
        job = jobs.Job(shot, replay.update_in_steps(shot))
        if any(job.advance(0) for _ in range(count * count)):
            break
        shares.append(job.share)
        job.stop()
        assert state(shot) == before
    assert shares and shares == sorted(shares) and 0 <= shares[0] <= shares[-1] <= 1
    assert job.result.generated and state(shot) != before and not jobs.is_running()


def test_only_one_job_runs_at_a_time(shot):
    job = started(shot)
    with pytest.raises(RuntimeError, match="still at work"):
        bpy.ops.poise.update()
    job.stop()


@pytest.mark.parametrize("event", ["save", "disable", "edit mode", "delete armature", "delete curve"])
def test_an_interrupted_job_puts_the_curves_back(shot, tmp_path, event):
    before, action = state(shot)[:3], shot.animation_data.action
    twin = shot.copy()
    job = started(shot)
    {
        "save": lambda: bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), copy=True),
        "disable": poise.unregister,
        "edit mode": lambda: bpy.ops.object.mode_set(mode="EDIT"),
        "delete armature": lambda: bpy.data.objects.remove(shot),
        "delete curve": lambda: bag_of(shot).fcurves.remove(curve_of(shot, ('pose.bones["hips"].location', 2))),
    }[event]()
    with pytest.raises(poise.PoiseError, match="Run it again"):
        job.advance(0)
    assert twin.animation_data.action == action and state(twin)[:3] == before


@pytest.mark.parametrize("event", ["load", "undo", "delete action"])
def test_a_job_ends_when_its_data_goes(shot, event):
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    job = started(shot)
    {
        "load": lambda: bpy.ops.wm.read_homefile(use_empty=True),
        "undo": bpy.ops.ed.undo,
        "delete action": lambda: bpy.data.actions.remove(shot.animation_data.action),
    }[event]()
    with pytest.raises(poise.PoiseError, match="Run it again"):
        job.advance(0)
    assert not jobs.is_running()


@pytest.mark.parametrize("key", ["ESC", "TIMER"])
def test_the_operator_shows_progress_until_esc_or_the_end(shot, monkeypatch, key):
    monkeypatch.setattr(job_operator, "AT_ONCE", 0)
    methods = {name: vars(job_operator.JobOperator)[name] for name in ("invoke", "modal", "_go_on")}
    operator = type("Operator", (Mock,), methods)(bl_label="Update")
    operator.steps = lambda _context, rig: replay.update_in_steps(rig)
    context, before = Mock(active_object=shot, screen=None), state(shot)
    assert operator.invoke(context, None) == {"RUNNING_MODAL"}
    header = Mock()
    context.workspace.status_text_set.call_args.args[0](header, context)
    assert header.layout.row().progress.call_args.kwargs["text"].startswith("Update")
    assert operator.modal(context, SimpleNamespace(type="G", ctrl=False, alt=False)) == {"RUNNING_MODAL"}
    while (result := operator.modal(context, SimpleNamespace(type=key))) == {"RUNNING_MODAL"}:
        pass
    assert result == {"CANCELLED" if key == "ESC" else "FINISHED"} and (state(shot) == before) == (key == "ESC")
    context.window_manager.event_timer_remove.assert_called_once()
    context.workspace.status_text_set.assert_called_with(None)


def test_a_pass_function_shows_its_own_arguments(shot):
    asked = physics_request(shot)

    @pass_function
    def heavy(armature, *, speed=1):
        """Some words."""
        return asked

    assert list(inspect.signature(heavy).parameters)[:3] == ["armature", "speed", "layer"]
    assert heavy.__doc__ == "Some words." and heavy.request(shot) is asked and heavy(shot, speed=2).generated


def test_released_entry_points_still_work(shot):
    from poise.addon.ui.pass_operators import POISE_OT_inbetween, POISE_OT_physics

    assert (POISE_OT_inbetween.bl_idname, POISE_OT_physics.bl_idname) == ("poise.inbetween", "poise.physics")
    assert replay.run_pass(shot, "physics", 1, 31, {"floor": None, "strength": 1.0}).generated


def look(rig):
    yield 0.5
    return Rig.of(rig).read(FRAMES).motion.positions


def test_a_preview_is_what_the_pass_gives_and_never_shows_in_the_scene(shot, monkeypatch):
    monkeypatch.setattr(preview, "STEP_SECONDS", 0)
    curve = curve_of(shot, HIPS_HEIGHT)
    curve.modifiers.remove(curve.modifiers[0])
    request = physics_request(shot)
    play(shot, [5])
    shot.pose.bones["hips"].location.x = 0.25  # not keyed
    before, seen = state(shot), []

    def watched():
        seen.append((yield from preview.preview(request, look)))

    for _ in watched():
        assert state(shot) == before and shot.pose.bones["hips"].location.x == 0.25
    assert state(shot) == before
    finish(replay.run_in_steps(request))
    assert np.abs(seen[0][1] - finish(look(shot))).max() < 1e-5


def test_a_preview_notices_an_edit_and_leaves_it(shot, monkeypatch):
    monkeypatch.setattr(preview, "STEP_SECONDS", 0)
    steps = preview.preview(physics_request(shot), look)
    next(steps)
    nudge(key_at(curve_of(shot, HIPS_HEIGHT), 11), value=0.05)
    edited = state(shot)
    with pytest.raises(poise.PoiseError, match="has changed"):
        next(steps)
    assert state(shot) == edited
