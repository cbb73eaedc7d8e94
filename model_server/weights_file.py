"""The format of trained weights: an .npz of half-precision arrays and a JSON card."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .errors import PoiseError
from .whole_files import replacing

FORMAT_VERSION = 1
WEIGHTS = Path(__file__).parent / "weights"
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def save_weights(path: Path, arrays: Mapping[str, Array], card: Mapping[str, Any]) -> None:
    """Replaces the file in one step. The card names the model, and gives its recipe and scores."""
    contents: dict[str, Any] = {name: array.astype(np.float16) for name, array in arrays.items()}
    contents["card"] = np.array(json.dumps({"format": FORMAT_VERSION, **card}))
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **contents)


@contextmanager
def opened_weights(
    path: Path, model: str, way_out: str = "Install Poise again from its zip."
) -> Iterator[tuple[dict[str, Array], dict[str, Any]]]:
    """The arrays and the card. A missing or misshapen array met inside the block also counts as damage."""
    try:
        with np.load(path, allow_pickle=False) as file:
            card = json.loads(str(file["card"]))
            arrays = {name: file[name].astype(np.float32) for name in file.files if name != "card"}
        if card["format"] > FORMAT_VERSION:
            raise PoiseError(f"The weights in {path} have format {card['format']}, from a newer Poise. Update Poise.")
        if card["model"] != model:
            raise PoiseError(f"{path} holds {card['model']} weights, not {model} weights. {way_out}")
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("a weight is not finite")
        yield arrays, card
    except _UNREADABLE as error:
        raise PoiseError(f"The {model} weights in {path} are missing or damaged ({error}). {way_out}") from error
