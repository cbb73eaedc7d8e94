"""The interface of weight."""

from . import operators, panel

MODULES = (operators, panel)
MENU = ("physics",)
