"""The names that Poise gives to a creature's joints.

The backbone is named as a humanoid's: `hips`, `spine`, `spine.1`, ..., `chest`, `neck`, `neck.1`, ..., `head`.
Pairs of legs are `front`, `mid`, `mid2`, ... and `hind`. A leg runs `front_girdle.L`, `front_leg.1.L`,
`front_leg.2.L`, ..., `front_paw.L`, `front_toe.L`. Other chains run `tail.1`, `tail.2`, ... or `wing.1.L`, and a second
one of a kind is `tail2.1` or `wing2.1.L`. Any further bone that a tool takes in is `bone:` and its name.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..rigs import roles

LEG = "leg"
KINDS = ("tail", "wing", "arm", "fin", "tentacle")
EXTRA = "bone:"
ALIASES = {
    f"{word}.{side}": f"{pair}_paw.{side}"
    for word, pair in (("hand", "front"), ("wrist", "front"), ("foot", "hind"), ("ankle", "hind"))
    for side in roles.SIDES
}
_COUNT = r"[1-9]\d{0,2}"
_LEG = re.compile(rf"(front|mid(?:{_COUNT})?|hind)_(?:leg\.({_COUNT})|(girdle|paw|toe))\.([LR])")
_CHAIN = re.compile(rf"(({'|'.join(KINDS)})(?:{_COUNT})?)\.({_COUNT})(?:\.([LR]))?")
GIRDLE, PAW, TOE = 0, 1000, 1001


class Place(NamedTuple):
    """Where in which limb a role is."""

    kind: str  # `LEG` or one of `KINDS`
    stem: str  # "front", or "wing2"
    side: str  # "L", "R" or empty
    rank: int  # from 1 at the body; in a leg also `GIRDLE`, `PAW` or `TOE`

    @property
    def limb(self) -> str:
        """Such as "front_leg.L", "wing2.R" or "tail"."""
        return self.stem + "_leg" * (self.kind == LEG) + f".{self.side}" * bool(self.side)

    @property
    def role(self) -> str:
        side = f".{self.side}" * bool(self.side)
        if self.kind != LEG:
            return f"{self.stem}.{self.rank}{side}"
        return f"{self.stem}_{({GIRDLE: 'girdle', PAW: 'paw', TOE: 'toe'}).get(self.rank, f'leg.{self.rank}')}{side}"


def place_of(role: str) -> Place | None:
    """None for the backbone, and for what is no role."""
    if found := _LEG.fullmatch(role):
        stem, rank, word, side = found.groups()
        return Place(LEG, stem, side, int(rank) if rank else {"girdle": GIRDLE, "paw": PAW, "toe": TOE}[word])
    if found := _CHAIN.fullmatch(role):
        stem, kind, rank, side = found.groups()
        return Place(kind, stem, side or "", int(rank))
    return None


def backbone(present: Iterable[str]) -> list[str]:
    """From the hips to the head."""
    names = set(present)
    order = ("hips", *roles.numbered("spine", names), "chest", *roles.numbered("neck", names), "head")
    return [role for role in order if role in names]


def limbs(present: Iterable[str]) -> dict[str, list[Place]]:
    """Each limb's joints from the body outward. Legs come first, from the front, left before right."""
    found: dict[str, list[Place]] = {}
    for place in sorted(filter(None, map(place_of, present)), key=_order):
        found.setdefault(place.limb, []).append(place)
    return found


def in_order(present: Iterable[str]) -> list[str]:
    names = list(present)
    return [*backbone(names), *(place.role for places in limbs(names).values() for place in places)]


def pair_stems(count: int) -> list[str]:
    """The names of that many pairs of legs, from the front. A single pair is the hind one."""
    return ["front", *(stem_of("mid", place) for place in range(count - 2)), "hind"][count < 2 :][:count]


def stem_of(kind: str, place: int) -> str:
    return f"{kind}{place + 1}" if place else kind


def keyed_part(role: str) -> str:
    """Which of the parts that Inbetween keys on their own a joint goes with."""
    if (place := place_of(role)) is None:
        return "hips" if role == "hips" else "spine" if role.startswith(("spine", "chest")) else "head"
    if place.kind == "tail" or not place.side:
        return "spine"
    return f"{'leg' if place.kind == LEG else 'arm'}.{place.side}"


def is_role(name: str) -> bool:
    return name == roles.ROOT or bool(place_of(name) or backbone([name]))


def _order(place: Place) -> tuple[int, int, int, str, int]:
    word = place.stem.rstrip("0123456789")
    along = ("front", "mid", "hind").index(word) if place.kind == LEG else 0
    return (LEG, *KINDS).index(place.kind), along, int(place.stem[len(word) :] or 0), place.side, place.rank
