"""How much of each part of physics the animator wants, and how far beyond it to go."""

from dataclasses import dataclass, fields

from ..errors import PoiseError

# The largest value of each setting; 1 for those that are not here.
LARGEST = {"impact": 2.0, "friction": 10.0}


@dataclass(frozen=True)
class Style:
    flight: float = 1.0  # free fall of the centre of mass
    spin: float = 1.0  # constant angular momentum in the air
    force: float = 1.0  # pushes that legs and friction can give
    balance: float = 1.0  # the centre of pressure within the support
    compensation: float = 1.0  # the part that the arms and the spine take
    hang_time: float = 0.0  # a jump lingers at its top, and gets there faster
    impact: float = 0.0  # take-offs and landings sink deeper than they need to
    friction: float = 1.0  # the ground's coefficient

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value, largest = getattr(self, name), LARGEST.get(name, 1.0)
            if not 0 <= value <= largest:
                raise PoiseError(f"The {name.replace('_', ' ')} setting is {value}. Choose one from 0 to {largest:g}.")

    def unusual(self) -> dict[str, float]:
        """The settings that differ from the defaults, which is all that a pass need remember."""
        return {field.name: value for field in fields(self) if (value := getattr(self, field.name)) != field.default}
