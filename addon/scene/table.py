"""A layout's rows in an armature's pose, read and written for all bones at once."""

from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ...model_server.arrays import Array
from . import channels
from .layout import Layout


class Table:
    """Blender gives each property as one array over all pose bones. Here those lie end to end in a buffer."""

    def __init__(self, layout: Layout) -> None:
        names = layout.pose_order
        order = {name: place for place, name in enumerate(names)}
        self.places = np.array([order[name] for name in layout.index])  # of the rows, among the pose bones
        self._matrix_size = 16 * len(names)
        self._matrix_cells = 16 * self.places[:, None, None] + np.arange(16).reshape(4, 4).T
        # The buffer starts with the object's row, then a zero for unused columns.
        self._cells = np.full(layout.free.shape, channels.COLUMNS)
        self._cells[-1], self._size = np.arange(channels.COLUMNS), channels.COLUMNS + 1
        self._own, self._spans = channels.properties(layout.object_row.mode), {}
        for (name, start, stop), rows in layout.users.items():
            width = stop - start
            self._cells[rows, start:stop] = self._size + width * self.places[rows, None] + np.arange(width)
            self._spans[name] = slice(self._size, self._size + width * len(names))
            self._size += width * len(names)
        writable = [cell for channel, cell in layout.cells.items() if channel not in layout.driven]
        self._writable = np.array([row * channels.COLUMNS + place for row, place in writable], dtype=int)
        self._written = self._cells.take(self._writable)

    def matrices(self, armature: bpy.types.Object) -> Array:
        """(bones, 4, 4) in the armature's space."""
        buffer = np.empty(self._matrix_size, dtype=np.float32)
        armature.pose.bones.foreach_get("matrix", buffer)
        return buffer.take(self._matrix_cells)

    def values(self, armature: bpy.types.Object) -> Array:
        """(rows, COLUMNS)."""
        return self._buffer(armature).take(self._cells)

    def show(self, armature: bpy.types.Object, values: Array) -> None:
        """Give the channels that are not driven these values (rows, COLUMNS)."""
        posed: Any = armature.pose.bones
        buffer = self._buffer(armature)
        before = buffer.tobytes()
        buffer[self._written] = values.take(self._writable)

        def has_changed(span: slice) -> bool:
            return buffer[span].tobytes() != before[span.start * buffer.itemsize : span.stop * buffer.itemsize]

        if names := [name for name, span in self._spans.items() if has_changed(span)]:
            for name in names:
                posed.foreach_set(name, buffer[self._spans[name]])
            # Writing in bulk tells Blender nothing. One ordinary write has it update and redraw the pose.
            first = posed[int(self.places[0])]
            first.location = first.location
        if has_changed(slice(0, channels.COLUMNS)):
            for name, span in self._own:
                setattr(armature, name, buffer[span].tolist())

    def _buffer(self, armature: bpy.types.Object) -> Array:
        buffer, posed = np.zeros(self._size, dtype=np.float32), armature.pose.bones
        for name, span in self._own:
            buffer[span] = getattr(armature, name)[:]
        for name, span in self._spans.items():
            posed.foreach_get(name, buffer[span])
        return buffer


table_of = lru_cache(maxsize=32)(Table)
