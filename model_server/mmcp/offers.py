"""What a server says that its models can do."""

from dataclasses import dataclass
from typing import Any

from ..errors import PoiseError
from ..steps import Steps
from . import exchange
from .address import Server
from .wire import RATES, numbers

MOST_MODELS, LONGEST_NAME = 100, 200


@dataclass(frozen=True, eq=False)
class Offer:
    name: str
    fps: float
    skeleton: Any  # the canonical one, as it came
    retargets: bool
    loops: bool
    segments: frozenset[str]
    constraints: frozenset[str]
    options: dict[str, frozenset[str]]  # the model's own, with the values of those that are a choice
    longest: float  # seconds
    longest_advised: float
    most_constraints: int
    most_bytes: int
    most_reference_frames: int


def offers_of(server: Server) -> Steps[list[Offer]]:
    capabilities = yield from exchange.capabilities_of(server)
    with exchange.untrusted(server):
        if not capabilities["protocol_version"].startswith("1."):
            raise PoiseError("It is in another version of MMCP than 1.")
        if not (offers := [_offer(model) for model in capabilities["models"][:MOST_MODELS]]):
            raise PoiseError("It lists no model.")
        if any(server.token and server.token in offer.name for offer in offers):  # a pass stores the name
            raise PoiseError("It repeats the token.")
        return offers


def chosen(offers: list[Offer], name: str) -> Offer:
    """The first if there is no name."""
    if found := [offer for offer in offers if name.lower() in ("", offer.name.lower())]:
        return found[0]
    raise PoiseError(f'The server has no model "{name}". Choose one of: {", ".join(one.name for one in offers[:10])}.')


def _offer(model: Any) -> Offer:
    name, limits = model["id"], model.get("limits") or {}
    if not (name.isprintable() and 0 < len(name) <= LONGEST_NAME):
        raise PoiseError("A model has no proper name.")
    fps = float(numbers([model["fps"]], (1,), "frame rates")[0])
    if not RATES[0] <= fps <= RATES[1]:
        raise PoiseError(f"A model's frame rate is {fps:g}.")
    longest = float(limits.get("max_duration_seconds", 30))
    return Offer(
        name,
        fps,
        model["canonical_skeleton"],
        model.get("supports_retargeting") is True,
        model.get("supports_loop") is True,
        frozenset(model.get("supported_segments") or ("text", "unconditioned")),
        frozenset(model.get("supported_constraints") or ()),
        {option["name"]: frozenset(option.get("values") or ()) for option in model.get("model_options") or ()},
        longest,
        float(model.get("recommended_max_duration_seconds", longest)),
        int(limits.get("max_constraints_per_request", 64)),
        int(limits.get("max_request_bytes", 2**20)),
        int(limits.get("max_reference_frames") or 2**20),
    )
