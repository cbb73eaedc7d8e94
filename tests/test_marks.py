import json

import bpy
import numpy as np
import pytest
from poise import PoiseError
from poise.addon.scene import marks
from poise.addon.scene.marks import Marks
from poise.model_server.motion.curve_fit import extremes
from poise.model_server.motion.direction import Contact, Timing

POSES = [(1, 0.1), (11, 0.2), (21, 0.2), (31, 0.4)]  # the middle two are a hold
MARKED = Marks([Timing(21, 31, favour=1)], [Contact("foot.L", 21, 26)], {11: True}, POSES)


@pytest.mark.parametrize(
    ("poses", "timing", "contact", "whole"),
    [
        ([(1, 0.1), (21, 0.2), (31, 0.2), (41, 0.4)], [(31, 41)], (31, 36), [21]),  # slid onto each other's frames
        ([(1, 0.1), (11, 0.2), (21, 0.2), (51, 0.4)], [(21, 51)], (21, 36), [11]),
        ([(1, 0.1), (11, 0.7), (21, 0.8), (31, 0.4)], [(21, 31)], (21, 26), [11]),  # given other values
        ([(1, 0.1), (5, 0.9), (11, 0.2), (21, 0.2), (35, 0.4)], [(21, 35)], (21, 28), [11]),
        ([(1, 0.1), (11, 0.2), (21, 0.2), (33, 0.5)], [(21, 33)], (21, 27), [11]),  # slid and changed
        ([(1, 0.1), (11, 0.2), (31, 0.4)], [], (21, 26), [11]),
    ],
)
def test_marks_follow_their_poses(poses, timing, contact, whole):
    followed = MARKED.following(poses)
    assert [one[:2] for one in followed.timings] == timing and list(followed.poses) == whole
    assert followed.contacts[0][1:3] == contact


def test_the_last_edit_of_a_frame_decides_it():
    random, marked, expected = np.random.default_rng(0), Marks(), np.zeros(40)
    for _ in range(200):
        (start, end), state = np.sort(random.choice(41, 2, replace=False)), random.integers(-1, 2)
        marked = marked.with_contact(Contact("foot.L", start, end, state > 0), keep=state != 0)
        expected[start:end], found = state, np.zeros(40)
        for contact in marked.contacts:
            found[contact.start : contact.end] += 1 if contact.planted else -1
        assert (found == expected).all()


def test_a_reversed_strip_swaps_the_ends_of_a_timing():
    assert Marks([Timing(1, 9, 0.5, 0, 1)]).mapped(lambda frame: 20 - frame).timings == [(11, 19, 0, 0.5, -1)]


def test_marks_are_read_back_or_refused_by_name():
    action = bpy.data.actions.new("Shot")
    marks.save(action, 7, MARKED)
    assert marks.load(action, 7) == MARKED and not marks.load(action, 8)
    stored = json.loads(action["poise_marks_7"])
    for name in stored:
        for damage in (None, "text", [[]], [["tail", 1, 2, True]], [[float("nan"), 1]]):
            action["poise_marks_7"] = json.dumps(stored | {name: damage})
            with pytest.raises(PoiseError, match=r"Shot.* are damaged"):
                marks.load(action, 7)


def test_extremes_pass_over_ripples_and_ends():
    frames = np.arange(100)
    values = np.stack([np.sin(frames * np.pi / 40) + 0.02 * (frames % 2 == 0), frames, 0 * frames])
    assert np.argwhere(extremes(values, np.full(3, 0.1))).tolist() in ([[0, 20], [0, 59]], [[0, 20], [0, 61]])
