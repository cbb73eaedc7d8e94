"""The tools that can be a pass, by the name under which records store them."""

from ..tools import generate, ground, inbetween, match, physics, pins, ragdoll, secondary, unbake
from .shot import NothingToDo, Shot, Tool

__all__ = ["TOOLS", "NothingToDo", "Shot", "Tool"]

TOOLS = {
    name: tool
    for module in (inbetween, generate, match, physics, pins, secondary, ground, ragdoll, unbake)
    for name, tool in module.TOOLS.items()
}
