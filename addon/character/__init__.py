"""The mannequin and the wolf of the Add menu."""

from .objects import add_character as add_character
from .objects import add_wolf as add_wolf
