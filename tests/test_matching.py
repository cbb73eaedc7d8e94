"""The model layer of motion matching."""

from dataclasses import replace

import numpy as np
import pytest
from bodies import humanoid
from match_libraries import CYCLE, FPS, WALK_SPEED, arc, idle, in_place, off_path, run, times_of
from poise import PoiseError
from poise.model_server.matching import inertia
from poise.model_server.matching.clips import Clip, Take
from poise.model_server.matching.ground import Track, flat, raised
from poise.model_server.matching.index import Index
from poise.model_server.matching.library import Collector
from poise.model_server.matching.mover import Mover
from poise.model_server.matching.order import Order, frames_wanted
from poise.model_server.matching.perform import perform
from poise.model_server.matching.poses import Poses
from poise.model_server.matching.route import Route
from poise.model_server.matching.tags import Choice, words_of
from poise.model_server.motion import rotations as rot
from poise.model_server.steps import finish
from walks import walk

BODY = humanoid()
MOVER, LEG = Mover(BODY), BODY.leg_length
WALK, IDLE, RUN = in_place(walk(BODY, times_of(CYCLE))), idle(BODY, times_of(2)), run(BODY, times_of(2 * CYCLE))
ARC = arc(4 * LEG, np.pi)


def library_of(mirror=True, **motions):
    collector = Collector(MOVER, FPS, MOVER.partners if mirror else None)
    for name, motion in motions.items():
        finish(collector.add(Take(name, motion, tags=words_of(name))))
    return collector.library()


@pytest.fixture(scope="module")
def library():
    return library_of(Walk=WALK, Idle=IDLE, Run=RUN)


def performed(library, frames=280, way=ARC, **options):
    return finish(perform(library, Order(frames, flat(way), **options)))


def names_played(library, made):
    return [library.clips[clip].name for clip in library.clip_of[made.run.cursors.astype(int)]]


def slide(made):
    speeds = rot.length(np.diff(MOVER.soles_of(made.motion)[..., :2], axis=0))[..., 0].min(axis=2) * FPS / LEG
    return speeds[np.minimum(made.stance[1:], made.stance[:-1]) > 0.99].mean()


def jolt(motion):
    return rot.length(np.diff(motion.positions, 3, axis=0)).max()


@pytest.mark.parametrize("seed", range(4))
def test_the_index_finds_what_a_scan_finds(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(900, 5)) @ random.normal(size=(5, 20)) + random.normal(0, 0.1, (900, 20))
    index = Index(points)
    for query in points[:10] + random.normal(size=(10, 20)):
        costs = np.square(points - query).sum(axis=1)
        rows, found = index.nearest(query, 3)
        assert rows.tolist() == costs.argsort()[:3].tolist() and np.allclose(found, costs[rows])
        assert not len(index.nearest(query, 1, 0.999 * costs.min())[0])


@pytest.mark.parametrize("seed", range(4))
def test_blends_leave_no_jump_in_pose_or_velocity_even_where_they_overlap(seed):
    random, frames, cuts = np.random.default_rng(seed), np.arange(400.0), [150, 190]
    starts, rates = random.normal(0, 0.6, (3, 1, 3)), random.normal(0, 0.004, (3, 1, 3))

    def clip(at, times):
        values = starts[at] + rates[at] * np.asarray(times, dtype=float)[:, None, None]
        return Poses(rot.exp(values), values, 1 + values)

    cut = Poses.joined([clip(at, part) for at, part in enumerate(np.split(frames, cuts))])
    old, new = (Poses.joined([clip(at + on, [one, one + 1]) for at, one in enumerate(cuts)]) for on in (0, 1))
    smooth = inertia.blended_poses(cut, cuts, old, new, 60)
    for before, after in zip(cut.arrays, smooth.arrays, strict=True):
        assert np.abs(np.diff(after, 2, axis=0)).max() < 0.005 * np.abs(np.diff(before, 2, axis=0)).max()
        assert np.allclose(after[:90], before[:90]) and np.allclose(after[251:], before[251:])


@pytest.mark.parametrize("seed", range(3))
def test_a_track_is_its_steps_and_a_route_finds_its_own_branch(seed):
    random = np.random.default_rng(seed)
    track = Track(random.normal(size=30) + 1j * random.normal(size=30), random.normal(size=30))
    again = Track.of_steps(track.steps, track.turns).anchored(0, track.places[0], track.headings[0])
    assert np.allclose(again.places, track.places) and np.allclose(again.headings, track.headings)
    angles = np.linspace(0, 2 * np.pi, 200)
    route = Route.through(random.uniform(4, 8) * (np.sin(angles) + 0.5j * np.sin(2 * angles)), 1.0)
    for along in (route.length / 2, *random.uniform(1, route.length, 5)):
        assert route.nearest(route.at(along), along - 0.5, 1.0) == pytest.approx(along, abs=0.01)


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        ("", "abcd"),
        ("walk", "ab"),
        (" WALK ,run", "abc"),
        ("walk turn", "b"),
        ("walk -turn", "a"),
        ("-walk; -idle", "c"),
        ("laufen", "d"),
        (",, -", "abcd"),
    ],
)
def test_tags_choose_by_the_words_of_names(text, taken):
    names = {"a": "Armature|Walk.001", "b": "WalkTurn90L", "c": "fast_running", "d": "IDLEZumLaufen"}
    assert "".join(key for key, name in names.items() if Choice.parse(text).takes(words_of(name))) == taken


@pytest.mark.parametrize("frames", [slice(None), slice(-1)], ids=["closed", "a frame short"])
@pytest.mark.parametrize("motion", [WALK, walk(BODY, times_of(CYCLE))], ids=["in place", "travelling"])
def test_a_cycle_loops_at_the_speed_of_its_feet(motion, frames):
    clip = Clip.of(Take("Take", motion[frames]), MOVER, FPS)
    assert clip.is_loop and len(clip) == len(motion) and clip.was_in_place == (motion is WALK)
    assert np.allclose(clip.steps * FPS / LEG, -1j * WALK_SPEED, atol=0.04)


def test_a_mirror_image_swaps_the_feet_and_turns_the_other_way():
    times = times_of(3)
    straight, bend = walk(BODY, times), Track(0 * times + 0j, 0.3 * times)
    turning = Poses.of(straight, None, Track(0 * times + 0j, 0 * times)).placed_on(bend).motion(BODY.skeleton, FPS)
    clip = Clip.of(Take("Turn", turning), MOVER, FPS)
    image = clip.mirrored(MOVER.partners)
    own, other = (one.poses[:].motion(BODY.skeleton, FPS).positions[:, BODY.feet] for one in (clip, image))
    assert np.allclose(other[:, ::-1] * (-1, 1, 1), own, atol=1e-4 * LEG)
    assert clip.turns.sum() == pytest.approx(0.9, abs=0.02) == -image.turns.sum()


def test_it_sets_off_follows_the_path_and_stops_on_its_end(library):
    made = performed(library)
    hips, played = made.motion.root, names_played(library, made)
    assert off_path(hips, ARC).max() < 0.08 * LEG
    assert np.abs(hips[[0, -1], :2] - ARC[[0, -1]]).max() < 0.03 * LEG
    assert (played[0], played[140], played[-1]) == ("Idle", "Walk", "Idle")
    facing = rot.heading(made.motion.local[[0, -1], 0])
    assert np.allclose(np.cos(facing), (1, -1), atol=0.03)
    assert jolt(made.motion) < 1.5 * jolt(walk(BODY, times_of(3)))
    assert MOVER.heights(made.motion).min() > -0.01 * LEG


def test_foot_lock_stops_the_slide_of_a_tight_turn(library):
    locked, free = (performed(library, 120, arc(1.5 * LEG, np.pi), foot_lock=one) for one in (True, False))
    assert slide(locked) < min(0.03, slide(free) / 2)


def test_speeds_and_tags_change_over_time(library):
    line = np.array([[0, 0], [0, -22 * LEG]])
    made = performed(library, 300, line, speeds={0: WALK_SPEED * LEG, 80: 0, 140: 2.5 * WALK_SPEED * LEG})
    assert [names_played(library, made)[frame] for frame in (50, 115, 200)] == ["Walk", "Idle", "Run"]
    made = performed(library, 260, line, tags={0: "run", 100: "walk"})
    assert [names_played(library, made)[frame] for frame in (60, 160)] == ["Run", "Walk"]
    assert np.allclose(made.motion.root[-1, :2], line[-1], atol=0.05 * LEG)


def test_it_says_what_the_library_cannot_do(library):
    (note,) = performed(library, 400, speeds={0: 0.2 * LEG}).plan.notes
    assert "nothing at a speed" in note
    (note,) = performed(library, 60).plan.notes
    assert "% of the way" in note
    frames = frames_wanted(library, Order(60, flat(ARC)), 5000)
    assert 200 < frames < 320 and not performed(library, frames).plan.notes


def test_it_keeps_its_distance_from_a_target_that_stops_and_goes(library):
    frames = np.arange(400)
    trail = LEG * np.interp(frames, (0, 100, 180, 300), (-2j, -7j, -7j, 6 - 7j))
    made = finish(perform(library, Order(400, trail, distance=1.5 * LEG)))
    gaps = np.abs(flat(made.motion.root) - trail) / LEG
    assert np.abs(gaps[60:] - 1.5).max() < 0.6 and gaps[-1] == pytest.approx(1.5, abs=0.05)
    assert names_played(library, made)[160] == "Idle"
    still = finish(perform(library, Order(40, np.full(40, LEG + 0j), distance=2 * LEG)))
    assert np.abs(flat(still.motion.root)).max() < 0.05 * LEG


def test_without_an_idle_it_is_under_way_throughout_or_stands_in_the_mean_pose():
    library = library_of(Walk=WALK)
    assert set(names_played(library, performed(library, 230))) == {"Walk"}
    made = performed(library, ends="stand")
    assert np.ptp(made.motion.positions[-5:], axis=0).max() < 0.01 * LEG
    assert np.abs(MOVER.heights(made.motion)[-1]).max() < 0.02 * LEG


def test_feats_are_used_only_on_request():
    library = library_of(Walk=WALK, Attack=IDLE, Jump=RUN)
    assert not {"Attack", "Jump"} & set(names_played(library, performed(library, 140, ends="stand")))
    assert "Jump" in names_played(library, performed(library, 140, tags={0: "jump"}))
    library = library_of(Walk_Loop=WALK, Walk_Formal=RUN, Dodge=RUN, Sword_Idle=IDLE, Idle_Loop=IDLE, Death=IDLE)
    assert set(names_played(library, performed(library, 140))) == {"Idle_Loop", "Walk_Loop"}
    assert set(names_played(library, performed(library, 140, tags={0: "formal, sword"}))) == {
        "Sword_Idle",
        "Walk_Formal",
    }
    library = library_of(Walk=WALK, Scurry=RUN)
    assert "Scurry" in names_played(library, performed(library, 110))


def test_seeds_vary_the_timing_repeatably(library):
    first, again, other = (performed(library, variety=1.0, seed=seed).motion.root for seed in (1, 1, 2))
    assert np.array_equal(first, again) and np.abs(first - other).max() > 0.2 * LEG
    assert np.allclose(first[-1], other[-1], atol=0.03 * LEG)


def test_it_leaves_one_given_pose_and_arrives_at_another(library):
    def posed(place, heading):
        track = Track(np.full(2, place), np.full(2, heading))
        poses = Poses.of(IDLE[[10, 10]], None, Track(np.zeros(2, complex), np.zeros(2))).placed_on(track)
        return Take("", poses.motion(BODY.skeleton, FPS))

    ends = posed(2j * LEG, 2.0), posed(9 * LEG + 1j * LEG, 3.0)
    made = performed(library, 340, lead_in=ends[0], lead_out=ends[1])
    assert np.allclose(made.motion.positions[[0, -1]], [one.motion.positions[0] for one in ends], atol=1e-4 * LEG)
    assert rot.length(np.diff(made.motion.root, axis=0)).max() * FPS < 2 * WALK_SPEED * LEG


@pytest.mark.parametrize("seed", range(5))
def test_any_polyline_is_walked_to_its_end(library, seed):
    points = np.random.default_rng(seed).uniform(-3, 3, (4, 2)) * LEG
    order = Order(20, flat(points), speeds={0: WALK_SPEED * LEG})
    made = finish(perform(library, replace(order, frames=frames_wanted(library, order, 2000))))
    assert np.linalg.norm(made.motion.root[-1] * (1, 1, 0) - raised(flat(points[-1]))) < 0.15 * LEG
    assert off_path(made.motion.root, points).mean() < 0.12 * LEG


def test_an_unfit_library_is_named_as_the_cause(library):
    with pytest.raises(PoiseError, match="library is empty"):
        library_of()
    with pytest.raises(PoiseError, match='Nothing in the library travels forward: "Idle"'):
        library_of(Idle=IDLE)
    with pytest.raises(PoiseError, match=r'too short.*"Step"'):
        library_of(Step=walk(BODY, np.array([0, 0.01, 0.3, 0.31])))
    with pytest.raises(PoiseError, match=r'tag "swim".*idle, run, walk'):
        performed(library, tags={0: "swim"})
    with pytest.raises(PoiseError, match='tags "idle" travels'):
        performed(library, tags={0: "idle"})
