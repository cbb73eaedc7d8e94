"""The ragdoll pass."""

from ..scene.shot import Tool

TOOLS: dict[str, Tool] = {}
