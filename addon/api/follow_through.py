"""Secondary motion."""

__all__: list[str] = []
