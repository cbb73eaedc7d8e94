"""Ground adaptation."""

__all__: list[str] = []
