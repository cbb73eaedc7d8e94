"""What each engine expects of a character's file."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import PoiseError

FORMATS = ("glb", "fbx")
ROOT_MOTIONS = ("auto", "keep", "extract", "in_place")
Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])


@dataclass(frozen=True)
class Engine:
    format: str  # the one that it imports best
    is_y_up: bool  # in FBX
    units: float  # in a metre, in FBX
    wants_travel_on_root: bool


ENGINES = {
    "godot": Engine("glb", is_y_up=True, units=1.0, wants_travel_on_root=True),
    # Unity works root motion out from the body.
    "unity": Engine("fbx", is_y_up=True, units=1.0, wants_travel_on_root=False),
    "unreal": Engine("fbx", is_y_up=False, units=100.0, wants_travel_on_root=True),
}


@dataclass(frozen=True)
class Preset:
    """All the choices of an export."""

    engine: str = "godot"
    format: str = "glb"
    root_motion: str = "auto"
    meshes: bool = True

    @property
    def is_y_up(self) -> bool:
        """glTF has one convention, from which every engine converts."""
        return self.format == "glb" or ENGINES[self.engine].is_y_up

    @property
    def units(self) -> float:
        return 1.0 if self.format == "glb" else ENGINES[self.engine].units

    @property
    def axes(self) -> Array:
        """(3, 3) from Blender's axes to the file's."""
        return Y_UP if self.is_y_up else np.eye(3)


def one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    raise PoiseError(f"The {name} is {value!r}. Give one of: {', '.join(choices)}.")
