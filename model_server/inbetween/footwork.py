"""Decides which foot is planted when.

The network gives chances. Where several ways of stepping are alike, their average is a glide,
so one must be chosen: the likeliest, or else a regular gait that covers the distance.
"""

import numpy as np

from ..arrays import Array
from ..motion import rotations as rot
from ..rigs import standard
from .features import ANKLES, CONTACT_BINS, END, PELVIS, START, Gaps
from .foot_lock import FOOT_AXES, sole_levers

# Which feet are planted in each state: flight, left, right, both.
STATES = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], dtype=bool)
SWITCH_COST = 0.015  # seconds of certainty that lifting or landing a foot must gain
FLIGHT_DOUBT, SECOND_THOUGHTS = 0.2, 3.0
NO_JUMP, FEET_ALIKE, FEET_TOGETHER, TIE_BREAK = 0.45, 0.5, 0.15, 0.004
# In leg lengths and seconds.
NEEDS_A_STEP, LONGEST_STEP, QUICKEST_STEP, FASTEST_SHUFFLE, ON_FLOOR = 0.1, 0.8, 0.16, 1.1, 0.12
WIDEST_STANCE = 1.4
SHORT_STEP, EASY_SHUFFLE, FASTEST_WALK, BOTH_DOWN, UPRIGHT = 0.3, 0.5, 1.6, 0.05, 0.88
SWING_OVER_BODY = 2.8  # a swinging foot's mean speed, at most, in body speeds


def plan_footwork(gaps: Gaps, chances: Array) -> tuple[Array, Array]:
    """(gaps, 2, CONTACT_BINS) true where a foot is planted, and which gaps got a regular gait."""
    # Symmetric keys tie the feet, and rounding must not decide: a rerun would step off on the other foot.
    chances = chances * (1 + TIE_BREAK * np.linspace((-1, 0), (0, -1), CONTACT_BINS).T)
    plan = _likeliest(_state_costs(chances, 1), gaps.durations)
    together = _jumps_on_both_feet(chances)
    plan[together] = chances[together].mean(axis=1, keepdims=True) > 0.5
    ankles, distances = gaps.keys[:, START : END + 1, ANKLES], _distances(gaps)
    if (stuck := _cannot_get_there(plan, ankles, distances, gaps.durations)).any():
        # Often a doubtful contact is all that is in the way.
        plan[stuck] = _likeliest(_state_costs(chances[stuck], SECOND_THOUGHTS), gaps.durations[stuck])
    hurried = distances > np.maximum(NEEDS_A_STEP, _reaches(plan, distances, gaps.durations, EASY_SHUFFLE))
    for gap, foot in np.argwhere(hurried):
        _add_step(plan[gap], foot, chances[gap, foot], gaps.durations[gap])
    if stuck.any():
        stuck = _cannot_get_there(plan, ankles, distances, gaps.durations)
    hops = ~plan.any(axis=1).all(axis=1) & _only_walks(gaps, distances)
    regular = stuck | hops | (_either_foot_could_lead(chances) & (distances > NEEDS_A_STEP).all(axis=1))
    for gap in np.flatnonzero(regular):
        plan[gap] = _regular_gait(ankles[gap], distances[gap], gaps.durations[gap], chances[gap])
    return plan, regular


def _distances(gaps: Gaps) -> Array:
    """(gaps, foot) how far it must travel. A foot that only rolls or pivots keeps its heel or its ball in place."""
    ends = gaps.keys[:, START : END + 1]
    ankles = ends[:, :, ANKLES, None]
    points = np.concatenate([ankles, ankles + sole_levers(standard.BODY, ends[:, :, FOOT_AXES])], axis=3)
    return rot.length(points[:, 1] - points[:, 0]).min(axis=(2, 3))


def _only_walks(gaps: Gaps, distances: Array) -> Array:
    """Gaps from an upright stand to another on one level, with time to walk. Nothing in them asks for a jump."""
    ends = gaps.keys[:, START : END + 1, :, 2]
    ground = ends[:, :, ANKLES].min(axis=(1, 2))
    stands = (ends[:, :, ANKLES].max(axis=(1, 2)) < ground + BOTH_DOWN) & (ground < ON_FLOOR)
    upright = ends[:, :, PELVIS].min(axis=1) > ground + UPRIGHT
    return (
        stands & upright & (distances.max(axis=1) < FASTEST_WALK * gaps.durations) & (gaps.durations > 2 * SHORT_STEP)
    )


def _add_step(plan: Array, foot: int, chances: Array, duration: float) -> None:
    """Lift the foot where the network is least sure of it and the other one is down, if there is such a time."""
    bins = int(np.clip(round(SHORT_STEP / duration * CONTACT_BINS), 2, CONTACT_BINS))
    costs = np.convolve(np.where(plan[1 - foot], chances, np.inf), np.ones(bins), "valid")
    if np.isfinite(costs.min()):
        plan[foot, costs.argmin() :][:bins] = False


def with_edits(gaps: Gaps, plan: Array, edits: Array) -> Array:
    """The plan under `edits`, which is 1 for planted, -1 for free, or 0. A step that is in their way moves aside."""
    edited = np.where(edits == 0, plan, edits > 0)
    travels = _distances(gaps) > NEEDS_A_STEP
    for gap in np.flatnonzero((edited != plan).any(axis=(1, 2))):
        old, new, open_bins = plan[gap], edited[gap], edits[gap] == 0
        flew = ~old.any(axis=0)
        for foot in np.argsort(open_bins.sum(axis=1), kind="stable"):
            new[foot] |= open_bins[foot] & ~new[1 - foot] & ~flew  # an edit makes no hop
            lost = np.flatnonzero(new[foot] & ~old[foot])
            short = new[foot].sum() - old[foot].sum()
            if travels[gap, foot] and short > 0:
                apart = np.abs(np.arange(CONTACT_BINS)[:, None] - lost).min(axis=1)
                room = np.flatnonzero(new[foot] & open_bins[foot] & (new[1 - foot] | open_bins[1 - foot]))
                new[foot, room[np.argsort(apart[room], kind="stable")[:short]]] = False
                open_bins[foot] &= new[foot]
    return edited


def _jumps_on_both_feet(chances: Array) -> Array:
    flies = chances.sum(axis=1).min(axis=1) <= NO_JUMP
    return flies & (np.abs(chances[:, 0] - chances[:, 1]).max(axis=1) < FEET_TOGETHER)


def _either_foot_could_lead(chances: Array) -> Array:
    """Gaps from a stand to a stand, with no jump between, in which the network cannot tell the feet apart."""
    stands = chances[..., [0, -1]].min(axis=(1, 2)) > 0.6
    no_jump = chances.sum(axis=1).min(axis=1) > NO_JUMP
    return stands & no_jump & (np.abs(chances[:, 0] - chances[:, 1]).max(axis=1) < FEET_ALIKE)


def _state_costs(chances: Array, doubt: float) -> Array:
    """(..., bins, states). Feet take turns, so two even chances mean one foot or the other, not a hop.

    `doubt` above 1 makes standing on both feet less likely, and flight no likelier.
    """
    left, right = chances[..., 0, :], chances[..., 1, :]
    both = np.maximum(left + right - 1, 0)
    flight = np.maximum(1 - left - right - FLIGHT_DOUBT, 0)
    return -np.log(np.stack([flight, left - both, right - both, both**doubt], axis=-1) + 0.02)


def _likeliest(cost_rates: Array, durations: Array) -> Array:
    """Viterbi over the four states, for all gaps at once."""
    costs = cost_rates * (durations / CONTACT_BINS)[:, None, None]
    switching = SWITCH_COST * (STATES[:, None] != STATES).sum(axis=2)
    total, came_from = costs[:, 0], []
    for step in range(1, CONTACT_BINS):
        options = total[:, None] + switching
        came_from.append(options.argmin(axis=2))
        total = options.min(axis=2) + costs[:, step]
    path, every_gap = [total.argmin(axis=1)], np.arange(len(costs))
    for choices in reversed(came_from):
        path.append(choices[every_gap, path[-1]])
    return STATES[np.array(path[::-1]).T].transpose(0, 2, 1)


def _reaches(plan: Array, distances: Array, durations: Array, shuffle: float) -> Array:
    """(gaps, foot) how far it gets in its time in the air. `shuffle` is its speed beside a body that stands."""
    return (~plan).mean(axis=2) * (
        shuffle * durations[:, None] + SWING_OVER_BODY * distances.mean(axis=1, keepdims=True)
    )


def _cannot_get_there(plan: Array, ankles: Array, distances: Array, durations: Array) -> Array:
    """Gaps in which a foot has too little time in the air for its distance, or is left too far behind."""
    swinging = ~plan
    progress = np.cumsum(swinging + 1e-3, axis=2) / (swinging + 1e-3).sum(axis=2, keepdims=True)
    feet = ankles[:, 0, :, None] + progress[..., None] * (ankles[:, 1] - ankles[:, 0])[:, :, None]
    apart = rot.length((feet[:, 0] - feet[:, 1])[..., :2])[..., 0]
    widest = np.maximum(WIDEST_STANCE, 1.2 * apart[:, [0, -1]].max(axis=1))
    rushed = distances > NEEDS_A_STEP + _reaches(plan, distances, durations, FASTEST_SHUFFLE)
    return rushed.any(axis=1) | (apart.max(axis=1) > widest)


def _regular_gait(ankles: Array, distances: Array, duration: float, chances: Array) -> Array:
    """Alternating steps, as few as reach; or no contact at all if there is no time to take them."""
    moving = distances > NEEDS_A_STEP
    travel = (ankles[1] - ankles[0]).mean(axis=0)
    ahead = ankles @ rot.unit(travel)
    leader = int(distances.argmax())
    steps = 1
    if moving.all():
        lead = ahead[0, 0] - ahead[0, 1]
        leader = (
            int(lead > 0) if abs(lead) > NEEDS_A_STEP else int(chances[:, : CONTACT_BINS // 2].sum(axis=1).argmin())
        )
        steps = max(2, int(np.ceil((ahead[1].min() - ahead[0].max()) / LONGEST_STEP)) + 1)
        last = (leader + steps - 1) % 2
        steps += ahead[1, last] < ahead[1, 1 - last] - NEEDS_A_STEP  # the foot that lands last ends in front
    if duration / steps < QUICKEST_STEP or 2 * steps > CONTACT_BINS:
        return np.zeros((2, CONTACT_BINS), dtype=bool)
    # A foot that a key shows in the air is already, or still, in its swing.
    lifted = ankles[..., 2] > ankles[..., 2].min() + ON_FLOOR
    last = (leader + steps - 1) % 2
    margin = 0.08
    phase = np.linspace(
        0.2 if lifted[0, leader] else -margin, steps + (-0.2 if lifted[1, last] else margin), CONTACT_BINS
    )
    swinging = (phase > 0) & (phase < steps) & (np.abs(phase % 1 - 0.5) < 0.5 - margin)
    return ~(swinging & ((leader + np.floor(phase)) % 2 == np.arange(2)[:, None]))
