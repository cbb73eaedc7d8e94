"""The zip and the wheel, each installed and used in another process, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import bpy
import numpy as np
import poise
import pytest

from tooling import project, zips


def run(*command, cwd, **variables):
    environment = {**os.environ, "PYTHONPATH": "", "PYTHONUNBUFFERED": ""}
    environment |= {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    (profile := folder / "prófile 日本").mkdir()
    script = Path(__file__).parent / "scripts/use_zip.py"
    result = run(sys.executable, script, zips.write_zip(folder), folder, cwd=folder, BLENDER_USER_RESOURCES=profile)
    assert (folder / "report.json").exists(), result.stdout + result.stderr
    return json.loads((folder / "report.json").read_text()) | {"folder": folder}


def test_the_zip_installs_without_warnings(session):
    assert session["enabled"]
    assert session["warnings"] == {}
    assert Path(session["files"]["poise"]).is_relative_to(session["folder"])


def test_enabling_loads_no_scipy_and_no_model(session):
    heavy = ("scipy", "mujoco", "torch", "model_server.network", "model_server.posing", "model_server.inbetween")
    assert [name for name in session["loaded_on_enable"] if any(part in name for part in heavy)] == []


def test_the_zip_does_the_main_job(session):
    assert session["results"] == ["FINISHED", "FINISHED"]
    assert 0.02 < np.abs(np.subtract(session["finished"], session["blocked"])).max() < 1


def test_the_saved_file_plays_the_same_with_poise_disabled(session):
    assert session["operators_when_disabled"] == []
    np.testing.assert_allclose(session["disabled"], session["finished"], atol=1e-6)


def test_the_saved_file_holds_nothing_but_curves(session):
    bpy.ops.wm.open_mainfile(filepath=str(session["folder"] / "shot.blend"))
    armature = bpy.data.objects["Poise Character"]
    assert set(bpy.data.objects) == {armature, *armature.children}
    assert not armature.animation_data.drivers
    assert not any(bone.constraints for bone in armature.pose.bones)
    assert not bpy.data.texts


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pytest.importorskip("hatchling")
    folder = tmp_path_factory.mktemp("wheel")
    offline = ("--no-deps", "--no-index")
    pip = (sys.executable, "-m", "pip")
    built = run(*pip, "wheel", *offline, "--no-build-isolation", project.ROOT, cwd=folder)
    assert built.returncode == 0, built.stderr
    (path,) = folder.glob("*.whl")
    installed = run(*pip, "install", *offline, "--no-compile", "--target", "site", path, cwd=folder)
    assert installed.returncode == 0, installed.stderr
    return path


def test_the_wheel_holds_the_whole_package(wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert names == {f"poise/{name}" for name in project.package_files()}
    assert "poise/model_server/training/__main__.py" in names


def test_importing_the_wheel_and_asking_for_help_load_no_bpy(wheel):
    script = "import poise, poise.addon.cli.main, sys; poise.PoiseError; print('bpy' in sys.modules)"
    assert run(sys.executable, "-c", script, cwd=wheel.parent, PYTHONPATH="site").stdout.strip() == "False"


def test_the_installed_command_runs_outside_the_checkout(wheel, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True)
    poise.add_character()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"), copy=True)
    site = wheel.parent / "site"

    def command(*words):
        return run(shutil.which("poise", path=site / "bin"), *words, cwd=tmp_path, PYTHONPATH=site)

    assert command("--version").stdout.strip() == f"poise {project.version()}"
    posed = command("pose", "in.blend", "-t", "hand.L=0.3,-0.4,1.3", "-o", "out.glb")
    assert (posed.returncode, posed.stderr) == (0, "")
    assert posed.stdout.startswith("Wrote out.glb") and posed.stdout.count("\n") == 1
    refused = command("inbetween", "in.blend", "-o", "never.blend")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "no keys" in refused.stderr and "Traceback" not in refused.stderr
