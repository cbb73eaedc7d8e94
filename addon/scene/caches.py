"""What Poise remembers about the open file. It goes when another is opened, and when the add-on is disabled."""

from collections.abc import Callable

import bpy

from . import events

FORGETTERS: list[Callable[[], object]] = []


def forget_with_file(forget: Callable[[], object]) -> None:
    """A module calls this as it is imported, so that forgetting never has to import it."""
    FORGETTERS.append(forget)


@bpy.app.handlers.persistent
def _forget_all(*_arguments: object) -> None:
    for forget in FORGETTERS:
        forget()


HANDLERS = {"load_post": _forget_all}
CLASSES = ()


def register() -> None:
    events.listen(HANDLERS)


def unregister() -> None:
    events.stop_listening(HANDLERS)
    _forget_all()
