"""Previews in the viewport."""

__all__: list[str] = []
