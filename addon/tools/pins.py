"""The Follow Pins pass."""

from ...model_server.steps import Steps
from ..scene.keys import nearest
from ..scene.pin_pass import PinnedShot
from ..scene.shot import NothingToDo, Result, Shot, Tool, floor_of


def _pins(shot: Shot) -> Steps[Result]:
    pinned = PinnedShot(shot.rig, shot.frames, shot.poses)
    if not pinned.matrices:
        raise NothingToDo("No key pose in this range has a pin. Pin a point with the AutoPose tool, and key that pose.")
    sample, rows = pinned.sample, nearest(pinned.frames, shot.frames)
    yield 0.2
    wanted = shot.rig.solve(sample, pinned.followed(floor_of(shot, sample)))
    return Result(
        {name: row[rows] for name, row in wanted.items()}, {name: row[rows] for name, row in sample.channels.items()}
    )


TOOLS = {"pins": Tool(_pins, moves_keys=True)}
