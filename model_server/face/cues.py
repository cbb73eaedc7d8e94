"""The names of all that a face can be asked to show."""

from .emotions import EMOTIONS
from .visemes import VISEMES

REST = "sil"
SPOKEN = tuple(name for name in VISEMES if name != REST)
LOOKS = ("look_left", "look_right", "look_up", "look_down")
FULL_LOOK = 30.0  # degrees
CUES = (*VISEMES, *EMOTIONS, "blink", "brows", *LOOKS)
