"""`poise batch` with real Blender processes that crash and hang, and on a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import batch_cluster
import pytest
from batch_cluster import POISE, running
from clip_folders import bvh_text, swaying
from poise import PoiseError
from poise.addon.cli.batch.chain import Chain
from poise.addon.cli.batch.cluster import _perform
from poise.addon.cli.batch.crew import on_this_machine
from poise.addon.cli.batch.job import Job
from poise.addon.cli.main import main
from poise.addon.cli.version import version

from tooling.project import stage_package

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals")
TAKE = bvh_text(swaying(0, frames=4))
CONVERT = ("--do", "export", "bvh")
# No file is known to harm Blender, so these do it on being opened, in C and with the interpreter's lock held.
HARMS = """
import ctypes, os, resource, sys

def harm(event, args):
    if event == "open" and "bpy" in sys.modules:
        path = str(args[0])
        if path.endswith("crash.bvh"):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.string_at(0)
        if path.endswith(("hang.bvh", "wait.bvh")) and os.path.exists(path + ".on"):
            with open(path + ".new", "w") as file:
                file.write(str(os.getpid()))
            os.rename(path + ".new", path + ".pid")
            (ctypes.PyDLL if path.endswith("hang.bvh") else ctypes.CDLL)(None).sleep(900)

if any(word.endswith("blender_process") for word in sys.orig_argv):
    sys.addaudithook(harm)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    stage_package(folder := tmp_path_factory.mktemp("site"))
    (folder / "sitecustomize.py").write_text(HARMS)
    return folder


@pytest.fixture(autouse=True)
def folder(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write_takes(*names):
    Path("takes").mkdir()
    for name in names:
        Path("takes", f"{name}.bvh").write_text(TAKE)
        Path("takes", f"{name}.bvh.on").touch()


def results():
    return sorted(path.name for path in Path("done").iterdir() if path.is_file())


def wait_for(condition):
    deadline = time.monotonic() + batch_cluster.PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(name):
    """Whether the process that got stuck on this take has."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", Path(f"takes/{name}.bvh.pid").read_text()], capture_output=True)
    return state.stdout.strip()[:1] in (b"", b"Z")


def test_a_crash_costs_only_its_file(capsys):
    write_takes("crash", "good")
    assert main(["batch", "takes", "-o", "done", "-j", "1", *CONVERT]) == 3
    report = json.loads(Path("done/poise-reports/crash.bvh.json").read_text())
    assert "Blender crashed (Segmentation fault" in report["error"] and report["failed_step"] == "open"
    assert any("read_text" in line for line in report["log"])
    assert results() == ["good.bvh"] and "1 done, 1 failed" in capsys.readouterr().err


def test_a_hang_costs_only_its_file(folder):
    write_takes("hang", "good")
    reading, chain = dict.fromkeys(("armature", "action", "fps", "unit")), Chain((), ".bvh")
    limits = {"hang.bvh": 4, "good.bvh": batch_cluster.PATIENCE}  # one limit for both would fail on a busy machine
    jobs = [Job(folder / "takes" / name, folder / name, ".p-", chain, reading, limits[name]) for name in limits]
    found = dict(on_this_machine(jobs, 1))
    assert "not done after 4 s" in found[0].error and found[0].partial is None
    assert not found[1].error and list(folder.glob(".p-*")) == [found[1].partial]


def test_a_batch_that_is_stopped_or_killed_leaves_no_process_and_goes_on_later(folder):
    write_takes("good", "wait")
    (scratch := folder / "tmp").mkdir()
    command, mark = (*POISE, "batch", "takes", "-o", "done", "-j", 1, *CONVERT), Path("takes/wait.bvh.pid")
    for ending, code in ((signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)):
        mark.unlink(missing_ok=True)
        with running(*command, env=os.environ | {"TMPDIR": str(scratch)}) as batch:
            wait_for(lambda: mark.exists() and Path("done/good.bvh").exists())
            batch.send_signal(ending)
            assert batch.wait() == code
        wait_for(lambda: has_ended("wait"))
        assert results() == ["good.bvh"]
        assert ending == signal.SIGKILL or not list(scratch.iterdir())
    first = Path("done/good.bvh").stat()
    Path("takes/wait.bvh.on").unlink()
    assert main(["batch", "takes", "-o", "done", *CONVERT]) == 0
    assert results() == ["good.bvh", "wait.bvh"] and Path("done/good.bvh").stat().st_mtime_ns == first.st_mtime_ns


def test_a_cluster_does_each_good_file_once_though_a_worker_dies(folder):
    pytest.importorskip("distributed")
    damaged = batch_cluster.write_takes(folder / "takes", TAKE, 24, unit=1)
    with batch_cluster.two_workers(folder, dict(os.environ)) as cluster:
        result = batch_cluster.trial(cluster, folder / "takes", damaged, CONVERT, dict(os.environ))
        assert result.is_passed and result.done_once == 21, result
        assert sum(worker.poll() is None for worker in cluster.workers.values()) == 1

        # With the scheduler gone too, a batch ends by itself and keeps what it has.
        (folder / "takes/wait.bvh").write_text(TAKE)
        (folder / "takes/wait.bvh.on").touch()
        command = (*POISE, "batch", "takes", "-o", "done", "--scheduler", cluster.address, *CONVERT)
        with running(*command, stderr=subprocess.PIPE, text=True) as batch:
            wait_for(Path("takes/wait.bvh.pid").exists)
            cluster.client.close()
            cluster.scheduler.terminate()
            said = batch.communicate(timeout=batch_cluster.PATIENCE)[1]
        assert batch.returncode == 1 and "The cluster failed" in said and "Run the same command again" in said
        assert "Traceback" not in said
    wait_for(lambda: has_ended("wait"))
    assert len(results()) == 21


def test_a_worker_that_lacks_the_folder_or_the_version_says_so(folder):
    job = Job(folder / "a.bvh", folder / "b.bvh", ".p-", Chain((), None), {}, 1)
    with pytest.raises(PoiseError, match=r'does not see ".*unmounted"'):
        _perform(job, folder / "unmounted/token", version())
    with pytest.raises(PoiseError, match=r"not 99\.0\. Install the same"):
        _perform(job, folder, "99.0")


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch, capsys):
    pytest.importorskip("distributed")
    write_takes("good")
    monkeypatch.setattr("poise.addon.cli.batch.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert main(["batch", "takes", "-o", "done", "--scheduler", address, *CONVERT]) == 1
    assert f'No Dask scheduler answers at "{address}"' in capsys.readouterr().err and not Path("done").exists()
