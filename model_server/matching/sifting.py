"""Which clips are fit to get about with, going by their names.

A whole file's actions hold attacks, deaths and a dozen idles, and by their frames alone a block may be the best stop.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from .clips import Clip
from .tags import FEATS, GAITS, IDLES, Choice, has_any

CHANGES = ("start", "stop", "turn", "pivot")
# Words that do not make a gait or an idle a special one.
NEUTRAL = frozenset(("fast", "slow", "left", "right", "forward", "fwd", "loop", "cycle", "in", "place", "to"))
LONG_TAKE = 8.0  # seconds


def usable(clips: Sequence[Clip], choice: Choice, size: float, fps: float) -> Array:
    """(clips,) flags. A library without feats was chosen with care, and is used whole."""
    if not any(clip.tags & FEATS for clip in clips):
        return np.ones(len(clips), dtype=bool)
    travels = np.array([clip.travels(size, fps) for clip in clips])
    wanted = travels & [choice.takes(clip.tags) for clip in clips]
    tame = np.array([not clip.tags & FEATS or choice.asks_for(clip.tags & FEATS) for clip in clips])
    is_long = np.array([len(clip) > LONG_TAKE * fps for clip in clips])
    plain = _plainest(clips, choice, tame & [not choice.forbids(clip.tags) for clip in clips], travels, wanted)
    # A frog may have nothing but its jump.
    movers = next((one for one in (plain | (tame & is_long), tame) if (one & wanted).any()), travels)
    still = plain if (plain & ~travels).any() else tame & [clip.is_loop for clip in clips]
    return np.where(travels, movers, still)


def _plainest(clips: Sequence[Clip], choice: Choice, allowed: Array, travels: Array, wanted: Array) -> Array:
    """Of the clips that are named for the same gait, idle or change, those with the fewest other words."""
    common = frozenset.intersection(*(clip.tags for clip in clips))
    groups: dict[object, list[tuple[int, int]]] = {}
    for place in np.flatnonzero(allowed & (wanted | ~travels)).tolist():
        clip = clips[place]
        known = (*GAITS, *CHANGES, *(IDLES if clip.is_loop or travels[place] else ("idle",)))
        kind = frozenset(word for word in known if has_any(clip.tags, [word]))
        asked = frozenset(tag for tag in clip.tags if choice.asks_for(frozenset([tag])))
        others = [tag for tag in clip.tags - common - NEUTRAL - asked if not has_any(frozenset([tag]), known)]
        if kind or asked:
            groups.setdefault((kind, asked, travels[place]), []).append((sum(len(tag) > 1 for tag in others), place))
    fewest = [place for group in groups.values() for count, place in group if count == min(group)[0]]
    return np.isin(np.arange(len(clips)), fewest)
