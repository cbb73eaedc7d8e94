"""The interface of inbetweening."""

from . import operators, panel

MODULES = (operators, panel)
MENU = ("inbetween",)
