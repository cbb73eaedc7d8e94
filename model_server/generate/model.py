"""A trained generator: the shipped one, or one that a user has fine-tuned."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..weights_file import WEIGHTS, opened_weights
from .codec import LATENT, Codec
from .concepts import CONCEPTS, STYLES
from .cues import CUES
from .denoiser import Denoiser
from .frames import MANNER_SIZE

NAME = "generator"
SHIPPED = WEIGHTS / f"{NAME}.npz"


@dataclass(frozen=True, eq=False)
class Model:
    denoiser: Denoiser
    codec: Codec
    concepts: tuple[str, ...]

    @property
    def own_styles(self) -> tuple[str, ...]:
        """Those that a user has taught it."""
        return tuple(name for name in self.concepts if name not in CONCEPTS)

    @property
    def styles(self) -> tuple[str, ...]:
        return (*self.own_styles, *STYLES)

    def tags(self, concepts: Collection[str]) -> Array:
        if unknown := set(concepts) - set(self.concepts):
            raise PoiseError(f"The motion model does not know {min(unknown)!r}. Choose the model that was taught it.")
        return np.array([name in concepts for name in self.concepts], dtype=np.float32)


def load_model(path: Path | None = None) -> Model:
    """The shipped one without a path. A file is read again when it has changed."""
    if path and not path.is_file():
        raise PoiseError(f"There is no motion model at {path}. Choose another in Poise's preferences, or clear that.")
    return _loaded(path or SHIPPED, path and path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded(path: Path, _stamp: int | None) -> Model:
    way_out = {} if path == SHIPPED else {"way_out": "Choose the .npz that `poise train` wrote, or train again."}
    with opened_weights(path, NAME, **way_out) as (arrays, card):
        model = Model(Denoiser(arrays, card["recipe"]["blocks"]), Codec.of(arrays), tuple(card["concepts"]))
        # This fails if a layer is missing or misshapen.
        denoiser = model.denoiser
        theme = denoiser.theme_of(model.tags(()), denoiser.code_of(np.zeros(MANNER_SIZE)))
        model.codec.decode(denoiser(np.zeros((1, 1, LATENT)), 0.5, denoiser.heed(np.zeros((1, 1, CUES))), theme))
    return model
