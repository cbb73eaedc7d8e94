"""The passes that follow pins: those of the key poses, and one over an interval."""

from ...model_server.arrays import Array
from ...model_server.steps import Steps, as_part
from ..scene.anchors import named_anchor
from ..scene.keys import nearest
from ..scene.notes import frames_text
from ..scene.pin_pass import PinnedInterval, PinnedPoses, follow, pinned_joints
from ..scene.requirements import Missing
from ..scene.shot import NothingToDo, Rank, Result, Shot, Tool, floor_of
from ..scene.stepwise import Reading


def _pins(shot: Shot) -> Steps[Result]:
    pinned = PinnedPoses(shot.rig, shot.frames, shot.poses)
    if not pinned.matrices:
        raise NothingToDo("No key pose in this range has a pin. Pin a point with the AutoPose tool, and key that pose.")
    sample, rows = pinned.sample, nearest(pinned.frames, shot.frames)
    motion, short = yield from as_part(follow(shot.rig, sample.motion, pinned.goals, floor_of(shot, sample)), 0.2, 0.8)
    motion = pinned.steadied(shot.rig.anatomy, motion)
    wanted, present = (
        {name: row[rows] for name, row in table.items()} for table in (shot.rig.solve(sample, motion), sample.channels)
    )
    return Result(wanted, present, _out_of_reach(shot, short[rows]))


def _interval(shot: Shot) -> Steps[Result]:
    if (joint := shot.settings["joint"]) not in shot.rig.anatomy.skeleton.index:
        raise Missing(f"The pinned joint {joint} has no bone now. Give it one in the Rig panel, or clear its frames.")
    anchor = named_anchor(shot.settings["target"], shot.settings["bone"])
    reading = yield from as_part(Reading.of(shot.rig, shot.frames), 0, 0.15)
    others = [joint for joint, covered in pinned_joints(shot).items() if covered.any()]
    pinned = PinnedInterval(shot.rig, shot.frames, reading.motion, anchor, shot.settings, others)
    following = follow(shot.rig, reading.motion, pinned.goals, floor_of(shot, reading))
    motion, short = yield from as_part(following, 0.2, 0.7)
    wanted, present = yield from as_part(reading.solved(pinned.steadied(shot.rig.anatomy, motion)), 0.7, 1)
    holds_ends = not pinned.shares[0], not pinned.shares[-1]
    return Result(wanted, present, _out_of_reach(shot, short & (pinned.shares == 1)), holds_ends=holds_ends)


def _out_of_reach(shot: Shot, short: Array) -> list[str]:
    if not short.any():
        return []
    return [f"A pin is out of reach on {frames_text(shot.frames, short)}. Move the character or the prop nearer."]


TOOLS = {
    "pins": Tool(_pins, moves_keys=True, rank=lambda _: Rank.IN_THE_SET),
    "pin": Tool(
        _interval, moves_keys=True, needs_poses=False, on_top=True, is_whole=True, rank=lambda _: Rank.IN_THE_SET
    ),
}
