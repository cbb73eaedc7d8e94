"""Results on additive NLA layers."""

__all__: list[str] = []
