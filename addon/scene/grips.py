"""Which hands are planted in which gaps, and on what."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model_server.arrays import Array
from ...model_server.ground.solids import Solid, ground_under
from ...model_server.inbetween.hand_lock import SAME_SPOT, Grip, laid_hands, slips, touch
from ...model_server.motion import rotations as rot
from ...model_server.motion.direction import HANDS
from ...model_server.motion.motion import Motion
from ...model_server.steps import Steps, as_part, in_parts
from . import anchors, held, props
from .gaps import Gaps
from .handles import POINT, Handle
from .keys import is_among
from .layout import orientations
from .props import Prop
from .rig import Rig
from .stepwise import frames_a_step

SAME_TIME = 1e-4  # seconds


def find_grips(rig: Rig, gaps: Gaps, motion: Motion, solids: Sequence[Solid] = ()) -> Steps[list[Grip]]:
    """`motion` is over the gaps' frames."""
    rows, times = np.flatnonzero(gaps.is_key), gaps.times
    keys, hands = motion[rows], [arm.end for arm in rig.body.arms]
    holds = yield from as_part(props.held_props(rig.armature, rig.body, keys, gaps.frames[rows]), 0, 0.4)
    holds |= yield from as_part(_pinned(rig, gaps.frames[rows]), 0.4, 0.5)
    wrists, spot = keys.positions[:, hands], SAME_SPOT * rig.body.leg_length
    # On a treadmill a swinging hand comes back to the same place, and one that is put down slides back.
    stands = not gaps.treadmill.any()
    laid = laid_hands(rig.body, keys, ground_under(solids, gaps.floor, wrists, spot)) & stands
    still = (slips(rig.body, wrists, keys.rotations[:, hands]) < 1) & stands
    still |= laid[1:] & laid[:-1] & (rot.length(np.diff(wrists, axis=0))[..., 0] < spot)
    edits = [edit for edit in gaps.direction.contacts if edit.part in HANDS]

    free = np.zeros((len(times), 2), dtype=bool)
    for edit in (edit for edit in edits if not edit.planted):
        free[_rows(times, edit.start, edit.end), HANDS.index(edit.part)] = True
    wanted: list[tuple[int, Array, Prop | None]] = []

    def is_open(hand: int, inside: Array) -> bool:
        return len(inside) > 2 and not is_among(gaps.frames[inside], gaps.poses.partial_on(f"arm.{'LR'[hand]}")).any()

    has_room = np.diff(rows, prepend=rows[0]) + np.diff(rows, append=rows[-1]) > 2  # dense motion has none
    for key, hand in np.argwhere(laid & has_room[:, None]).tolist():
        if is_open(hand, inside := touch(rig.body, motion, rows, key, hand)):
            wanted.append((hand, inside, None))
    for gap, hand in sorted({*map(tuple, np.argwhere(still).tolist()), *holds}):
        if is_open(hand, inside := np.arange(rows[gap], rows[gap + 1] + 1)):
            wanted.append((hand, inside, holds.get((gap, hand))))
    for edit in (edit for edit in edits if edit.planted):
        if len(inside := _rows(times, edit.start, edit.end)):
            hand, gap = HANDS.index(edit.part), int(rows.searchsorted(inside[0], side="right")) - 1
            wanted.append((hand, inside, holds.get((gap, hand))))

    used = list(dict.fromkeys(prop for *_, prop in wanted if prop))
    matrices = (yield from as_part(props.played(rig.armature, used, gaps.frames), 0.5, 1)) if used else np.zeros(0)

    def grip(hand: int, inside: Array, prop: Prop | None) -> Grip:
        if prop is None:
            return Grip.in_the_world(hand, inside, ~free[inside, hand])
        moving = matrices[inside, used.index(prop)]
        return Grip(hand, inside, ~free[inside, hand], moving[:, :3, 3], orientations(moving))

    return [grip(*item) for item in wanted]


def _rows(times: Array, start: float, end: float) -> Array:
    return np.arange(*times.searchsorted((start - SAME_TIME, end + SAME_TIME)))


def _pinned(rig: Rig, frames: Array) -> Steps[dict[tuple[int, int], Prop]]:
    """(gap, hand) -> the prop that the AutoPose tool has pinned it to in both keys."""
    if not held.stored_text(rig.armature):
        return {}

    def read(part: slice) -> list[held.Held]:
        channels = rig.read(frames[part]).channels
        return [held.held_at(rig.armature, frame, channels, row) for row, frame in enumerate(frames[part])]

    parts = yield from in_parts(len(frames), frames_a_step(rig.build.layout), read)
    return dict(_lasting_pins([pose for part in parts for pose in part]))


def _lasting_pins(poses: list[held.Held]) -> Iterator[tuple[tuple[int, int], Prop]]:
    for gap in range(len(poses) - 1):
        for hand, role in enumerate(HANDS):
            first, second = (pose.pins.get(Handle(POINT, role)) for pose in poses[gap : gap + 2])
            if first and second and first.label == second.label and (anchor := anchors.anchor_of(first)):
                yield (gap, hand), Prop(anchor.id_data, first.bone)
