"""Generate with a server, in real Blender: Poise's own, the SDK's test server, and one that behaves like Kimodo's."""

from concurrent.futures import ThreadPoolExecutor

import bpy
import numpy as np
import poise
import pytest
from creature_rigs import dog
from keyed_shots import ARM_TURN, character, curve_of, curves_of, millimetres, nudge, own_keys, play
from motion_servers import TOKEN, Foreign, poise_server, sdk_server
from motionmcp.null_backbone import NullBackbone
from poise.addon.cli.main import main
from poise.addon.cli.shot import open_shot
from poise.addon.scene import jobs, record, servers
from poise.addon.scene.rig import Rig
from poise.model_server.motion.contacts import sole_points
from test_generate import FRAMES, HEAD, HIPS, circle, key_standing, largest_step, passes, stage, travel


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture(autouse=True)
def preferences(monkeypatch, tmp_path):
    monkeypatch.setattr(servers, "_tokens_file", lambda: tmp_path / "config" / servers.TOKENS)
    monkeypatch.setattr(servers, "_named", set())
    monkeypatch.delenv("POISE_SERVER", raising=False)
    monkeypatch.setenv("POISE_SERVER_TOKEN", TOKEN)
    blender = bpy.context.preferences
    (addon := blender.addons.new()).module = "poise"
    blender.system.use_online_access = True
    yield addon.preferences
    blender.system.use_online_access = False
    blender.addons.remove(addon)


@pytest.fixture(scope="module")
def studio():
    with poise_server(POISE_SERVER_TOKEN=TOKEN) as (address, _):
        yield address


@pytest.fixture(scope="module")
def foreign():
    with ThreadPoolExecutor(1) as worker, sdk_server(model := Foreign(worker), NullBackbone()) as address:
        yield address, model.requests


def slide(rig):
    """Metres a second, of the sole's slowest point, which two thirds of the frames stay under."""
    found = Rig.of(rig)
    soles = sole_points(found.body, found.read(np.array(FRAMES, dtype=float)).motion)
    return np.percentile(np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(axis=(1, 2)), 67) * 24


def keyed_walk():
    rig = stage()
    rig.location, rig.rotation_euler.z = (4, 2, 0), np.pi / 2
    return rig, np.array([key_standing(rig, 1), key_standing(rig, 73, (2.2, 0, 0))])


@pytest.mark.parametrize("which", ["studio", "foreign"])
def test_a_servers_motion_gets_exact_keys_locked_feet_and_fitted_curves(which, studio, foreign):
    rig, poses = keyed_walk()
    before = own_keys(rig)
    outcome = poise.generate(rig, prompt="walk", server=studio if which == "studio" else foreign[0])
    points = play(rig, FRAMES)
    assert millimetres(points[[0, -1]], poses) < 0.1 and own_keys(rig) == before and not outcome.notes
    assert largest_step(points) < 0.25 and np.abs(points[:, HIPS, 1] - 2).max() < 0.3
    assert slide(rig) < 0.06
    assert 0 < outcome.generated < 0.7 * len(FRAMES) * len(curves_of(rig))


def test_the_sdks_test_server_is_understood(foreign):
    assert poise.server_models(foreign[0]) == ["foreign", "null"]
    rig, poses = keyed_walk()
    outcome = poise.generate(rig, prompt="anything at all", server=foreign[0], server_model="null")
    assert millimetres(play(rig, (1, 73)), poses) < 0.1 and "lacks" in outcome.notes[0]
    with pytest.raises(poise.PoiseError, match="Choose one of: foreign, null"):
        poise.generate(rig, prompt="walk", server=foreign[0], server_model="other")


def test_a_foreign_model_gets_the_words_as_typed_and_follows_a_path(foreign):
    rig, (address, requests) = stage(), foreign
    poise.generate(rig, 1, 121, prompt={1: "stroll for 48 frames", 61: "zorble along"}, path=circle(1), server=address)
    segments = [(one.prompt, one.duration_frames) for one in requests[-1].segments]
    assert segments == [("stroll for 2 seconds", 75), ("zorble along", 76)]
    assert np.abs(np.linalg.norm(play(rig, range(1, 122))[:, HIPS, :2], axis=1) - 1).mean() < 0.1
    with pytest.raises(poise.PoiseError, match="makes up to 30 s"):
        poise.generate(rig, 1, 900, prompt="walk", server=address)
    with pytest.raises(poise.PoiseError, match="takes no reference"):
        poise.generate(poise.add_character(), reference=rig, server=address)


def test_loops_styles_references_and_joins_come_from_a_poise_server(studio):
    rig = stage()
    poise.generate(rig, 1, 25, style="run", loop=True, in_place=True, server=studio)
    points = play(rig, range(1, 26))
    assert millimetres(points[0], points[-1]) < 1 and np.ptp(points[:, -1, 1]) > 0.4
    poise.revert(rig)
    poise.generate(rig, 1, 37, prompt="walk", style="crouch", server=studio)
    poise.keep_variation(rig)
    poise.generate(other := poise.add_character(), 1, 37, reference=rig, server=studio)
    poise.generate(rig, 37, 97, prompt="walk", server=studio)
    points = play(rig, range(1, 98))
    assert largest_step(points) < 0.25 and points[-1, HIPS, 1] < points[36, HIPS, 1] - 1
    low, upright = points[10:30, HEAD, 2].mean(), points[-10:, HEAD, 2].mean()
    assert max(low, play(other, range(10, 30))[:, HEAD, 2].mean()) < upright - 0.03


def test_replays_ask_no_server_and_only_a_chosen_one_is_asked_for_a_variation(foreign, preferences, tmp_path):
    rig, (address, requests) = stage(), foreign
    poise.generate(rig, prompt="walk", server=address)
    first, asked = play(rig, FRAMES), len(requests)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = open_shot(tmp_path / "shot.blend")
    servers._named.clear()
    assert not poise.update(rig).notes and millimetres(play(rig, FRAMES), first) < 0.01

    key = min(curve_of(rig, ARM_TURN).keyframe_points, key=lambda one: abs(one.co.x - 40))
    nudge(key, value=0.2)
    frame, edited = key.co.x, play(rig, [key.co.x])
    assert "bent" in poise.update(rig).notes[0] and millimetres(play(rig, [frame]), edited) < 1
    assert millimetres(play(rig, FRAMES)[:, HIPS], first[:, HIPS]) < 50
    poise.physics(rig)
    with pytest.raises(poise.PoiseError, match="not the server in Poise's preferences"):
        poise.next_variation(rig)
    assert len(requests) == asked

    preferences.server = address
    poise.next_variation(rig)
    assert [one.options.seed for one in requests[asked:]] == [1] and travel(play(rig, FRAMES)) > 1


def test_blender_must_be_online(foreign):
    rig, (address, requests) = stage(), foreign
    asked, bpy.context.preferences.system.use_online_access = len(requests), False
    for call in (lambda: poise.generate(rig, prompt="walk", server=address), lambda: poise.server_models(address)):
        with pytest.raises(poise.PoiseError, match="Allow Online Access"):
            call()
    assert len(requests) == asked


def test_the_panel_uses_the_preferences_and_the_token_is_in_no_blend(studio, preferences, monkeypatch, tmp_path):
    rig, settings = character(), bpy.context.scene.poise_generate
    settings.use_server, settings.prompt = True, "walk"
    assert not bpy.ops.poise.server_models.poll()
    monkeypatch.delenv("POISE_SERVER_TOKEN")
    preferences.server = studio
    with pytest.raises(RuntimeError, match="Give its token"):
        bpy.ops.poise.generate()
    preferences.token = TOKEN
    assert bpy.ops.poise.server_models() == bpy.ops.poise.generate() == {"FINISHED"}
    assert passes(rig)[0].settings["server"]["address"] == studio
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), compress=False)
    saved = (tmp_path / "shot.blend").read_bytes()
    assert studio.encode() in saved and TOKEN.encode() not in saved
    assert not servers._tokens_file().stat().st_mode & 0o077
    monkeypatch.setenv("POISE_SERVER_TOKEN", TOKEN)
    assert not servers.server_at(servers.choose_address(f"{studio}/other")).token


def test_a_server_killed_in_mid_request_leaves_the_scene_unchanged():
    rig, _ = keyed_walk()
    poise.inbetween(rig)
    data = rig.animation_data
    before = curves_of(rig), record.stamp(data.action, data.action_slot_handle), len(bpy.data.actions)
    with poise_server(stalls=True) as (address, process):
        job = jobs.Job(rig, poise.generate.in_steps(rig, prompt="walk", server=address))
        with pytest.raises(poise.PoiseError, match=r"connection to .* failed"):
            while not job.advance(0.01):
                if process.has_stalled.is_set():
                    process.kill()
    assert (curves_of(rig), record.stamp(data.action, data.action_slot_handle), len(bpy.data.actions)) == before


def test_the_command_asks_a_server(studio, tmp_path):
    character()
    bpy.ops.wm.save_as_mainfile(filepath=(still := str(tmp_path / "still.blend")))
    bpy.context.preferences.system.use_online_access = False
    assert main(["generate", still, "--prompt", "run", "--server", studio, "-o", str(tmp_path / "run.blend")]) == 0
    rig = open_shot(tmp_path / "run.blend")
    assert "take" in passes(rig)[0].settings["server"] and travel(play(rig)) > 1


def test_generate_and_restyle_are_disabled_on_a_creature():
    character()
    bpy.context.view_layer.objects.active = dog()
    for operator in (bpy.ops.poise.generate, bpy.ops.poise.restyle):
        with pytest.raises(RuntimeError, match=r"poll\(\).*this is a creature"):
            operator()
