"""Enabling is light, and neither disabling, reloading, Esc nor another file leaves anything behind."""

import inspect
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import bpy
import faces
import match_libraries
import poise
import pytest
from keyed_shots import blocked
from poise.addon import api, registration
from poise.addon.scene import capture_command, jobs
from poise.addon.scene.rig import Rig
from poise.addon.ui import menu, pose_tool
from poise.addon.ui.job_operator import JobOperator
from poise.addon.ui.previews import watcher
from poise.addon.ui.tool_operator import armature_of
from poise.addon.viewport import survey
from poise.model_server.video.landmarks import PROGRESS
from registered import classes, operator_named, operators, traces

# What an operator needs beyond the shot, in order to start work.
OPTIONS = {
    "poise.retarget": {"source": "Twin"},
    "poise.pin_interval": {"target": "Floor", "start": 5, "end": 20},
    "poise.set_timing": {"frame": 5, "ease_in": 0.5},
    "poise.set_contact": {"start": 2, "end": 6},
    "poise.generate": {"prompt": "walk"},
    "poise.restyle": {"style": "old"},
}
MUST_START = {"inbetween", "physics", "update", "revert", "retarget", "generate", "match", "lip_sync", "capture"}


@pytest.fixture
def enabled():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    """A file with work for most tools."""
    folder = tmp_path_factory.mktemp("shot")
    poise.register()
    rig, scene = blocked(), bpy.context.scene
    scene.collection.objects.link(twin := rig.copy())
    twin.name, twin.animation_data.action = "Twin", rig.animation_data.action.copy()
    match_libraries.keyed(twin, "Run", match_libraries.run(Rig.of(twin).body, match_libraries.times_of(2)))
    scene.poise_match.library.add().action = bpy.data.actions["Run"]
    scene.poise_match.path = match_libraries.add_curve(match_libraries.arc(radius=1.5))
    faces.add_mesh(faces.OCULUS, rig)
    faces.write_wave(folder / "line.wav", faces.mama())
    scene.poise_face.source, scene.poise_face.audio = "FILE", str(folder / "line.wav")
    (folder / "clip.mp4").touch()
    scene.poise_capture.video = str(folder / "clip.mp4")
    bpy.ops.mesh.primitive_plane_add(size=10, location=(0, 0, 0.02))
    scene.poise_ground.mesh, bpy.context.object.name = bpy.context.object, "Floor"
    bpy.context.view_layer.objects.active = rig
    bpy.ops.poise.find_chains(source="ARMS")
    poise.inbetween(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"), copy=True)
    poise.unregister()
    return str(folder / "shot.blend")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for temporary files. Capture's command runs until it is stopped."""
    (command := tmp_path / "poise").write_text(f"#!/bin/sh\necho '{PROGRESS}0.9'\nexec sleep 600\n")
    command.chmod(0o755)
    monkeypatch.setenv(capture_command.VARIABLE, str(command))
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def processes(monkeypatch):
    started, start = [], subprocess.Popen.__init__

    def noted(process, *arguments, **options):
        start(process, *arguments, **options)
        started.append(process)

    monkeypatch.setattr(subprocess.Popen, "__init__", noted)
    return started


@pytest.fixture
def start(enabled, shot, temporary, monkeypatch):
    """Runs an operator until it has done a share of its work, as a button would. None if it refuses or ends sooner."""

    def begin(name, share):
        paused = []

        def work(operator, context, _armature):
            armature = armature_of(context)
            job = jobs.Job(armature, operator.steps(context, armature))
            while not job.advance(0):
                assert 0 <= job.share <= 1
                if job.share >= share:
                    return paused.append(job)
            return None

        monkeypatch.setattr(JobOperator, "work", work)
        try:
            operator_named(name)(**OPTIONS.get(name, {}))
        except RuntimeError as refusal:
            if "Traceback" in str(refusal):
                raise
        return next(iter(paused), None)

    bpy.ops.wm.open_mainfile(filepath=shot)
    return begin


def contents():
    def plain(value):
        return value.to_dict() if hasattr(value, "to_dict") else str(value)

    blocks = {(type(one).__name__, one.name): one for one in bpy.data.user_map()}
    animated = {name: one.animation_data for name, one in blocks.items() if getattr(one, "animation_data", None)}
    return {
        "blocks": sorted(blocks),
        "keys": faces.all_keys(),
        "records": {one.name: {key: plain(one[key]) for key in one.keys()} for one in bpy.data.actions},  # noqa: SIM118
        "played": {name: (data.action and data.action.name, len(data.nla_tracks)) for name, data in animated.items()},
        "frame": bpy.context.scene.frame_current,
    }


def in_a_new_python(function):
    script = f"import conftest, os, lifecycle_scripts; lifecycle_scripts.{function}(); os._exit(0)"
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=False, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_enabling_and_drawing_the_sidebar_load_no_library_and_no_model():
    in_a_new_python("enable_and_draw")


def test_reloading_lets_go_of_the_old_code():
    in_a_new_python("reload")


def test_disabling_after_use_leaves_nothing(shot):
    threads = threading.enumerate()
    poise.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=shot)
        bpy.ops.poise.find_contacts()
        bpy.ops.poise.show_previews()
        bpy.context.scene.poise_workflow.live_update = True
        watcher.shown_in(bpy.context)
        bpy.data.workspaces[0].tools.from_space_view3d_mode("POSE", create=True).idname = pose_tool.TOOL
        survey.survey(bpy.context.object)
        used = traces()
    finally:
        poise.unregister()
    assert {"classes", "properties", "handlers", "draw handlers", "menu entries", "tools", "caches"} <= set(used)
    assert len(used["timers"]) == 2  # of the previews and of live update
    assert traces() == {} and threading.enumerate() == threads


def test_a_part_that_fails_to_register_takes_the_others_back(monkeypatch):
    def fail():
        raise OSError("no")

    monkeypatch.setattr(menu, "register", fail)
    with pytest.raises(OSError, match="no"):
        registration.register()
    assert traces() == {}


def test_all_work_that_comes_in_steps_runs_as_a_job(enabled):
    stepped = {f"poise.{name}" for name in api.__all__ if hasattr(getattr(api, name), "in_steps")}
    assert len(stepped) > 20 and stepped & set(operators()) <= set(operators(JobOperator))
    # The OK of a dialog that is opened in any other way runs the work at once, where Esc cannot reach it.
    owners = {next(base for base in one.__mro__ if "invoke" in vars(base)) for one in classes(JobOperator)}
    assert not [one for one in owners if "invoke_props" in inspect.getsource(one.invoke)]


def test_esc_takes_back_every_job(start, shot, temporary, processes):
    stopped = set()
    for name in operators(JobOperator):
        for share in (0.3, 0):
            bpy.ops.wm.open_mainfile(filepath=shot)
            before = contents()
            if job := start(name, share):
                job.stop()
                assert contents() == before, name
                stopped.add(name.removeprefix("poise."))
                break
    assert stopped >= MUST_START
    assert not any(temporary.iterdir()) and all(one.poll() is not None for one in processes)


@pytest.mark.parametrize("name", ["poise.retarget", "poise.capture", "poise.lip_sync"])
@pytest.mark.parametrize("event", ["open", "disable"])
def test_leaving_in_mid_job_leaves_nothing(start, shot, temporary, processes, name, event):
    before, at_rest = contents(), traces()
    job = start(name, 0.1)
    assert job.is_running and any(temporary.iterdir()) == bool(processes) == (name == "poise.capture")
    if event == "open":
        bpy.ops.wm.open_mainfile(filepath=shot)
    else:
        poise.unregister()
    assert not job.is_running and contents() == before and traces() == (at_rest if event == "open" else {})
    assert not any(temporary.iterdir()) and all(one.poll() is not None for one in processes)


def test_a_job_stops_when_another_object_that_it_reads_is_deleted(start):
    count, job = len(bpy.data.objects), start("poise.retarget", 0.1)
    bpy.data.objects.remove(bpy.data.objects["Twin"])
    with pytest.raises(poise.PoiseError, match="was deleted"):
        job.advance(0)
    assert len(bpy.data.objects) == count - 1
