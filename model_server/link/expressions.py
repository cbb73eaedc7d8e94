"""Any face's shape keys as the presets of VRM 0, which every VMC receiver knows."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from scipy.optimize import nnls

from ..arrays import Array
from ..face.recipes import completed
from ..face.wiring import wire_shapes

PRESETS = {
    **{"aa": "A", "ih": "I", "ou": "U", "E": "E", "oh": "O", "blink": "Blink"},
    **{"happy": "Joy", "angry": "Angry", "sad": "Sorrow", "surprised": "Surprised"},
    **{f"look_{way}": f"Look{way.title()}" for way in ("left", "right", "up", "down")},
}
# Of the mixes of cues that explain a face equally well, this chooses the one with least in it.
THRIFT = 1e-3


def as_presets(shapes: Mapping[str, float]) -> dict[str, float]:
    """Lip sync's wiring backwards: the cues that best explain the shapes. Only presets that the face can show."""
    names, wiring, shares = _wiring(tuple(shapes))
    if not names:
        return {}
    cues, _ = nnls(wiring, np.r_[list(shapes.values()), 0], maxiter=50 * wiring.shape[1])
    return dict(zip(names, np.clip(cues @ shares, 0, 1).tolist(), strict=True))


@lru_cache(maxsize=32)
def _wiring(shapes: tuple[str, ...]) -> tuple[list[str], Array, Array]:
    """The presets, each cue's weight on each shape, and each cue's share of each preset."""
    wires = wire_shapes(shapes, "auto", shapes)[1]
    cues = list(dict.fromkeys(wire.cue for wire in wires))
    wiring = np.zeros((len(shapes) + 1, len(cues)))
    wiring[-1] = THRIFT
    for wire in wires:
        wiring[shapes.index(wire.target), cues.index(wire.cue)] += wire.weight
    mixes = [completed({cue: {name: 1.0} for cue, name in PRESETS.items()}, cue) for cue in cues]
    names = [name for cue, name in PRESETS.items() if cue in cues]
    return names, wiring, np.array([[mix.get(name, 0.0) for name in names] for mix in mixes])
