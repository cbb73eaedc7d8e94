"""The two shapes in which custom properties hold Poise's data: versioned JSON, and an entry for each action slot."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...model_server.errors import PoiseError


class Damaged(PoiseError):
    """Unlike data from a newer Poise, this may be thrown away."""


@contextmanager
def reading_json(text: str, version: int, what: str, way_out: str) -> Iterator[Any]:
    """What the block trips over counts as damage too. `what` is a plural, such as 'masses of "Rig"'."""
    try:
        stored = json.loads(text)
        if stored["version"] > version:
            raise PoiseError(f"The {what} were saved by a newer Poise. Update the add-on.")
        yield stored
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise Damaged(f"The {what} are damaged. {way_out}") from error


class SlotEntries(NamedTuple):
    """A property of an action that maps the handles of its slots to entries."""

    name: str

    def get(self, action: Any, handle: int) -> Any:
        entries = action.get(self.name)
        return entries.get(str(handle)) if hasattr(entries, "keys") else None

    def put(self, action: Any, handle: int, entry: dict[str, Any]) -> None:
        if not hasattr(action.get(self.name), "keys"):
            action[self.name] = {}
        action[self.name][str(handle)] = entry

    def erase(self, action: Any, handle: int) -> None:
        if self.get(action, handle) is not None:
            del action[self.name][str(handle)]
            if not action[self.name].keys():
                del action[self.name]
