"""Crudely keyed shots for the physics tests, and measurements that share no code with the solver."""

from dataclasses import replace

import numpy as np
from poise.model_server.motion.limb_ik import reach
from poise.model_server.motion.motion import Motion
from poise.model_server.rigs.humanoid import straighten
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.spatial.transform import Rotation

FPS, GRAVITY = 24, 9.81
# (from, to, share of the mass); shares after Winter's table, which is not the one that the solver uses.
RODS = [("hips", "head", 0.497), ("head", "head", 0.081)] + [
    (f"{a}.{side}", f"{b}.{side}", share)
    for side in "LR"
    for a, b, share in (
        ("upper_arm", "forearm", 0.028),
        ("forearm", "hand", 0.022),
        ("thigh", "shin", 0.1),
        ("shin", "foot", 0.061),
    )
]


def person(*, size=1.0, legs=1.0, spine=2, extras=True):
    """`extras` are the neck, the shoulders and the toes."""
    joints = {"hips": (0, 0, 0.98), "head": (0, 0, 1.57)}
    names = ["spine", *(f"spine.{i}" for i in range(1, spine))][: max(spine - 1, 0)] + ["chest"] * (spine > 0)
    joints |= {name: (0, 0, 1.05 + 0.3 * i / spine) for i, name in enumerate(names)}
    limbs = {"upper_arm": (0.18, 0, 1.42), "forearm": (0.46, 0, 1.42), "hand": (0.71, 0, 1.42)}
    limbs |= {"thigh": (0.09, 0, 0.93), "shin": (0.09, 0, 0.5), "foot": (0.09, 0, 0.08)}
    if extras:
        joints["neck"] = (0, 0, 1.47)
        limbs |= {"shoulder": (0.04, 0, 1.42), "toe": (0.09, -0.13, 0.02)}
    for side, sign in (("L", 1), ("R", -1)):
        joints |= {f"{name}.{side}": (sign * x, y, z) for name, (x, y, z) in limbs.items()}
    stretch = (0, 0.08, 0.93, 2), (0, 0.08, 0.08 + 0.85 * legs, 1.15 + 0.85 * legs)
    return straighten(
        {name: size * np.array([x, y, np.interp(z, *stretch)]) for name, (x, y, z) in joints.items()}
    ).body


def pose(ahead=0.0, height=0.97, bow=0.0, arms=0.0, feet=(0.0, 0.0, 0.0), right=None):
    """The hips' place in metres, angles in degrees, and each foot's (ahead, height, pitch)."""
    return [ahead, height, bow, arms, *feet, *(right or feet)]


def pitch(degrees):
    return Rotation.from_rotvec(np.outer(degrees, (1, 0, 0)), degrees=True).as_matrix()


def keyed(body, keys, *, eased=False, fps=FPS):
    """Frame (at 24 a second) -> pose, interpolated as Bezier keys are. `eased` stops at every key."""
    times, values = np.array(list(keys)) / FPS, np.array(list(keys.values()))
    slopes = PchipInterpolator(times, values).derivative()(times) * (not eased)
    slopes[[0, -1]] = 0
    motion = Motion.at_rest(body.skeleton, np.arange(round(times[-1] * fps) + 1) / fps)
    ahead, height, bow, arms, *feet = CubicHermiteSpline(times, values, slopes)(motion.times).T
    unit, local = body.leg_length / 0.85, motion.local.copy()
    local[:, 0] = pitch(bow)
    for arm, sign in zip(body.arms, (1, -1), strict=True):
        local[:, arm.upper] = pitch(-arms) @ Rotation.from_rotvec((0, 1.35 * sign, 0)).as_matrix()
    root = np.c_[0 * ahead, -ahead * unit, (height - 0.98) * unit + body.skeleton.rest[0, 2]]
    motion = replace(motion, root=root, local=local)
    world, ankles = motion.rotations.copy(), []
    for foot, (_, ball), (y, z, angle) in zip(body.feet, body.soles, np.split(np.array(feet), 2), strict=True):
        world[:, body.skeleton.ancestry[:, foot] > 0] = pitch(angle)[:, None]
        ankles.append(np.c_[0 * y + body.skeleton.rest[foot, 0], ball[1] - y * unit, z * unit] - pitch(angle) @ ball)
    return reach(motion.with_rotations(world), body.legs, np.stack(ankles, axis=1))


def jump(air=20, rise=0.35, far=0.0, onto=0.0):
    """Crouch at 12, take-off at 17, apex, landing `air` frames later, and recovery."""
    landed = (far, onto, 0)
    return {
        0: pose(),
        4: pose(),
        12: pose(-0.15, 0.68, 35, -50),
        17: pose(0.15 * far, 1.03, 8, 130, (0, 0, 35)),
        17 + air // 2: pose(far / 2, 1 + rise + onto / 2, 10, 100, (far / 2, rise + 0.15 + onto / 2, 25)),
        17 + air: pose(0.8 * far, 1 + onto, 8, 50, (far, onto, 20)),
        22 + air: pose(far - 0.14, 0.7 + onto, 32, 40, landed),
        33 + air: pose(far, 0.96 + onto, feet=landed),
        40 + air: pose(far, 0.96 + onto, feet=landed),
    }


def backflip(body):
    """In the air from 16 to 36, tucked at 26, and turning as eased keys would."""
    keys = {0: pose(), 10: pose(-0.15, 0.68, 35, -50), 16: pose(0, 1.03, 0, 160, (0, 0, 35))}
    keys |= {26: pose(-0.2, 1.7, 20, 40, (-0.15, 1.3, 20)), 36: pose(-0.45, 1, 10, 50, (-0.4, 0, 10))}
    motion = keyed(body, keys | {42: pose(-0.55, 0.7, 32, 40, (-0.4, 0, 0)), 54: pose(-0.4, 0.96, feet=(-0.4, 0, 0))})
    share, local = np.clip((np.arange(len(motion)) - 16) / 20, 0, 1), motion.local.copy()
    local[:, 0] = pitch(-360 * (3 * share**2 - 2 * share**3)) @ local[:, 0]
    return replace(motion, local=local)


def toppling_lean(body, way=1):
    """Tipped forward from the ankles, or backward, from 42 to 66."""
    lean, upright = pose(0.3 * way, 0.91, 20 * way), pose(height=0.96)
    return keyed(body, {0: pose(), 18: pose(), 42: lean, 66: lean, 90: upright, 108: upright})


def stiff_landing(body):
    """A fall of 0.87 m that stops dead on straight legs at 10."""
    motion = keyed(body, {0: pose(arms=25), 40: pose(arms=25)})
    return replace(
        motion, root=motion.root + np.outer(GRAVITY / 2 * np.maximum((10 / FPS) ** 2 - motion.times**2, 0), (0, 0, 1))
    )


def running_turn(body, radius=3.5, speed=3.6, steps=9):
    """Bolt upright round a bend to the left. A step takes 8 frames, and the foot is down for the first 5."""
    frames, unit = np.arange(8 * steps + 1), body.leg_length / 0.85
    motion = Motion.at_rest(body.skeleton, frames / FPS)

    def on_track(frame, aside, height):
        angle = np.asarray(frame) * speed / FPS / radius
        return np.stack(
            [radius - (radius - aside) * np.cos(angle), (aside - radius) * np.sin(angle), height + 0 * angle], -1
        )

    heading, local = (
        Rotation.from_rotvec(np.outer(frames * speed / FPS / radius, (0, 0, 1))).as_matrix(),
        motion.local.copy(),
    )
    local[:, 0] = heading @ pitch([6])
    for arm, sign in zip(body.arms, (1, -1), strict=True):
        swing = sign * 35 * np.cos(np.pi * (frames + 1) / 8) + 10
        local[:, arm.upper] = pitch(swing) @ Rotation.from_rotvec((0, 1.35 * sign, 0)).as_matrix()
        local[:, arm.middle] = Rotation.from_rotvec((0, 0, -1.5 * sign)).as_matrix()
    bob = body.skeleton.rest[0, 2] - unit * (0.09 + 0.035 * np.cos(np.pi * (frames - 2) / 4))
    motion = replace(motion, root=on_track(frames, 0, bob), local=local)
    world, ankles = motion.rotations.copy(), []
    for foot, delay, aside in zip(body.feet, (0, 8), (0.06, -0.06), strict=True):
        stride, phase = np.divmod(frames - delay, 16)
        swung = np.clip((phase - 4) / 12, 0, 1)
        along = 16 * stride + delay + 2 + 16 * (3 * swung**2 - 2 * swung**3)
        lift = unit * 0.33 * np.sin(np.pi * swung**0.8)
        ankles.append(on_track(along, aside, body.ankle_height + lift))
        facing = Rotation.from_rotvec(np.outer(along * speed / FPS / radius, (0, 0, 1))).as_matrix()
        world[:, body.skeleton.ancestry[:, foot] > 0] = (facing @ pitch(100 * lift * (1 - swung)))[:, None]
    return reach(motion.with_rotations(world), body.legs, np.stack(ankles, axis=1))


def cartwheel(body):
    """A steady roll to the left with spread limbs, on whatever is lowest. The hands stand on their fingers."""
    motion = Motion.at_rest(body.skeleton, np.arange(41) / FPS)
    local, angles = motion.local.copy(), np.linspace(0, 2 * np.pi, len(motion))
    local[:, 0] = Rotation.from_rotvec(np.outer(angles, (0, 1, 0))).as_matrix()
    for limb, degrees in zip(body.limbs, (-40, 40, -55, 55), strict=True):
        local[:, limb.upper] = Rotation.from_rotvec((0, degrees, 0), degrees=True).as_matrix()
    motion = replace(motion, local=local)
    lowest = (motion.positions[:, [limb.end for limb in body.limbs], 2] - (0.08, 0.08, 0.17, 0.17)).min(axis=1)
    return replace(motion, root=motion.root + np.c_[0.9 * angles, 0 * angles, -lowest])


def climb(body):
    """Up a rope hand over hand from frame 8, with the feet hanging."""
    motion = keyed(body, {0: pose(), 8: pose(), 72: pose(height=2.17, feet=(0, 1.2, 0))})
    frames, wrists = np.arange(len(motion)), []
    for delay, aside in ((0, 0.1), (8, -0.1)):
        pull, phase = np.divmod(frames + delay, 16)
        middles = np.clip(16 * (pull + np.clip((phase - 10) / 6, 0, 1)) + 5 - delay, 0, 72)
        wrists.append(np.c_[0 * frames + aside, 0 * frames - 0.25, np.interp(middles, frames, motion.root[:, 2]) + 0.7])
    return reach(motion, body.arms, np.stack(wrists, axis=1))


def joint(motion, name):
    return motion.positions[:, motion.skeleton.index[name]]


def centre(motion):
    return sum(share * (joint(motion, a) + joint(motion, b)) / 2 for a, b, share in RODS)


def ground_force(motion):
    """(frames, 3) in body weights; that of a body at rest in the first and last frame."""
    return np.pad(np.diff(centre(motion), 2, axis=0), ((1, 1), (0, 0))) * motion.fps**2 / GRAVITY + (0, 0, 1)


def off_free_fall(motion, frames, gravity=GRAVITY):
    """The centre's greatest distance from the nearest free fall."""
    times = motion.times[frames]
    coasting = centre(motion)[frames] + np.outer(times**2, (0, 0, gravity / 2))
    speed, start = np.polyfit(times, coasting, 1)
    return np.linalg.norm(coasting - np.outer(times, speed) - start, axis=1).max()


def particles(motion, mass):
    """Each segment as six equal masses with its inertia: places (frames, particles, 3), and masses."""
    moments, axes = np.linalg.eigh(mass.inertias / mass.masses[:, None, None])
    arms = axes * np.sqrt(3 * (moments.sum(axis=1, keepdims=True) / 2 - moments))[:, None]
    local = mass.centres[..., None] + np.concatenate([arms, -arms], axis=2)
    places = motion.positions[:, mass.joints, :, None] + motion.rotations[:, mass.joints] @ local
    return places.swapaxes(2, 3).reshape(len(motion), -1, 3), np.repeat(mass.masses, 6) / 6


def angular_momentum(motion, mass):
    """(frames - 1, 3) halfway between frames, from particles over a short step."""
    halfway, step = (motion.times[1:] + motion.times[:-1]) / 2, 1e-4
    (before, masses), (after, _) = (particles(motion.resampled(halfway + dt), mass) for dt in (0, step))
    before, after = (places - (masses @ places)[:, None] for places in (before, after))
    return masses @ np.cross(before, after - before) / step


def pressure_centre(motion, mass):
    """(frames - 2, 2) the point on the floor about which the ground's force has no tipping moment."""
    places, masses = particles(motion, mass)
    forces = masses[:, None] * (np.diff(places, 2, axis=0) * motion.fps**2 + (0, 0, GRAVITY))
    moment = np.cross(places[1:-1], forces).sum(axis=1)
    return np.c_[-moment[:, 1], moment[:, 0]] / forces[..., 2].sum(axis=1, keepdims=True)


def knee_angles(motion):
    thigh, shin = (joint(motion, b) - joint(motion, a) for a, b in (("thigh.L", "shin.L"), ("shin.L", "foot.L")))
    return np.degrees(np.arctan2(np.cross(thigh, shin)[:, 0], (thigh * shin).sum(axis=1)))
