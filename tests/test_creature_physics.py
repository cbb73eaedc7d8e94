from dataclasses import replace

import bpy
import creature_rigs as rigs
import creature_shots as shots
import numpy as np
import poise
import pytest
from built_rigs import empty_scene
from creature_shots import TAKE_OFF, momentum_spread, off_free_fall
from physics_shots import FPS, GRAVITY
from poise.addon.scene.mass import mass_of
from poise.addon.scene.rig import Rig
from poise.model_server.creatures.creature import Creature
from poise.model_server.creatures.gait.leg_ik import reach
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.contacts import sole_points
from poise.model_server.motion.easing import ease
from poise.model_server.motion.motion import Motion
from poise.model_server.physics.analysis import State, analyse
from poise.model_server.physics.mass import MassModel
from poise.model_server.physics.solve import apply_physics, physics_in_steps
from poise.model_server.physics.style import Style
from poise.model_server.physics.supports import Override
from poise.model_server.steps import finish

AIR = 16
FLIGHT = slice(TAKE_OFF + 2, TAKE_OFF + AIR - 1)


def made(kind, **options):
    empty_scene()
    return getattr(rigs, kind)(**options)


def body_of(kind, **options):
    return Rig.of(made(kind, **options)).creature


def arched(body, seconds=1.5, height=0.8):
    """It rests, rises and sinks once in that time, and rests again."""
    motion = Motion.at_rest(body.skeleton, np.arange(round((seconds + 1) * FPS)) / FPS)
    share = np.clip((motion.times - 0.5) / seconds, 0, 1)
    return replace(motion, root=motion.root + np.outer(4 * height * share * (1 - share), rot.UP))


def waving(motion, joints, axis, hertz):
    local = motion.local.copy()
    local[:, joints] = rot.exp(np.outer(0.6 * np.sin(2 * np.pi * hertz * motion.times), axis))[:, None]
    return replace(motion, local=local)


@pytest.mark.parametrize(("kind", "options"), [("dog", {}), ("dog", {"paws": False}), ("spider", {})])
def test_a_crude_leap_falls_freely_from_planted_paws(kind, options):
    armature = shots.keyed_leap(made(kind, **options), air=AIR)
    rig, before = Rig.of(armature), shots.played(armature)
    poise.physics(armature)
    after, mass, feet = shots.played(armature), mass_of(rig), rig.creature.feet
    assert off_free_fall(mass.centre(after)[FLIGHT]) < 0.003 < 0.03 < off_free_fall(mass.centre(before)[FLIGHT])
    stood = sole_points(rig.creature, before)[..., 2].min(axis=2) < 0.001
    assert stood[:4].all() and rot.length(after.positions - before.positions)[:, feet][stood].max() < 0.005
    assert after.positions[..., 2].min() > min(before.positions[..., 2].min(), 0) - 0.005
    poise.revert(armature)
    np.testing.assert_allclose(shots.played(armature).positions, before.positions, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_any_leap_at_any_size_holds_its_momentum(seed):
    random, dog = np.random.default_rng(seed), body_of("dog")
    size, air = 10 ** random.uniform(-1, 2), 2 * int(random.integers(6, 10))
    body = Creature(
        replace(dog.skeleton, offsets=dog.skeleton.offsets * size), {j: t * size for j, t in dog.tips.items()}
    )
    keyed = shots.leap(body, air=air, rise=random.uniform(0.4, 1), far=random.uniform(0.5, 2))
    mended, mass = apply_physics(body, keyed, floor=0.0, gravity=GRAVITY * size), MassModel.of(body)
    flight = slice(TAKE_OFF + 2, TAKE_OFF + air - 1)
    assert off_free_fall(mass.centre(mended)[flight] / size) < 0.002
    assert momentum_spread(mass, mended[flight]) < 0.03 < 0.3 < momentum_spread(mass, keyed[flight])


@pytest.mark.parametrize("kind", ["dog", "spider", "bird", "snake"])
def test_a_creature_at_rest_is_supported_and_left_alone(kind):
    body = body_of(kind)
    still = Motion.at_rest(body.skeleton, np.arange(12) / FPS)
    found = analyse(body, still, floor=0.0)
    assert (found.state == State.SUPPORT).all() and not found.problems and len(found.polygon(0)) > 2
    np.testing.assert_allclose(apply_physics(body, still, floor=0.0).positions, still.positions, atol=1e-4)


def test_a_dog_that_leans_far_to_the_side_is_brought_back():
    body = body_of("dog")
    rest = Motion.at_rest(body.skeleton, np.arange(72) / FPS)
    lean = np.outer(ease(np.interp(rest.times, (0.2, 1.2, 1.8, 2.8), (0, 1, 1, 0))), (0.3, 0, -0.1))
    keyed = reach(replace(rest, root=rest.root + lean), body.legs, rest.positions[:, body.feet])
    mended = apply_physics(body, keyed, floor=0.0)
    assert [(analyse(body, one, floor=0.0).state == State.IMBALANCE).any() for one in (keyed, mended)] == [True, False]
    assert rot.length(mended.positions - keyed.positions)[:, body.feet].max() < 0.003


def test_paws_that_land_on_a_box_stay_on_it():
    body, keys = body_of("dog"), shots.leap_keys(air=AIR, rise=0.9)
    landed = {frame: np.add(key, (0, 0.5, 0, 0, 0.5, 0, 0.5)) for frame, key in keys.items() if frame >= TAKE_OFF + AIR}
    keyed = shots.posed(body, keys | landed)
    mended = apply_physics(body, keyed, floor=0.0)
    assert off_free_fall(MassModel.of(body).centre(mended)[FLIGHT]) < 0.002
    assert rot.length(mended.positions - keyed.positions)[-12:, body.feet].max() < 0.003


def test_a_tail_on_the_floor_stays_out_of_it_in_a_deeper_crouch():
    body = body_of("dog")
    keyed, tail = shots.leap(body, air=AIR), body.chains_of("tail")[0].joints
    local = keyed.local.copy()
    local[:, tail[0]] = rot.exp(np.array([-0.7, 0, 0]))
    keyed = replace(keyed, local=local)
    mended = apply_physics(body, keyed, floor=0.0, style=Style(impact=2))
    before, after = (
        (one.positions[:, tail[-1]] + one.rotations[:, tail[-1]] @ body.tips[tail[-1]])[:, 2] for one in (keyed, mended)
    )
    assert (before + (mended.root - keyed.root)[:, 2] - np.minimum(before, 0)).min() < -0.02
    assert (after - np.minimum(before, 0)).min() > -0.005


def test_what_flies_or_swims_is_not_dropped():
    bird, dog, snake = map(body_of, ("bird", "dog", "snake"))
    wings = [wing.joints[0] for wing in bird.chains_of("wing")]
    cases = [
        (bird, waving(arched(bird, 0.9), wings, (0, 1, 0), 3)),  # timed as a jump, but flapping
        (bird, arched(bird, 2.5)),  # gliding
        (dog, waving(arched(dog, 2), [leg.upper for leg in dog.legs], (1, 0, 0), 2)),  # paddling
        (snake, arched(snake, 0.9)),
    ]
    for body, motion in cases:
        mended = finish(physics_in_steps(body, motion, floor=0.0))
        assert np.abs(mended.motion.root - motion.root)[18:-18].max() < 0.01
        assert any("stays as keyed" in note for note in mended.notes)


def test_a_dog_that_hangs_in_the_air_for_a_moment_leaps():
    body = body_of("dog")
    keyed = arched(body, 0.75, 2.0)
    keyed = replace(keyed, root=np.minimum(keyed.root, keyed.root[0] + 0.2 * rot.UP))
    keyed.root[19:24, 2] -= 0.08
    mended = apply_physics(body, keyed, floor=0.0)
    assert off_free_fall(MassModel.of(body).centre(mended)[14:29]) < 0.005


def test_a_bird_with_still_wings_hops_and_a_snake_leaps_if_told_to():
    bird, snake = map(body_of, ("bird", "snake"))
    for body, overrides in ((bird, []), (snake, [Override("body", 0.51, 1.15, False)])):
        keyed = arched(body, 2 / 3, 0.3)
        mended = apply_physics(body, keyed, floor=0.0, overrides=overrides)
        assert off_free_fall(mended.root[14:27]) < 0.005 < 0.05 < off_free_fall(keyed.root[14:27])


def test_masses_and_supports_go_by_a_creatures_own_parts():
    armature = shots.keyed_leap(made("dog"), air=AIR)
    table = poise.weigh(armature)
    assert sum(table.values()) == pytest.approx(70) and table["hind_leg.L"] == pytest.approx(table["hind_leg.R"])
    assert table["spine"] > table["head"] > table["front_leg.L"] > table["tail"] > 0
    pose = shots.played(armature)[:1]
    centre = mass_of(Rig.of(armature)).centre(pose)[0]
    poise.set_mass(armature, 30, "tail")
    assert mass_of(Rig.of(armature)).centre(pose)[0, 1] > centre[1] + 0.1

    assert any(problem.kind == "timing" for problem in poise.check_physics(armature))
    poise.set_support(armature, "front_paw", TAKE_OFF, TAKE_OFF + AIR)
    assert not any(problem.kind == "timing" for problem in poise.check_physics(armature))
    with pytest.raises(poise.PoiseError, match=r"hind_paw\.L"):
        poise.set_support(armature, "mid_paw.L", 1, 2)
    poise.clear_supports(armature)
    assert any(problem.kind == "timing" for problem in poise.check_physics(armature))


def test_a_leap_is_retimed_and_raised():
    armature = shots.keyed_leap(made("dog"), air=20)
    assert poise.fix_timing(armature).moves[TAKE_OFF + 20] < TAKE_OFF + 17
    jump = poise.set_jump_height(armature, 0.8, TAKE_OFF + 5)
    assert jump.height == pytest.approx(0.8, abs=0.1)
    bpy.context.scene.frame_end = 70
    heights = mass_of(Rig.of(armature)).centre(shots.played(armature))[:, 2]
    assert heights.max() - heights[round(jump.take_off)] == pytest.approx(0.8, abs=0.1)
