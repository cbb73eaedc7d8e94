"""Where every bone of an armature is, on the frames that have been read so far."""

import time
from collections.abc import Iterable, Iterator

import bpy
import numpy as np

from ...model_server.arrays import Array
from ...model_server.errors import PoiseError
from ...model_server.steps import Steps
from ..scene.layout import Layout
from ..scene.reader import Snapshot, column, read_frames
from ..scene.stage import staged
from .span import Span

PLAIN_FRAMES = 48  # in one step, where the curves alone give the pose
STAGE_SECONDS = 0.03  # of playing a stand-in in one step, or as long as building its stage took
OBJECT = -1  # the row of the armature's own matrix


class Reel:
    """Each frame is (bones + 1, 3, 4): the bones' world matrices in the pose's order, then the object's."""

    def __init__(self, bones: Iterable[str]) -> None:
        self.rows = {name: row for row, name in enumerate(bones)}
        self.frames: dict[float, Array] = {}
        self._layout: Layout | None = None

    def read_in_steps(self, armature: bpy.types.Object, frames: Iterable[float], *, is_plain: bool) -> Steps["Reel"]:
        """Add the frames that are missing, in this order. The scene holds no helper between steps."""
        missing = [frame for frame in dict.fromkeys(frames) if frame not in self.frames]
        count = len(missing)
        if missing and is_plain and self._layout is None:
            self._layout = Layout.around(armature, self.rows)
        while missing:
            quick = self._layout is not None and self._layout.is_plain
            found = list((self._computed if quick else self._played)(armature, missing))
            self.frames.update(zip(missing, found, strict=False))
            del missing[: len(found)]
            yield 1 - len(missing) / count
        return self

    def without(self, span: Span | None) -> "Reel":
        """A new reel with the frames outside `span`."""
        reel = Reel(self.rows)
        reel.frames = {frame: pose for frame, pose in self.frames.items() if not (span and span[0] <= frame <= span[1])}
        reel._layout = self._layout if reel.frames else None
        return reel

    def snapshot(self, layout: Layout, frames: Array) -> Snapshot:
        """Only its matrices are filled in."""
        rows = [*(self.rows[bone.name] for bone in layout.bones), OBJECT]
        matrices = np.broadcast_to(np.eye(4), (len(frames), len(rows), 4, 4)).copy()
        matrices[:, :, :3] = [self.frames[frame][rows] for frame in frames.tolist()]
        if not np.isfinite(matrices).all():
            raise PoiseError("The character has a channel that is not a finite number. Correct its keys.")
        world, nothing = matrices[:, OBJECT], np.zeros((len(frames), 0))
        return Snapshot(frames, world, np.linalg.pinv(world)[:, None] @ matrices[:, :OBJECT], nothing, nothing, {})

    def keep_near(self, frame: float, needed: Iterable[float], most: int) -> None:
        """Forget the farthest frames that are not needed, down to `most`."""
        spare = sorted(self.frames.keys() - set(needed), key=lambda other: -abs(other - frame))
        for other in spare[: max(len(self.frames) - most, 0)]:
            del self.frames[other]

    def heads(self, frames: Iterable[float], bones: Iterable[str]) -> Array:
        """(frames, bones, 3); not a number on a frame that has not been read."""
        rows = [self.rows[name] for name in bones]
        unknown = np.full((len(rows), 3), np.nan)
        found = [self.frames[frame][rows, :, 3] if frame in self.frames else unknown for frame in frames]
        return np.array(found).reshape(len(found), len(rows), 3)

    def at(self, frame: float) -> Array | None:
        """Between two whole frames, as when subframes are shown, their blend will do."""
        if frame in self.frames:
            return self.frames[frame]
        before, after = (self.frames.get(whole) for whole in (np.floor(frame), np.ceil(frame)))
        return None if before is None or after is None else before + (after - before) * (frame % 1)

    def _computed(self, armature: bpy.types.Object, frames: list[float]) -> Iterator[Array]:
        assert self._layout is not None
        snapshot = read_frames(armature, self._layout, np.array(frames[:PLAIN_FRAMES], dtype=float))
        order = [self._layout.index[name] for name in self.rows]
        return map(_in_world, snapshot.world, snapshot.pose[:, order])

    def _played(self, armature: bpy.types.Object, frames: list[float]) -> Iterator[Array]:
        began = time.perf_counter()
        with staged(armature) as stage:
            for done, state in enumerate(stage.play(np.array(frames, dtype=float)), 1):
                if done == 1:  # the first frame also builds the stage
                    built, places = time.perf_counter(), state.pose.bones.keys()
                    deadline = built + max(STAGE_SECONDS, built - began)
                    order = np.argsort([self.rows[name] for name in places])
                pose = column(state.pose.bones, "matrix", 16)[order].reshape(-1, 4, 4).swapaxes(1, 2)
                yield _in_world(np.array(state.matrix_world), pose)
                if time.perf_counter() > deadline:
                    return


def _in_world(world: Array, pose: Array) -> Array:
    return np.concatenate([world[:3] @ pose, world[None, :3]], dtype=np.float32)
