"""The mannequin that "Add Poise Character" puts in the scene."""

from .objects import add_character as add_character
