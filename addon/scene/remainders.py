"""What Clear Generated leaves of a pass that makes motion.

Over fewer frames it would make other motion. So it remembers what was cut off, runs over all of that, and writes less.
"""

from dataclasses import replace

import numpy as np

from ...model_server.steps import Steps
from .curves import Values
from .keys import SAME_FRAME, nearest
from .record import Pass
from .shot import Result, Shot, Tool
from .workspace import Workspace


def remainders_of(item: Pass, first: float, last: float) -> list[Pass]:
    """Without these frames of the action."""
    before, after = item.settings.get("cut", (0, 0))
    parts = []
    for start, end in ((item.start, min(item.end, first)), (max(item.start, last), item.end)):
        if (start, end) == (item.start, item.end):
            return [item]
        if end - start > SAME_FRAME:
            cut = [before + start - item.start, after + item.end - end]
            parts.append(replace(item, start=start, end=end, settings=item.settings | {"cut": cut}))
    return parts


def run_uncut(tool: Tool, shot: Shot, work: Workspace, item: Pass) -> Steps[Result]:
    if "cut" not in item.settings:
        return (yield from tool.run(shot))
    before, after = item.settings["cut"]
    frames = np.union1d(work.slot.to_scene(work.frames_between(item.start - before, item.end + after)), shot.frames)
    result = yield from tool.run(replace(shot, frames=frames, span=frames[[0, -1]]))
    rows = nearest(frames, shot.frames)

    def own(channels: Values) -> Values:
        return {channel: row[rows] for channel, row in channels.items()}

    return replace(
        result,
        wanted=own(result.wanted),
        present=own(result.present),
        accents=own(result.accents),
        tolerances={channel: float(np.min(limit)) for channel, limit in result.tolerances.items()},
        holds_ends=(result.holds_ends[0] and rows[0] == 0, result.holds_ends[1] and rows[-1] == len(frames) - 1),
        is_loop=False,
    )
