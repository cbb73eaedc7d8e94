"""Swinging chains through a shot. The clock runs in seconds at a fixed rate, so the frame rate does not matter."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.easing import ease
from ..steps import Steps, as_part
from .chain import Chain, Surroundings
from .contacts import Instant
from .stepper import Stepper

RATE = 120  # steps a second, which 24, 30 and 60 all divide
MOST_STEPS, ROD_STEPS = 60, 400  # between two reports of progress: steps, and steps times rods
SPLINE_MARGIN = 5  # frames
SHORT_CHAIN = 8  # links; longer chains are solved apart, since all in a batch are padded to the longest
LONGEST_SETTLING, SETTLING_FADE = 3.0, 0.9  # seconds; the share of its speed that a settling chain keeps in a step
AT_REST, SAME_LAP = 5e-5, 2e-3  # radians a step; radians
FEWEST_LAPS, LONGEST_RUN_UP = 3, 10.0  # the last in seconds
CROSS_FADE = 0.4  # of a lap
HARDEST_JOLT = 4000.0  # chain lengths a second squared; more is a cut, not a move


def swing(chains: Sequence[Chain], times: Array, around: Surroundings, *, loop: bool = False) -> Steps[list[Array]]:
    """Each chain's directions (frames, links, 3). With `loop`, the last frame is the first one, a lap later."""
    swung: dict[int, Array] = {}
    for is_short in (True, False):
        members = [place for place, chain in enumerate(chains) if (len(chain.rest) <= SHORT_CHAIN + 1) == is_short]
        if members:
            run = _Run([chains[place] for place in members], times, around)
            shares = len(swung) / len(chains), (len(swung) + len(members)) / len(chains)
            offsets = yield from as_part(run.looped() if loop else run.once(), *shares)
            if not np.isfinite(offsets).all():
                raise PoiseError("A chain's motion is not finite. Check the rig for huge values or a scale of zero.")
            for row, place in enumerate(members):
                animated = chains[place].directions
                swung[place] = rot.unit(animated + offsets[:, row, : animated.shape[1]])
    return [swung[place] for place in range(len(chains))]


class _Run:
    def __init__(self, chains: Sequence[Chain], times: Array, around: Surroundings) -> None:
        self.chains, self.times, self.around = chains, times, around
        self.clock = np.linspace(times[0], times[-1], max(round(np.ptp(times) * RATE), 2) + 1)
        self.at_once = int(np.clip(ROD_STEPS // len(chains), 2, MOST_STEPS))
        self.stepper = Stepper(chains, around, float(self.clock[1] - self.clock[0]))

    def once(self) -> Steps[Array]:
        """(frames, rods, links, 3) offsets from the animated directions."""
        yield from as_part(self._settle(), 0, 0.1)
        return (yield from as_part(self._lap(), 0.1, 1))

    def looped(self) -> Steps[Array]:
        """Laps until one is like the last. That one fades into the one before it, whose end is its own start."""
        lap, stepper = (yield from as_part(self.once(), 0, 0.3)), self.stepper
        back = np.array([chain.carrier[0] @ chain.carrier[-1].T for chain in self.chains])
        for done in range(max(FEWEST_LAPS, round(LONGEST_RUN_UP / np.ptp(self.times))) - 1):
            stepper.offsets, stepper.change = (state @ rot.inverse(back) for state in (stepper.offsets, stepper.change))
            stepper.points, earlier = None, lap
            lap = yield from as_part(self._lap(), 1 - 0.7 / (done + 1), 1 - 0.7 / (done + 2))
            late = ease(((self.times - self.times[-1]) / np.ptp(self.times) + CROSS_FADE) / CROSS_FADE)
            if np.abs(lap - earlier)[late > 0].max() < SAME_LAP:
                break
        return lap + late[:, None, None, None] * (earlier - lap)

    def _settle(self) -> Steps[None]:
        """Hold the first frame until the chains hang still, as they would have at its speed."""
        (first,) = self._instants(self.clock[:1], still=True)
        stepper, count = self.stepper, round(LONGEST_SETTLING * RATE)
        for done in range(count):
            if done % self.at_once == 0:
                yield done / count
            stepper.advance(first)
            if np.abs(stepper.change).max() < AT_REST:
                break
            stepper.change *= SETTLING_FADE if done > 10 else 0  # at first, leave what it starts in without a kick
        stepper.change[:] = 0

    def _lap(self) -> Steps[Array]:
        stepper, times = self.stepper, self.times
        result = np.empty((len(times), *stepper.offsets.shape))
        for start in range(0, len(self.clock) - 1, self.at_once):
            yield start / len(self.clock)
            clock, states = self.clock[start : start + self.at_once + 1], [stepper.offsets]
            for instant in self._instants(clock[1:]):
                stepper.advance(instant)
                states.append(stepper.offsets)
            passed = (times >= clock[0]) & (times <= clock[-1])
            result[passed] = CubicSpline(clock, states)(times[passed])
        return result

    def _instants(self, clock: Array, *, still: bool = False) -> list[Instant]:
        rods, around = self.stepper.rods, self.around
        frames = self.times.searchsorted(clock).clip(0, len(self.times) - 1)
        near = slice(max(frames[0] - SPLINE_MARGIN, 0), frames[-1] + SPLINE_MARGIN)
        times, sizes = self.times[near], rods.sizes[:, None, None]

        def at(values: Array) -> Array:
            return CubicSpline(times, values)(clock)

        directions = np.tile(rot.UP, (len(times), *rods.is_real.shape, 1))
        widths = np.zeros(directions.shape)
        for row, chain in enumerate(self.chains):
            links = slice(len(chain.lengths))
            directions[:, row, links], widths[:, row, links] = chain.directions[near], chain.widths[near]
        roots = np.stack([chain.points[near, :1] for chain in self.chains], axis=1)
        path = CubicSpline(times, np.concatenate([roots / sizes, directions], axis=2))
        velocity, acceleration = path(clock, 1), path(clock, 2) * (not still)
        acceleration /= np.maximum(rot.length(acceleration) / HARDEST_JOLT, 1)
        strength, drag, gravity, droop = (
            np.array([getattr(chain.spring, name) for chain in self.chains])[:, None, None]
            for name in ("strength", "drag", "gravity", "droop")
        )
        velocity[:, :, :1] -= around.wind / sizes
        felt, animated = acceleration + drag * velocity, rot.unit(path(clock)[:, :, 1:])
        # The pose bears its weight as it did at rest, except for the pull along a hanging link, which makes it swing.
        carried = at(np.stack([chain.carrier[near] @ around.gravity for chain in self.chains], axis=1))[:, :, None]
        borne = (1 - droop) * (carried - np.maximum(rot.dot(carried, animated), 0) * animated)
        weight = gravity * (around.gravity - borne) / sizes
        forces = strength * (rods.moments * (weight - felt[:, :, :1]) - rods.mass @ felt[:, :, 1:])
        roots, capsules = at(roots)[:, :, 0], at(around.capsules[near])
        return list(map(Instant, roots, animated, forces, at(widths), capsules, frames.tolist()))
