"""From the mouse to moves, turns and picks, in views that need no window."""

import numpy as np
import pytest
from poise.addon.scene.handles import AIM, POINT, TURN, Handle
from poise.addon.viewport.gesture import Gesture
from poise.addon.viewport.markers import Marker, State
from poise.addon.viewport.picture import ARC_RADIUS, RADII, Pick, Picture
from poise.addon.viewport.shapes import Canvas
from poise.addon.viewport.view import View
from poise.model_server.motion import rotations as rot

SIZE = np.array([800.0, 600.0])
FRONT = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
PIVOT = np.array([0.3, -0.2, 0.4])


def view(turn=FRONT, *, perspective=True, pan=(0, 0)):
    placed = np.eye(4)
    placed[:3, :3], placed[2, 3] = turn, -4
    lens = np.diag([0.5, 2 / 3, -0.01, 1])
    if perspective:
        lens = np.array([[1.5, 0, pan[0], 0], [0, 2, pan[1], 0], [0, 0, -1, -0.02], [0, 0, -1, 0]])
    return View(lens @ placed, SIZE)


def random_view(seed):
    random = np.random.default_rng(seed)
    return view(rot.exp(random.normal(size=3)), perspective=seed % 3 > 0, pan=random.normal(size=2) * 0.2), random


def gesture(seen, *, turns=False, axes=rot.IDENTITY, beside=(0, 0)):
    return Gesture(seen, PIVOT, axes, seen.pixels(PIVOT) + beside, turns=turns, increment=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_a_free_or_planar_drag_stays_under_the_mouse(seed):
    seen, random = random_view(seed)
    drag, mouse = gesture(seen), seen.pixels(PIVOT) + random.normal(size=2) * 40
    drag.follow(mouse)
    assert seen.pixels(PIVOT + drag.shift()) == pytest.approx(mouse)
    axis = int(np.abs(seen.axes[2]).argmax())
    drag.constrain(axis, plane=True)
    assert drag.shift()[axis] == pytest.approx(0)
    assert seen.pixels(PIVOT + drag.shift()) == pytest.approx(mouse)


@pytest.mark.parametrize("seed", range(12))
def test_an_axis_drag_finds_the_point_of_the_axis_under_the_mouse(seed):
    seen, random = random_view(seed)
    own, axis = rot.exp(random.normal(size=3)), int(np.abs(seen.axes[2]).argmin())
    drag, wanted = gesture(seen, axes=own), 0.3 * rot.IDENTITY[axis]
    drag.follow(seen.pixels(PIVOT + wanted))
    drag.constrain(axis)
    assert drag.shift() == pytest.approx(wanted)
    drag.constrain(axis)
    assert rot.cross(drag.shift(), own[:, axis]) == pytest.approx(np.zeros(3), abs=1e-9)
    drag.constrain(axis)
    assert not drag.free_axes


def test_an_axis_into_the_view_and_a_plane_on_edge_stay_tame():
    drag = gesture(view(perspective=False))
    drag.follow(drag.mouse + np.array([20, 40]))
    drag.constrain(1)
    assert drag.shift() == pytest.approx([0, 0.2, 0])
    drag.constrain(2, plane=True)
    assert drag.shift() == pytest.approx([0.1, 0, 0])


def test_precision_snapping_and_typing():
    drag = gesture(view(perspective=False))
    start = drag.mouse
    drag.follow(start + np.array([44, 0]))
    drag.follow(start + np.array([44, 0]), precise=True)
    assert drag.shift() == pytest.approx([0.22, 0, 0])
    drag.follow(start + np.array([84, 0]), precise=True)
    assert drag.shift() == pytest.approx([0.24, 0, 0])
    drag.follow(drag.mouse, snap=True)
    assert drag.shift() == pytest.approx([0.2, 0, 0])
    drag.constrain(2)
    drag.type(".")
    assert not drag.shift().any()
    for character in ".257\b-":
        drag.type(character)
    assert drag.shift() == pytest.approx([0, 0, -0.25]) and "along global Z" in drag.describe()


@pytest.mark.parametrize("seed", range(6))
def test_a_turn_goes_round_with_the_mouse_past_half_a_circle(seed):
    seen, _ = random_view(seed)
    drag = gesture(seen, turns=True, beside=(50, 0))
    for angle in np.linspace(0, 4, 9):
        drag.follow(seen.pixels(PIVOT) + 50 * np.array([np.cos(angle), np.sin(angle)]))
    assert drag.rotation() == pytest.approx(4 * seen.axes[2])
    drag.constrain(seed % 3)
    assert drag.rotation() @ seen.axes[2] > 0 and abs(drag.rotation()[seed % 3]) == pytest.approx(4)


def test_a_trackball_rolls_the_near_side_with_the_mouse():
    drag = gesture(view(), turns=True)
    drag.toggle_trackball()
    drag.follow(drag.mouse + np.array([20, 10]))
    assert (FRONT[:2] @ rot.exp(drag.rotation()) @ FRONT[2]) == pytest.approx([0.2, 0.1], abs=0.01)


def marker(kind, role, point):
    return Marker(Handle(kind, role), State.HELD, np.array(point), np.array(point), rot.IDENTITY, np.zeros(3))


def test_handles_on_one_spot_can_all_be_picked():
    seen = view(perspective=False)
    stacked = [
        marker(POINT, "hand.R", (0, 1, 0)),
        marker(POINT, "hand.L", (0, 0, 0)),
        marker(TURN, "hand.L", (0, 0, 0)),
    ]
    facing = [marker(POINT, "head", (0, 0, 1)), marker(AIM, "head", (0, -0.4, 1))]
    picture, hand, head = Picture(stacked + facing, seen, 1.0), SIZE / 2, seen.pixels(np.array([0, 0, 1.0]))
    assert picture.pick(hand) == Pick(Handle(POINT, "hand.L"))
    assert picture.pick(hand + np.array([RADII[TURN], 0])) == Pick(Handle(TURN, "hand.L"))
    assert picture.pick(head).handle.kind == POINT and picture.pick(head + np.array([RADII[AIM], 0])).handle.kind == AIM
    on_arc = hand + ARC_RADIUS * np.array([0.6, 0.8])
    assert picture.pick(on_arc) is None
    opened = Picture(stacked, seen, 1.0, picture.opened_by(hand))
    assert opened.pick(on_arc) == Pick(Handle(TURN, "hand.L"), axis=1)
    assert opened.opened_by((hand + on_arc) / 2 + 3) == "hand.L" and not opened.opened_by(head)


def test_handles_behind_the_viewer_are_neither_drawn_nor_picked():
    seen, canvas = view(), Canvas()
    picture = Picture([marker(POINT, "head", (0, -9, 0)), marker(TURN, "hand.L", (1, 0, 0))], seen, 2.0, "hand.L")
    drag = gesture(seen)
    drag.constrain(0, plane=True)
    picture.paint(canvas, None)
    picture.paint_guides(canvas, drag, Handle(TURN, "hand.L"), np.array([0, -9.0, 0]))
    corners, colours = canvas.triangles()
    assert picture.pick(SIZE / 2) is None
    assert len(corners) == len(colours) > 0 and len(corners) % 3 == 0 and np.isfinite(corners).all()
