"""Dense motion to few keys."""

__all__: list[str] = []
