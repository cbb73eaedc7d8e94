"""Where a stream may go."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from ..errors import PoiseError

FIRST_PORT, LAST_PORT = 1024, 65535


def address_of(host: object, *, is_online: bool) -> IPv4Address | IPv6Address:
    """Names are not looked up, since that can take seconds."""
    text = host.strip() if isinstance(host, str) else ""
    try:
        address = ip_address("127.0.0.1" if text.lower() == "localhost" else text)
    except ValueError:
        raise PoiseError(f"The address is {host!r}. Give an IP address, or 127.0.0.1 for this computer.") from None
    if not (address.is_loopback or is_online):
        raise PoiseError(f"{address} is another computer. Allow Online Access in Preferences > System to stream to it.")
    return address


def port_of(port: object) -> int:
    if not isinstance(port, int) or not FIRST_PORT <= port <= LAST_PORT:
        raise PoiseError(f"The port is {port!r}. Give a whole number from {FIRST_PORT} to {LAST_PORT}.")
    return port
