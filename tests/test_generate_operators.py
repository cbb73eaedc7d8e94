import bpy
import poise
import pytest
from keyed_shots import character, play
from poise.addon.cli.main import main
from poise.addon.cli.shot import open_shot
from poise.addon.scene import record
from poise.model_server.generate.model import SHIPPED


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


def settings_of(rig):
    return record.load_outline(rig.animation_data.action, rig.animation_data.action_slot_handle).passes[-1].settings


def test_the_panel_drives_generate_and_its_variations():
    rig, scene = character(), bpy.context.scene
    assert bpy.ops.poise.generate.poll() and not bpy.ops.poise.keep_variation.poll()
    with pytest.raises(RuntimeError, match="prompt is empty"):
        bpy.ops.poise.generate()
    bpy.ops.curve.primitive_bezier_curve_add(radius=0.7)
    scene.poise_generate.path, scene.poise_generate.style = bpy.context.object, "sneaky"
    bpy.context.view_layer.objects.active = rig
    assert bpy.ops.poise.generate(seed=7) == {"FINISHED"}
    assert play(rig, [31], ["hips"])[0, 0, 0] == pytest.approx(0.7, abs=0.15)
    bpy.ops.poise.next_variation()
    assert settings_of(rig)["seed"] == 8
    bpy.ops.poise.keep_variation()
    assert not bpy.ops.poise.discard_variation.poll()
    assert bpy.ops.poise.restyle(style="happy", amount=0.5) == {"FINISHED"}
    assert (settings_of(rig)["style"], settings_of(rig)["strength"]) == (["happy"], 0.5)


def test_markers_are_prompts():
    rig, scene = character(), bpy.context.scene
    scene.timeline_markers.new("shot 2", frame=5)
    scene.frame_set(16)
    with pytest.raises(RuntimeError, match="does not know"):
        bpy.ops.poise.add_prompt(prompt="juggle")
    scene.poise_generate.prompt = "jump"
    bpy.ops.poise.add_prompt()
    assert not scene.poise_generate.prompt and len(scene.timeline_markers) == 2
    bpy.ops.poise.generate(prompt="run")
    assert settings_of(rig)["beats"] == [[0, ["run"]], [0.5, ["jump"]]]


def test_the_preferences_choose_the_model(tmp_path):
    rig, addons = character(), bpy.context.preferences.addons
    (addon := addons.new()).module = "poise"
    try:
        addon.preferences.motion_model = str(path := tmp_path / 'my "model".npz')
        with pytest.raises(poise.PoiseError, match="no motion model"):
            poise.generate(rig, style="walk")
        path.write_bytes(SHIPPED.read_bytes())
        poise.generate(rig, style="walk")
        assert settings_of(rig)["model"] == str(path)
    finally:
        addons.remove(addon)


def test_the_command_generates_and_restyles(tmp_path):
    character()
    still, walk, old = (str(tmp_path / name) for name in ("still.blend", "walk.blend", "old.blend"))
    bpy.ops.wm.save_as_mainfile(filepath=still)
    assert main(["generate", still, "--prompt", "walk", "--path", "0,0;1,-1", "--end", "40", "-o", walk]) == 0
    assert main(["restyle", walk, "--style", "old", "-o", old]) == 0
    rig = open_shot(tmp_path / "old.blend")
    assert bpy.context.scene.frame_end == 40 and settings_of(rig)["style"] == ["old"]
    assert play(rig, [40], ["hips"])[0, 0, :2] == pytest.approx((1, -1), abs=0.15)
