"""A character's animation on a skeleton with one root, and the same as the tracks that an engine plays."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..steps import Steps

SHEAR = 1e-4  # that a child may have, and still count as a plain turn and scale
SMALLEST_SCALE = 1e-4
STILL = 1e-6


@dataclass(frozen=True, eq=False)
class Clip:
    """Bones come parents first, and bone 0 is the root. At rest, the character stands on the origin."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    rest: Array  # (bones, 4, 4) without scale
    world: Array  # (frames, bones, 4, 4)
    fps: float

    def converted(self, axes: Array, units: float) -> "Clip":
        """In other axes and units, with no turn or scale left on any bone for them."""
        change, unscaled = np.eye(4), np.array([1 / units] * 3 + [1])
        change[:3, :3] = axes * units
        return replace(self, rest=change @ self.rest * unscaled, world=change @ self.world * unscaled)

    def with_plain_root(self) -> "Clip":
        """The same, with the root's axes at rest along the world's."""
        rest, world, back = self.rest.copy(), self.world.copy(), np.linalg.inv(self.rest[0])
        rest[0], world[:, 0] = np.eye(4), world[:, 0] @ back
        return replace(self, rest=rest, world=world)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Each bone relative to its parent, on every frame."""

    names: tuple[str, ...]
    times: Array  # (frames,) seconds from zero
    translations: Array  # (frames, bones, 3)
    rotations: Array  # (frames, bones, 3, 3)
    scales: Array  # (frames, bones, 3)
    evened: dict[str, float]  # the bones whose scale was made uniform, and by what share at most


def tracks_of(clip: Clip) -> Steps[Tracks]:
    """Engines have no shear, so a stretched bone would distort children that do not stretch with it.

    Such a bone gets a uniform scale. Each child is placed against what the engine makes of its parent, so
    every joint lands exactly.
    """
    frames, count = clip.world.shape[:2]
    translations, scales = np.empty((2, frames, count, 3))
    rotations, evened = np.empty((frames, count, 3, 3)), {}
    played = {-1: np.tile(np.eye(4), (frames, 1, 1))}
    for bone, parent in enumerate(clip.parents):
        local = np.linalg.solve(played[parent], clip.world[:, bone])
        turn, scale = _turn_and_scale(local[:, :3, :3])
        size = np.cbrt(np.abs(scale).prod(axis=1, keepdims=True))
        children = [child for child, above in enumerate(clip.parents) if above == bone]
        if (stretch := float(np.abs(np.abs(scale) / size - 1).max())) > STILL and children:
            own = played[parent][:, :3, :3] @ (turn * scale[:, None])
            if _is_sheared(np.linalg.solve(own[:, None], clip.world[:, children, :3, :3])):
                scale, evened[clip.names[bone]] = np.sign(scale) * size, stretch
        translations[:, bone], rotations[:, bone], scales[:, bone] = local[:, :3, 3], turn, scale
        local[:, :3, :3] = turn * scale[:, None]
        played[bone] = played[parent] @ local
        yield bone / count
    return Tracks(clip.names, np.arange(frames) / clip.fps, translations, rotations, scales, evened)


def thinned(times: Array, values: Array) -> tuple[Array, Array]:
    """A track that stands still needs only its ends."""
    is_still = np.ptp(values, axis=0).max() <= STILL * max(1.0, np.abs(values).max())
    return (times[[0, -1]], values[[0, 0]]) if is_still else (times, values)


def _turn_and_scale(linear: Array) -> tuple[Array, Array]:
    """The turn keeps the Y axis, which runs along a bone. A mirrored bone has a negative X scale."""
    turn = rot.from_axes(linear[..., 1], linear[..., 2]).take([2, 0, 1], axis=-1)
    scale = (turn * linear).sum(axis=-2)
    return turn, np.where(np.abs(scale) < SMALLEST_SCALE, SMALLEST_SCALE, scale)


def _is_sheared(linear: Array) -> bool:
    axes = rot.unit(rot.inverse(linear))
    return bool(np.abs(rot.dot(axes, np.roll(axes, 1, axis=-2))).max() > SHEAR)
