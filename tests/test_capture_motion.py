"""The model layer of capture: following, the landmarks file, the camera and the performance."""

import json
from dataclasses import replace

import numpy as np
import pytest
from filmed_walks import BODY, filmed, hidden, true_walk
from poise import PoiseError
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import lowest_points
from poise.model_server.motion.limb_ik import reach
from poise.model_server.physics.mass import MassModel
from poise.model_server.steps import finish
from poise.model_server.video import camera, features
from poise.model_server.video import landmarks as marks
from poise.model_server.video.following import Follower
from poise.model_server.video.performance import GRAVITY, LEG, facing_forward, perform
from poise.model_server.video.screening import screened
from poise.model_server.video.sightings import Sighting

TIMES = np.arange(75) / 30
LIMBS = features.JOINTS[: features.LIMB_JOINTS]


def performed(landmarks, fps=30, **options):
    return finish(perform(landmarks, fps, **options))


def errors(motion):
    """Of the pose and of the whole way, in leg lengths, and the speed of standing ankles."""
    truth = true_walk(motion.times)
    way = motion.root[-1] - motion.root[0]
    points = motion.positions @ rot.about_z(np.arctan2(way[0], -way[1]))
    pose = rot.length((points - points[:, :1]) - (truth.positions - truth.root[:, None]))[:, LIMBS].mean()
    own, true = (rot.length(np.diff(one.positions[:, BODY.feet], axis=0)) * motion.fps for one in (motion, truth))
    return (
        pose,
        abs(np.linalg.norm(way) / np.linalg.norm(truth.root[-1] - truth.root[0]) - 1),
        np.median(own[true < 0.01]),
    )


@pytest.mark.parametrize("options", [{}, {"pans": True}, {"roll": 20}, {"place": (-1.5, -8, 2.5)}])
def test_a_walk_comes_back_upright_grounded_and_with_its_travel(options):
    done = performed(filmed(true_walk(TIMES), **options))
    pose, way, slide = errors(done.motion)
    assert pose < 0.11 and way < 0.15 and slide < 0.05
    assert abs(lowest_points(done.body, done.motion)).max() < 0.04
    assert not done.unseen.any() and done.notes == ()
    assert abs(rot.heading(facing_forward(done.motion).rotations[5, 0])) < 0.15


@pytest.mark.parametrize("fps", [12, 25, 120])
def test_uneven_times_give_the_same_motion_at_any_rate(fps):
    steps = np.random.default_rng(fps).choice([1 / 60, 1 / 30, 1 / 15], 70)
    motion = performed(filmed(true_walk(np.cumsum(steps))), fps).motion
    np.testing.assert_allclose(np.diff(motion.times), 1 / fps)
    pose, way, _ = errors(motion)
    assert pose < 0.11 and way < 0.15 and abs(motion.times[-1] - steps.sum()) < 0.1


def test_a_short_occlusion_is_bridged_and_a_long_one_is_marked():
    done = performed(hidden(filmed(true_walk(TIMES)), 1.0, 1.3))
    assert errors(done.motion)[0] < 0.11 and not done.unseen.any()
    done = performed(hidden(filmed(true_walk(TIMES)), 0.7, 1.9))
    assert 0.7 < done.motion.times[done.unseen].min() < done.motion.times[done.unseen].max() < 1.9
    assert rot.length(np.diff(done.motion.positions, axis=0)).max() < 0.25


def test_garbled_frames_are_dropped():
    landmarks = filmed(true_walk(TIMES))
    head = landmarks.pixels[30:36, :1]
    landmarks.pixels[30:36], landmarks.visibility[30:36] = head + 0.4 * (landmarks.pixels[30:36] - head), 0.7
    done = performed(landmarks)
    assert errors(done.motion)[0] < 0.11 and lowest_points(done.body, done.motion).max() < 0.06


@pytest.mark.parametrize("seed", range(5))
def test_front_taken_for_back_is_put_right(seed):
    right, wrong = (filmed(true_walk(TIMES), place=(1, -8, 1.5)) for _ in range(2))
    part = slice(start := np.random.default_rng(seed).integers(60), start + 3 + 4 * seed)
    arrays = wrong.pixels[part], wrong.points[part], wrong.visibility[part]
    arrays[0][:], arrays[1][:], arrays[2][:] = marks.turned_round(*arrays)
    np.testing.assert_array_equal(screened(wrong).pixels, right.pixels)


def test_a_real_turn_is_left_alone():
    standing = true_walk(np.zeros(len(TIMES)))
    turns = rot.about_z(2 * np.pi * TIMES)[:, None] @ standing.rotations
    landmarks = filmed(replace(standing.with_rotations(turns), times=TIMES))
    np.testing.assert_array_equal(screened(landmarks).pixels, landmarks.pixels)


def test_a_climb_is_followed_unless_the_floor_is_said_to_be_flat():
    truth = true_walk(TIMES)
    ankles = truth.positions[:, BODY.feet]
    climbing = replace(truth, root=truth.root - 0.45 * truth.root[:, 1:2] * rot.UP - 0.05 * rot.UP)
    landmarks = filmed(reach(climbing, BODY.legs, ankles - 0.45 * ankles[..., 1:2] * rot.UP))
    rises = [np.ptp(performed(landmarks, flat_floor=flat).motion.root[:, 2]) for flat in (False, True)]
    assert 0.5 < rises[0] < 1.4 and rises[1] < 0.2


def test_physics_makes_a_jump_fall_freely():
    standing = true_walk(np.zeros(len(TIMES)))
    height = 0.35 * np.sin(np.pi * np.clip((TIMES - 1) / 0.5, 0, 1))
    landmarks = filmed(replace(standing, times=TIMES, root=standing.root + height[:, None] * rot.UP))
    misses = []
    for physics in (False, True):
        done = performed(landmarks, physics=physics)
        falls = np.diff(MassModel.of(done.body).centre(done.motion)[33:43, 2], 2) * 30**2 * LEG
        misses.append(abs(falls + GRAVITY).max())
    assert misses[1] < 0.5 < misses[0]


def test_a_glimpse_of_somebody_is_no_performance():
    with pytest.raises(PoiseError, match="seen for less than"):
        performed(hidden(filmed(true_walk(TIMES)), 0.2, 2.3))
    done = performed(hidden(filmed(true_walk(TIMES)), 1.5, 2.4))
    assert done.motion.times[-1] < 1.6 and "last seen 1.5 s" in done.notes[0]


def test_feet_out_of_the_picture_are_named():
    landmarks = filmed(true_walk(TIMES))
    assert "feet are often out" in performed(replace(landmarks, size=(1280, 400))).notes[0]


@pytest.mark.parametrize("seed", range(4))
def test_nonsense_gives_finite_motion(seed):
    random, landmarks = np.random.default_rng(seed), filmed(true_walk(TIMES[:20]))
    pixels = random.normal(500, (0, 1, 300, 1e5)[seed], (marks.COUNT, 2)) + 0.1 * seed * landmarks.pixels
    motion = performed(replace(landmarks, pixels=pixels, visibility=np.full((20, marks.COUNT), (1 + seed) / 4))).motion
    assert np.isfinite(motion.positions).all()


def test_the_cameras_turn_is_recovered():
    truth, place = true_walk(TIMES), (4.0, -1.5, 1.0)
    turns, moves = camera.turns(filmed(truth, place=place, pans=True), camera.USUAL_LENS)
    first, last = rot.unit(truth.root[[0, -1]] * (1, 1, 0) + (0, 0, 1) - place)
    assert moves and np.linalg.norm(rot.log(turns[-1])) == pytest.approx(np.arccos(first @ last), rel=0.03)
    assert not camera.turns(filmed(truth), camera.USUAL_LENS)[1]


def test_a_mirrored_video_gives_the_mirrored_motion():
    seen = filmed(true_walk(TIMES))
    pixels = (seen.size[0], 0) + seen.pixels[:, marks.MIRRORED] * (-1, 1)
    mirrored = replace(seen, pixels=pixels, points=seen.points[:, marks.MIRRORED] * (-1, 1, 1))
    one, other = (performed(landmarks).motion.positions[:, LIMBS] for landmarks in (seen, mirrored))
    np.testing.assert_allclose(other[:, np.arange(len(LIMBS)) ^ 1] * (-1, 1, 1), one, atol=0.02)


def test_the_landmarks_file_keeps_everything(tmp_path):
    landmarks = replace(hidden(filmed(true_walk(TIMES)), 1, 2), notes=("Zoë; 日本",))
    marks.save_landmarks(path := tmp_path / "a b.NPZ", landmarks)
    loaded = marks.load_landmarks(path)
    assert (loaded.size, loaded.notes) == (landmarks.size, landmarks.notes) and list(tmp_path.iterdir()) == [path]
    for name in ("times", "pixels", "points", "visibility", "shifts"):
        np.testing.assert_allclose(getattr(loaded, name), getattr(landmarks, name), atol=1e-3)


def test_unfit_landmarks_files_are_named(tmp_path):
    marks.save_landmarks(path := tmp_path / "take.npz", filmed(true_walk(TIMES[:9])))
    whole, arrays, random = path.read_bytes(), dict(np.load(path)), np.random.default_rng(0)
    card = json.loads(str(arrays["card"]))
    changes = {"times": arrays["times"][::-1], "pixels": arrays["pixels"][:, :5], "shifts": arrays["shifts"] * np.nan}
    for name, value in (*changes.items(), ("card", "[]"), ("card", json.dumps(card | {"size": [0, 9]}))):
        np.savez(path, **arrays | {name: value})
        with pytest.raises(PoiseError, match="not a whole landmarks file"):
            marks.load_landmarks(path)
    for cut in random.integers(len(whole) - 1, size=20):
        path.write_bytes(whole[:cut])
        with pytest.raises(PoiseError, match="not a whole landmarks file"):
            marks.load_landmarks(path)
    np.savez(path, card=json.dumps(card | {"version": marks.VERSION + 1}))
    with pytest.raises(PoiseError, match="newer Poise"):
        marks.load_landmarks(path)


class Crowd:
    """People as coloured boxes, and a finder that, like MediaPipe, takes whoever is in front near the region."""

    def __init__(self, *people):
        self.people, self.now = people, []
        figure = filmed(true_walk(TIMES[:1]), place=(0, -5, 1)).pixels[0]
        self.figure = (figure - figure[marks.HIPS].mean(axis=0)) / np.ptp(figure[:, 1]) * 1.6

    def picture(self, time):
        self.now = [(x(time), radius, colour) for x, radius, colour in self.people if x(time) is not None]
        picture = np.full((120, 320, 3), 128, np.uint8)
        for x, radius, colour in self.now:
            picture[60 - radius : 60 + radius, max(int(x - radius / 3), 0) : max(int(x + radius / 3), 0)] = colour
        return picture

    def regions(self, _picture):
        return [np.array([[x, 60.0], [x, 60 - radius]]) for x, radius, _ in self.now]

    def look(self, picture, region):
        near = [one for one in self.regions(picture) if abs(one[0, 0] - region[0, 0]) < 14]
        if not near:
            return None
        pixels = near[-1][0] + self.figure * (near[-1][0, 1] - near[-1][1, 1])
        return Sighting(pixels, np.zeros((marks.COUNT, 3)), np.ones(marks.COUNT), near[-1])

    def followed(self, person=None):
        follower = Follower(self, person)
        found = [follower.see(time, self.picture(time)) for time in TIMES]
        follower.require_somebody("the crowd")
        return np.array([one.region[0, 0] if one else np.nan for one in found])


RED, BLUE = (200, 30, 30), (30, 60, 180)


def test_a_bystander_who_crosses_in_front_is_not_followed():
    found = Crowd((lambda t: 150 + 10 * t, 45, RED), (lambda t: 30 + 110 * t, 42, BLUE)).followed()
    assert np.nanmax(abs(found - 150 - 10 * TIMES)) < 1e-6 and 0 < np.isnan(found).sum() < 15 and found[-1] > 0


def test_the_person_is_found_again_after_an_occlusion():
    walker = (lambda t: None if 0.8 < t < 1.6 else 100 + 50 * t, 45, RED)
    found = Crowd(walker, (lambda t: 250, 40, BLUE)).followed()
    assert np.nanmax(abs(found - 100 - 50 * TIMES)) < 1e-6 and np.isfinite(found[TIMES > 1.85]).all()


def test_a_person_is_chosen_from_the_left():
    crowd = Crowd((lambda t: 160, 50, RED), (lambda t: 60, 30, BLUE))
    assert [crowd.followed(person)[-1] for person in (None, 1, 2)] == [160, 60, 160]
    with pytest.raises(PoiseError, match=r"no person 3 .* at most 2"):
        crowd.followed(3)
    with pytest.raises(PoiseError, match="No person was found"):
        Crowd().followed()
