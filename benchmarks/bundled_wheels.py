"""Whether the installed Linux zip runs the ragdoll on its own wheels, and the plain zip says what it lacks.

    python3 build.py
    <a Python with bpy> benchmarks/bundled_wheels.py dist

Each zip is installed into a clean profile, in a process that cannot see this Python's own copies of the wheels.
"""

import importlib
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path


def use(archive: str) -> None:
    import bpy

    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert not {"mujoco", "scipy"} & sys.modules.keys(), "enabling loaded a wheel"
    poise = importlib.import_module("bl_ext.user_default.poise")
    bpy.ops.wm.read_homefile(use_empty=True)
    hips = (armature := poise.add_character()).pose.bones["hips"]
    hips.keyframe_insert("location", frame=1)
    if not archive.endswith("-linux.zip"):
        assert not bpy.ops.poise.ragdoll.poll()
        try:
            poise.ragdoll(armature)
        except poise.PoiseError as refusal:
            print(f"Blender {bpy.app.version_string}, no wheel: {refusal}")
            return
        raise AssertionError("the ragdoll ran without MuJoCo")
    assert bpy.ops.poise.ragdoll(end=48) == {"FINISHED"}
    bpy.context.scene.frame_set(48)
    assert hips.head.z < 0.5, "the body did not fall"
    for name in ("mujoco", "scipy"):
        assert sys.modules[name].__file__.startswith(os.environ["BLENDER_USER_RESOURCES"]), f"{name} is not the zip's"
    assert not importlib.import_module("addon_utils")._extensions_warnings_get() and not os.listdir()
    print(f"Blender {bpy.app.version_string}: fell on the zip's MuJoCo {sys.modules['mujoco'].__version__}")


def check(archive: Path, hidden: tuple[str, ...]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        site, profile, work = (Path(folder, name) for name in ("site", "prófile 日本", "work"))
        for made in (site, profile, work):
            made.mkdir()
        for package in Path(sysconfig.get_path("purelib")).iterdir():
            if not package.name.startswith(hidden):
                (site / package.name).symlink_to(package)
        variables = os.environ | {"PYTHONPATH": str(site), "BLENDER_USER_RESOURCES": str(profile)}
        command = [sys.executable, "-S", Path(__file__).resolve(), "--use", archive.resolve()]
        return subprocess.run(command, cwd=work, env=variables, check=False).returncode


if __name__ == "__main__":
    if sys.argv[1:2] == ["--use"]:
        status = 1
        try:
            use(sys.argv[2])
            status = 0
        except Exception:
            sys.excepthook(*sys.exc_info())
        sys.stdout.flush()
        os._exit(status)  # bpy 4.5 hangs at exit while an add-on is registered
    found = sorted(Path(sys.argv[1]).glob("poise-*-linux.zip")) if len(sys.argv) == 2 else []
    if not found:
        sys.exit(__doc__)
    plain = found[-1].with_name(found[-1].name.replace("-linux", ""))
    sys.exit(check(found[-1], ("mujoco", "scipy")) or check(plain, ("mujoco",)))
