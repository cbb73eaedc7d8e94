"""The ragdoll."""

__all__: list[str] = []
