"""The clips of a creature as one .npz, which benchmarks/animal_clips.py makes from animated files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..creatures.creature import Creature
from ..errors import PoiseError
from ..motion.motion import Motion
from ..motion.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Animal:
    name: str  # its source's folder and its file, as in "quaternius-Wolf"
    body: Creature
    clips: Mapping[str, Motion]  # on a floor at zero

    @property
    def species(self) -> str:
        return self.name.split("-")[1].lower() if "-" in self.name else self.name

    def save(self, folder: Path) -> None:
        skeleton, whole = self.body.skeleton, list(self.clips.values())
        np.savez_compressed(
            folder / f"{self.name}.npz",
            names=skeleton.names,
            parents=skeleton.parents,
            offsets=skeleton.offsets,
            stumps=sorted(self.body.stumps),
            loose=sorted(self.body.loose),
            tips=[(joint, *tip) for joint, tip in self.body.tips.items()],
            clips=list(self.clips),
            lengths=[len(clip) for clip in whole],
            times=np.concatenate([clip.times for clip in whole]),
            positions=np.concatenate([clip.positions for clip in whole]),
            rotations=np.concatenate([clip.rotations for clip in whole]),
        )

    @classmethod
    def load(cls, path: Path) -> "Animal":
        with np.load(path, allow_pickle=False) as file:
            skeleton = Skeleton(tuple(file["names"].tolist()), tuple(file["parents"].tolist()), file["offsets"])
            tips = {int(row[0]): row[1:] for row in file["tips"]}
            parts = (
                np.split(file[name], np.cumsum(file["lengths"])[:-1]) for name in ("times", "positions", "rotations")
            )
            motions = [Motion.from_world(skeleton, *arrays) for arrays in zip(*parts, strict=True)]
            body = Creature(skeleton, tips, frozenset(file["stumps"].tolist()), frozenset(file["loose"].tolist()))
            return cls(path.stem, body, dict(zip(file["clips"].tolist(), motions, strict=True)))


def read_animals(folder: Path) -> list[Animal]:
    if not (paths := sorted(folder.glob("*.npz"))):
        raise PoiseError(f"{folder} holds no animals. Fill it with benchmarks/animal_clips.py.")
    return [Animal.load(path) for path in paths]
