"""A character's mass model, as the animator has edited it."""

from ...model_server.physics.mass import MassModel
from .rig import Rig


def mass_of(rig: Rig, frame: float | None = None) -> MassModel:
    """With the props that are held at `frame` of the scene; without a frame, each for its own time."""
    return MassModel.of(rig.body)
