import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import bpy
import pytest

from tooling import environments, project, pythons, system_libraries, zips
from tooling.steps import BuildError

RUNNING = f"{sys.version_info.major}.{sys.version_info.minor}"


def validate(archive):
    validator = Path(bpy.utils.system_resource("SCRIPTS"), "addons_core/bl_pkg/cli/blender_ext.py")
    result = subprocess.run([sys.executable, validator, "validate", archive], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_zip_is_valid_and_holds_only_what_blender_needs(tmp_path):
    subprocess.run([sys.executable, project.ROOT / "build.py", "zip", "--out", "a b/é"], cwd=tmp_path, check=True)
    (archive,) = (tmp_path / "a b/é").iterdir()
    assert archive.name == f"poise-{project.version()}.zip"
    validate(archive)
    names = set(zipfile.ZipFile(archive).namelist())
    assert {"__init__.py", "LICENSE", "blender_manifest.toml", "model_server/weights/posing.npz"} <= names
    assert not [name for name in names if any(part in name for part in ("training/", "cli/", "pyc", "package_init"))]


def test_a_platform_zip_lists_its_wheels_and_leaves_them_unmodified(tmp_path):
    wheel = tmp_path / "sample-1.0-cp311-cp311-win_amd64.whl"
    with zipfile.ZipFile(wheel, "w") as content:
        content.writestr("sample/__init__.py", "")
    archive = zips.write_zip(tmp_path, "windows", ["windows-x64"], [wheel])
    validate(archive)
    with zipfile.ZipFile(archive) as content:
        manifest = tomllib.loads(content.read("blender_manifest.toml").decode())
        assert (manifest["platforms"], manifest["version"]) == (["windows-x64"], project.version())
        assert [content.read(name.removeprefix("./")) for name in manifest["wheels"]] == [wheel.read_bytes()]


def test_a_python_is_found_by_its_real_version():
    assert pythons.find(RUNNING) == Path(sys.executable)
    assert pythons.find("3.99") is None


def test_an_environment_runs_pip_only_for_what_is_new(tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr(environments, "CACHE", tmp_path)
    monkeypatch.setattr(environments, "succeeds", lambda *words, quiet: commands.append(words) or "absent" not in words)
    environment = environments.Environment("sample", RUNNING, ("first",))
    environment.folder.mkdir()
    assert [environment.install(*extras) for extras in ((), (), ("second",), ())] == [True] * 4
    assert len(commands) == 2
    assert not environment.install("absent") and not environment.install("absent")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs them")
def test_a_missing_system_library_names_the_one_step(monkeypatch):
    monkeypatch.setitem(system_libraries.DEBIAN_PACKAGES, "libabsent.so.1", "libabsent1")
    monkeypatch.setattr(system_libraries.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(system_libraries.shutil, "which", lambda name: name)
    with pytest.raises(BuildError, match=r"sudo apt-get install .*libabsent1"):
        system_libraries.require()
