"""Motion capture as MediaPipe would report it: other builds, any camera, and its kinds of error.

The sizes of the errors were read off filmed validation clips and one real camera. Lengths are in leg lengths.
"""

import numpy as np

from ..arrays import Array
from ..inbetween.features import PELVIS, VECTORS
from ..motion import rotations as rot
from ..rigs import standard
from ..video import features as seen
from ..video.features import MIRRORED, NOW, POINTS, TAPS, Windows

_INDEX = standard.SKELETON.index
# The landmarks beyond the limbs' joints: what carries each on the left side, and where.
_CARRIED = {"hand": (0.09, 0, 0), "heel": (0, 0.04, -0.065), "toe": (0, -0.2, -0.085), "ear": (0.07, -0.035, 0.06)}
_CARRIERS = [*seen.JOINTS[: seen.LIMB_JOINTS], *(_INDEX[name] for name in ("hand.L", "hand.R")),
             *2 * [_INDEX["foot.L"], _INDEX["foot.R"]], *3 * [_INDEX["head"]]]  # fmt: skip
_OFFSETS = np.array([*[(0, 0, 0)] * seen.LIMB_JOINTS, *((sign * x, y, z) for x, y, z in _CARRIED.values()
                     for sign in (1, -1)), (0, -0.13, 0.04)], dtype=np.float32)  # fmt: skip
_LEGS = seen.KNEES + seen.ANKLES + seen.HEELS + seen.TOES
_ARMS = seen.ELBOWS + seen.WRISTS + seen.HANDS


def _by_pair(*values: float) -> Array:
    """For shoulders, elbows, wrists, hips, knees, ankles, hands, heels, toes, ears and the nose."""
    return np.repeat(np.array(values, dtype=np.float32), 2)[:POINTS]


def _chain() -> Array:
    """(POINTS, POINTS): a landmark shares much of the error of the one that it hangs from."""
    mix = np.eye(POINTS, dtype=np.float32)
    links = ((seen.ELBOWS, seen.SHOULDERS, 0.4), (seen.WRISTS, seen.ELBOWS, 0.6), (seen.HANDS, seen.WRISTS, 0.96),
             (seen.ANKLES, seen.KNEES, 0.55), (seen.HEELS, seen.ANKLES, 0.95), (seen.TOES, seen.ANKLES, 0.85),
             (seen.EARS, [seen.NOSE] * 2, 0.93))  # fmt: skip
    for points, parents, share in links:
        mix[points] = share * mix[parents] + np.sqrt(1 - share**2) * mix[points]
    return mix


def _over_time(lasting: float, slow: float, quick: float) -> Array:
    """The factor that gives noise at the taps these shares of variance."""
    apart = abs(TAPS[:, None] - TAPS)
    variance = lasting + slow * np.exp(-((apart / 0.35) ** 2)) + quick * np.exp(-apart / 0.05)
    return np.linalg.cholesky(variance).astype(np.float32)


_CHAIN, _IN_PICTURE, _IN_DEPTH = _chain(), _over_time(0.25, 0.5, 0.25), _over_time(0.42, 0.5, 0.08)
MISPLACED = _by_pair(0.02, 0.01, 0.008, 0.018, 0.01, 0.008, 0.012, 0.012, 0.018, 0.015, 0.012)
PICTURE_ERROR = _by_pair(0.014, 0.016, 0.014, 0.014, 0.016, 0.014, 0.022, 0.018, 0.022, 0.012, 0.012)
DEPTH_ERROR = _by_pair(0.075, 0.1, 0.16, 0.05, 0.095, 0.13, 0.19, 0.14, 0.16, 0.1, 0.11)
HIDING = _by_pair(0.15, 1, 1, 0.1, 0.75, 0.7, 1, 0.7, 0.7, 0.15, 0.15)


def placing(random: np.random.Generator, count: int) -> Array:
    """(count, standard joints, VECTORS): from a pose to the joints of random builds."""
    offsets = np.tile(standard.SKELETON.offsets.astype(np.float32), (count, 1, 1))

    def stretch(parts: tuple[str, ...], axis: int, factor: Array) -> None:
        joints = [joint for joint, name in enumerate(standard.NAMES) if name.partition(".")[0] in parts]
        offsets[:, joints, axis] *= factor[:, None]

    thigh = random.uniform(0.96, 1.07, count)
    stretch(("spine", "chest", "neck", "shoulder"), 2, random.uniform(0.97, 1.25, count))
    stretch(("shoulder", "upper_arm"), 0, random.uniform(1.05, 1.45, count))
    stretch(("forearm", "hand"), 0, random.uniform(0.93, 1.14, count))
    stretch(("forearm",), 0, random.uniform(0.94, 1.04, count))
    stretch(("thigh",), 0, random.uniform(0.88, 1.15, count))
    stretch(("shin",), 2, thigh)
    stretch(("foot",), 2, 2 - thigh)
    bones = np.zeros((count, len(standard.NAMES), VECTORS), np.float32)
    bones[:, 0, PELVIS] = 1
    for joint, parent in enumerate(standard.SKELETON.parents[1:], 1):
        bones[:, joint, 2 * parent : 2 * parent + 2] = offsets[:, joint, ::2]
    return standard.SKELETON.ancestry.astype(np.float32) @ bones


def landmarks_on(random: np.random.Generator, positions: Array, axes: Array) -> Array:
    """(n, TAPS, POINTS, 3) from the standard joints' positions and axes. They sit a little off the joints."""
    count = len(positions)
    offsets = _OFFSETS + MISPLACED[:, None] * random.standard_normal((count, POINTS, 3), np.float32)
    offsets = 0.45 * offsets + 0.55 * offsets[:, MIRRORED] * np.array([-1, 1, 1], np.float32)
    x, z = np.moveaxis(axes.swapaxes(1, 2).take(_CARRIERS, 1), 3, 0).copy()
    turned = offsets[:, :, None] @ np.stack([x, np.cross(z, x), z], axis=2).reshape(count, POINTS, 3, -1)
    points = positions.take(_CARRIERS, 2) + turned.reshape(x.shape).swapaxes(1, 2)
    for pair, least, most in ((seen.SHOULDERS, -0.08, 0.02), (seen.HIPS, -0.06, 0.14)):
        wider = random.uniform(least, most, (count, 1, 1, 1)).astype(np.float32)
        points[:, :, pair] += wider * (points[:, :, pair] - points[:, :, pair[::-1]])
    return points


def cameras(random: np.random.Generator, count: int) -> Array:
    """(count, 3, 3) right, down and forward, as columns. Most are held level."""
    roll = np.where(random.random(count) < 0.75, random.normal(0, 4, count), random.uniform(-42, 42, count))
    dip = np.radians(random.triangular(-25, 6, 45, count))
    turn = rot.about_z(random.uniform(0, 2 * np.pi, count))
    return (turn @ rot.exp(-(np.pi / 2 + dip)[:, None] * rot.IDENTITY[0]) @ rot.about_z(np.radians(roll))).astype("f4")


def filmed(random: np.random.Generator, points: Array, within: Array, up: Array) -> Windows:
    """`points` are in the view, from the hips at the middle tap. `within` (n, TAPS) is false beyond the clip."""
    count = len(points)

    def normal(deviation: float, *shape: int) -> Array:
        return deviation * random.standard_normal((count, *shape), np.float32)

    def noise(over_time: Array) -> Array:
        return over_time @ (normal(1, len(TAPS), POINTS).reshape(-1, POINTS) @ _CHAIN.T).reshape(count, -1, POINTS)

    def spell(chance: float, longest: float) -> Array:
        middle, half = random.uniform(-0.6, 0.6, (count, 1)), random.uniform(0.01, longest / 2, (count, 1))
        return (abs(TAPS - middle) < half) & (random.random((count, 1)) < chance)

    distance = np.exp(random.uniform(np.log(2.6), np.log(14), count)).astype(np.float32)[:, None, None]
    local = points - points[:, :, seen.HIPS].mean(axis=2, keepdims=True)
    flat = points[..., :2] * (distance / np.maximum(distance + points[..., 2], 1.2))[..., None]
    depths = local[..., 2] * (0.85 + normal(0.15, 1, 1)) + local[..., 0] * normal(0.17, 1, 1)
    depths += local[..., 1] * (0.08 + normal(0.17, 1, 1))

    # What is behind the body is seen less well, and sometimes legs are out of the picture.
    hidden = HIDING * np.clip(1.3 * local[..., 2] + 0.42 * noise(_IN_DEPTH) - 0.15, 0, 1)
    hidden[..., _LEGS] += 2 * spell(0.05, 3)[..., None]
    hidden += 0.8 * spell(0.12, 0.3)[..., None] * random.random((count, 1, POINTS), np.float32)
    error = (PICTURE_ERROR + 0.11 * hidden**1.3) * np.exp(normal(0.35, 1, 1) + normal(0.35, 1, POINTS) - 0.2)
    for limbs, chance in ((_LEGS, 0.2), (_ARMS, 0.08), (list(range(POINTS)), 0.05)):
        # Left is taken for right, wholly or in part.
        rows, taps = np.nonzero(spell(chance, 0.25))
        share = np.clip(0.6 + normal(0.5, 2), 0, 1)[rows][:, np.arange(POINTS) % 2] * np.isin(range(POINTS), limbs)
        flat[rows, taps] += share[..., None] * (flat[rows, taps][:, MIRRORED] - flat[rows, taps])
        hidden[rows, taps] += share * random.random((count, 1))[rows]
    flat += error[..., None] * np.stack([noise(_IN_PICTURE), noise(_IN_PICTURE)], axis=-1)
    depths += DEPTH_ERROR * np.exp(normal(0.25, 1, 1)) * (1 + hidden / 2) * noise(_IN_DEPTH)
    depths -= depths[..., seen.HIPS].mean(axis=2, keepdims=True)
    trust = np.clip(0.98 - hidden * np.exp(normal(0.5, 1, POINTS)) - abs(normal(0.05, 1, POINTS)), 0, 1)

    # A camera that moves is never followed exactly.
    moves = random.random(count) < 0.25
    travel = flat[:, :, seen.HIPS].mean(axis=2) * normal(0.25, 1, 1) + TAPS[:, None] * normal(0.1, 1, 2)
    flat += (moves[:, None, None] * travel)[:, :, None]
    is_seen = within & ~spell(0.15, 0.8)
    is_seen[~is_seen.any(axis=1), NOW] = True
    fill, scale = _filling(is_seen), np.exp(normal(0.08, 1, 1))
    flat = (scale * fill @ flat.reshape(count, len(TAPS), -1)).reshape(flat.shape)
    told = rot.unit(up + normal(0.05, 3)) * (random.random((count, 1)) < 0.65)
    nearness = np.exp(normal(0.25)) / distance[:, 0, 0]
    return Windows(flat, scale * fill @ depths, trust * is_seen[..., None], is_seen, nearness, moves, told)


def _filling(is_seen: Array) -> Array:
    """(n, TAPS, TAPS): straight across the unseen taps, and level beyond the first and last seen."""
    taps = np.arange(len(TAPS))
    before = np.maximum.accumulate(np.where(is_seen, taps, -1), axis=1)
    after = np.minimum.accumulate(np.where(is_seen, taps, len(taps))[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == len(taps), before, after)
    share = ((TAPS - TAPS[before]) / np.maximum(TAPS[after] - TAPS[before], 1e-6) * (after > before))[..., None]
    return ((1 - share) * (taps == before[..., None]) + share * (taps == after[..., None])).astype(np.float32)
