"""Running the ragdoll. Steps are fixed in time, so the frame rate changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..creatures.creature import Body, Creature
from ..errors import PoiseError
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..physics.mass import MassModel
from ..steps import Steps, as_part
from . import engine, states
from .doll import Doll
from .hits import Blow, Hit
from .muscles import Muscles
from .order import DepthFirst
from .parts import USUAL_FRICTION
from .scenery import Obstacle
from .shapes import Capsules
from .units import GRAVITY, Units

# In the simulation's metres, radians and seconds.
STEPS_A_TURN, SECOND_TRY = 24, 4  # an unstable run is repeated with steps this many times shorter
TALLEST = 2.3  # leg lengths. A body with shorter legs is sized by its height
REST_TRAVEL, REST_TIME = 0.002, 0.3
WILD_SPEED, WILD_TURN = 40.0, 1.0  # beyond what any cause accounts for, and beyond a joint's range


class Unstable(PoiseError):
    def __init__(self, time: float) -> None:
        super().__init__(f"The ragdoll became unstable at {time:.2f} s.")
        self.time = time


@dataclass(frozen=True, eq=False)
class Setup:
    """In the scene's units and seconds."""

    body: Body
    capsules: Capsules
    mass: MassModel
    # The animation just before the hand-over, at an odd number of even times. It ends on the first pose.
    approach: Motion
    floor: float
    gravity: float
    obstacles: Sequence[Obstacle] = ()
    friction: float = USUAL_FRICTION
    track: Motion | None = None  # what muscles follow, at even times from the hand-over
    strengths: Sequence[float] = ()  # for each joint
    balance: float = 0.0
    blend_in: float = 0.0
    hits: Sequence[Hit] = ()


class Fall(NamedTuple):
    motion: Motion
    starts_inside: list[str]  # the joints that ignored the obstacles until they were clear of them


def simulate(setup: Setup, times: Array) -> Steps[Fall]:
    """The body at `times`, which start at the hand-over. Raises `Unstable` rather than return a wild pose."""
    if not isinstance(setup.body, Creature):
        return (yield from _with_second_try(setup, times))
    order = DepthFirst(setup.body)
    renumbered = replace(
        setup,
        body=order.body,
        capsules=order.capsules(setup.capsules),
        mass=replace(setup.mass, joints=order.new[setup.mass.joints]),
        approach=order.motion(setup.approach),
        track=None if setup.track is None else order.motion(setup.track),
        strengths=[setup.strengths[joint] for joint in order.old] if len(setup.strengths) else (),
        hits=[replace(hit, joint=int(order.new[hit.joint])) for hit in setup.hits],
    )
    fall = yield from _with_second_try(renumbered, times)
    return fall._replace(motion=order.restored(fall.motion))


def _with_second_try(setup: Setup, times: Array) -> Steps[Fall]:
    body, pose = setup.body, setup.approach[-1:]
    height = setup.capsules.placed(body.skeleton.rest, np.eye(3)[None].repeat(len(body.skeleton), 0))[..., 2].max(
        axis=1
    )
    size = max(body.leg_length, float((height + setup.capsules.radii).max()) / TALLEST)
    units = Units.of(size, setup.gravity, np.r_[pose.root[0, :2], setup.floor], float(pose.times[0]))
    try:
        return (yield from _simulate(setup, units, times))
    except Unstable as failure:
        done = float(np.searchsorted(times, failure.time) / len(times))
    return (yield from as_part(_simulate(setup, replace(units, fineness=SECOND_TRY), times), done, 1))


def _simulate(setup: Setup, units: Units, times: Array) -> Steps[Fall]:
    body, pose = setup.body, setup.approach[-1:]
    with engine.silenced():
        run = _Run(setup, pose, units, units.times(times))
    scenery = run.doll.scenery
    ghosts = np.unique(setup.capsules.joints[scenery.ghosts]) if scenery else ()
    while run.done < len(times):
        with engine.silenced():
            run.advance()
        yield run.done / len(times)
    local = states.matrices(run.places[:, 3:].reshape(len(times), -1, 4))
    offsets = None if pose.offsets is None else pose.offsets.repeat(len(times), axis=0)
    motion = Motion(body.skeleton, times, run.places[:, :3] / units.scale + units.origin, local, offsets)
    return Fall(motion, [body.skeleton.names[joint] for joint in ghosts])


class _Run:
    def __init__(self, setup: Setup, pose: Motion, units: Units, times: Array) -> None:
        velocity = states.last_velocity(setup.approach, units)
        self.doll = doll = Doll(
            setup.body, pose, velocity, setup.capsules, setup.mass, setup.obstacles, units, setup.friction
        )
        strengths = np.array(setup.strengths) if len(setup.strengths) else np.zeros(len(pose.skeleton))
        self._muscles = Muscles(doll, setup.track, strengths, setup.balance, setup.blend_in * units.pace)
        self._blows = [Blow(doll, hit) for hit in setup.hits]
        moving = [float(units.times(one.last_move)) for one in setup.obstacles if one.moves]
        self._calm_after = max([self._muscles.still_after, *moving, *(blow.end for blow in self._blows)])
        fall = np.sqrt(2 * GRAVITY * abs(doll.data.qpos[2]))
        self._causes = doll.speed + fall + sum(hit.strength for hit in setup.hits) + self._muscles.fastest
        self._excess = np.maximum(doll.least - doll.turns, doll.turns - doll.most).clip(0)
        self._resting = doll.ends, 0.0
        self._times, self.places, self.done = times, np.zeros((len(times), doll.model.nq)), 0

    def advance(self) -> None:
        doll, times = self.doll, self._times
        for _ in range(STEPS_A_TURN):
            before, then = doll.data.qpos.copy(), doll.time
            least, most, allowed = self._muscles.pull()
            for blow in self._blows:
                blow.push()
            try:
                doll.step(least, most, allowed)
            except doll.mujoco.FatalError as error:
                raise self._unstable() from error
            self._check(least, most)
            due = int(np.searchsorted(times, doll.time))
            if due > self.done:
                shares = (times[self.done : due, None] - then) / (doll.time - then)
                self.places[self.done : due], self.done = before + shares * (doll.data.qpos - before), due
            if self.done == len(times):
                return
        if rot.length(doll.ends - self._resting[0]).max() > REST_TRAVEL or doll.time < self._calm_after:
            self._resting = doll.ends, doll.time
        elif doll.time - self._resting[1] > REST_TIME:
            self.places[self.done :], self.done = doll.data.qpos, len(times)

    def _check(self, least: Array, most: Array) -> None:
        doll, data = self.doll, self.doll.data
        # The solver hides a force that is not a number, by keeping its last answer.
        if data.warning.number.any() or not np.isfinite(data.qpos.sum() + data.qacc_smooth.sum()):
            raise self._unstable()
        doll.look()
        excess = np.maximum(least - doll.turns, doll.turns - most)
        causes = self._causes + (doll.scenery.fastest if doll.scenery else 0)
        if not doll.speed < WILD_SPEED * doll.units.haste + 3 * causes:
            raise self._unstable()
        # A range may close faster than its joint follows, so only a joint that forces its way out counts.
        if self._muscles.is_limp and (excess - self._excess).max() > WILD_TURN:
            raise self._unstable()

    def _unstable(self) -> Unstable:
        return Unstable(self.doll.time / self.doll.units.pace + self.doll.units.start)
