"""The previews' logic, driven as the timer drives it."""

import bpy
import numpy as np
import poise
import pytest
from keyed_shots import (
    HIPS_HEIGHT,
    JOINTS,
    blocked,
    curve_of,
    curves_of,
    go_to,
    key_at,
    millimetres,
    nudge,
    play,
    where,
)
from poise.addon.previews import picture
from poise.addon.previews.paint import Sheet
from poise.addon.ui.previews import watcher
from poise.addon.viewport.view import View

FRAMES = range(1, 32)
SIDE = View(np.array([(0, 0.5, 0, 0), (0, 0, 0.5, -0.5), (-0.01, 0, 0, 0), (0, 0, 0, 1)]), np.array([800, 800]))


@pytest.fixture(scope="module", autouse=True)
def registered():
    poise.register()
    yield
    poise.unregister()


@pytest.fixture(autouse=True)
def without_settling(monkeypatch):
    monkeypatch.setattr(watcher, "SETTLE", 0)


def settle(between=lambda: None):
    for _ in range(5000):
        if watcher.step(bpy.context, 0) is None:
            return watcher.watch.studio
        between()
    pytest.fail("The previews never came to rest")


def ghost_joints():
    return watcher.watch.studio.ghost.value.reel.heads(FRAMES, JOINTS)


def test_all_previews_draw():
    rig = blocked()
    poise.inbetween(rig)
    go_to(11)
    poise.show_previews()
    studio, sheet = settle(), Sheet()
    picture.paint_view(sheet, studio, rig, bpy.context.scene, SIDE)
    assert len(picture.bodies(studio, bpy.context.scene, SIDE)) == 5
    assert len(sheet.triangles()[0]) and len(list(picture.lanes(studio, bpy.context.scene))) == 4
    ghost = ghost_joints()
    poise.physics(rig)
    assert millimetres(play(rig), ghost) < 0.1
