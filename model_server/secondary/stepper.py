"""One implicit Euler step of rods, with their lengths, limits and contacts solved together as constraints."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from .chain import Chain, Surroundings
from .contacts import EACH_LINK, Collider, Instant
from .rods import Rods

# How far each kind of constraint gives, relative to the rod itself. Contacts overrule limits.
LENGTH_GIVE, LIMIT_GIVE, CONTACT_GIVE = 1e-9, 0.3, 2e-3
MOST_ROUNDS = 6
FRICTION, STUCK = 0.4, 1e-4  # on the ground; the slip in one step, in rod lengths, that counts as none
LARGEST_TURN = 0.35  # radians that one step may depart from its prediction


class Stepper:
    def __init__(self, chains: Sequence[Chain], around: Surroundings, step: float) -> None:
        self.rods = rods = Rods.of(chains, float(np.linalg.norm(around.gravity)), step)
        self.collider, self.step = Collider(chains, rods, around), step
        count, links = rods.is_real.shape
        self.offsets = np.zeros((count, links, 3))  # the directions, less the animated ones
        self.change = np.zeros((count, links, 3))  # of `offsets` in the last step
        self.points: Array | None = None  # where the colliding points were after it
        self._limits = np.array([chain.spring.limit for chain in chains])[:, None]
        self._system = rods.mass + step * rods.damping + step**2 * rods.stiffness
        self._tension, self._pressure = np.zeros((count, links)), np.zeros(rods.levers.shape[:2])
        self._give = np.repeat([LENGTH_GIVE, LIMIT_GIVE, CONTACT_GIVE], np.multiply((1, 1, EACH_LINK), links))
        self._eye, self._rows = np.tile(np.eye(links), (count, 1, 1)), np.arange(count)[:, None]
        self._reaches = rods.levers.sum(axis=2)

    def advance(self, now: Instant) -> None:
        roots, animated = now.roots, now.directions
        rods, step, links = self.rods, self.step, animated.shape[1]
        levers = rods.levers * rods.sizes[:, None, None]
        guess = rot.unit(animated + self.offsets + self.change)
        points, offsets = roots[:, None] + levers @ guess, guess - animated
        before = points if self.points is None else self.points
        moved = offsets - self.offsets
        # Tension stiffens a link sideways. Without that in the system, a cracking whip would blow up.
        system = self._system + self._eye * self._tension[..., None]
        push = step**2 * (now.forces - rods.stiffness @ offsets) - step * rods.damping @ moved
        push -= rods.mass @ (moved - self.change)
        if self._pressure.any():
            slip = (points - before) / rods.sizes[:, None, None]
            grip = rot.inverse(rods.levers * (FRICTION * self._pressure[..., None] / (rot.length(slip) + STUCK)))
            system, push = system + grip @ rods.levers, push - grip @ (slip * (1, 1, 0))

        touches = self.collider.touches(points, roots[:, None] + levers @ animated, before, now, step)
        cosines = rot.dot(guess, animated)
        excess = np.where(rods.is_real, np.arccos(cosines[..., 0].clip(-1, 1)) - self._limits, -1.0)
        depths = np.minimum(touches.depths, LARGEST_TURN * self._reaches[self._rows, touches.points])
        correction, impulses = self._constrained(
            np.linalg.inv(system),
            push,
            np.concatenate([self._eye, self._eye, rods.levers[self._rows, touches.points]], axis=1),
            np.concatenate([guess, rot.unit(animated - cosines * guess), touches.normals], axis=1),
            np.concatenate([np.zeros(excess.shape), excess, depths], axis=1),
        )
        correction /= np.maximum(rot.length(correction).max(axis=1, keepdims=True) / LARGEST_TURN, 1)
        directions = rot.unit(guess + correction)
        self.change = directions - animated - self.offsets
        self.offsets, self.points = directions - animated, roots[:, None] + levers @ directions
        self._tension = np.maximum(-impulses[:, :links], 0)
        self._pressure[:] = 0
        np.add.at(self._pressure, (self._rows, touches.points), impulses[:, 2 * links :] * touches.on_ground)

    def _constrained(
        self, compliance: Array, push: Array, levers: Array, normals: Array, needs: Array
    ) -> tuple[Array, Array]:
        """The change x of the directions for which normal . (lever @ x) = need in the first rows, which keep the
        lengths, and >= need in the rest, which only push. Also each row's impulse.
        """
        links, free = push.shape[1], compliance @ push
        yielding = compliance @ rot.inverse(levers)
        coupling = (levers @ yielding) * (normals @ rot.inverse(normals))
        eye = np.eye(needs.shape[1])
        coupling += eye * (self._give * np.einsum("bii->bi", coupling) + rot.TINY)[:, None]
        lacking = needs - rot.dot(normals, levers @ free)[..., 0]
        active = lacking > 0
        for _ in range(MOST_ROUNDS):
            active[:, :links] = True
            used = np.flatnonzero(active.any(axis=0))
            on, impulses = active[:, used], np.zeros(needs.shape)
            system = np.where(on[:, None] & on[..., None], coupling[:, used[:, None], used], np.eye(len(used)))
            impulses[:, used] = np.linalg.solve(system, (lacking[:, used] * on)[..., None])[..., 0]
            wanted = np.where(active, impulses > 0, lacking - rot.apply(coupling, impulses) > 1e-7)
            if np.array_equal(wanted[:, links:], active[:, links:]):
                break
            active = wanted
        correction = free + yielding @ (impulses[..., None] * normals)
        impulses[:, links:] = np.maximum(impulses[:, links:], 0)
        return correction, impulses
