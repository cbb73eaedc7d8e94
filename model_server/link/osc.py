"""The part of Open Sound Control 1.0 that a sender needs."""

import struct
from collections.abc import Iterable

LARGEST_PACKET = 1400  # bytes, so that no network splits it
AT_ONCE = struct.pack(">8sQ", b"#bundle", 1)


def message(address: str, *arguments: str | int | float) -> bytes:
    tags = ["s" if isinstance(one, str) else "i" if isinstance(one, int) else "f" for one in arguments]
    parts = (
        _text(one) if isinstance(one, str) else struct.pack(f">{tag}", one)
        for tag, one in zip(tags, arguments, strict=True)
    )
    return _text(address) + _text("," + "".join(tags)) + b"".join(parts)


def bundles(messages: Iterable[bytes]) -> list[bytes]:
    """The messages in order, in as few packets as hold them."""
    packets: list[bytes] = []
    for one in messages:
        element = struct.pack(">i", len(one)) + one
        if not packets or len(packets[-1]) + len(element) > LARGEST_PACKET:
            packets.append(AT_ONCE)
        packets[-1] += element
    return packets


def _text(text: str) -> bytes:
    data = text.encode(errors="replace").replace(b"\0", b"")
    return data + b"\0" * (4 - len(data) % 4)
