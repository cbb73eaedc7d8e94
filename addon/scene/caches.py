"""What Poise remembers about the open file. It goes when another is opened, and when the add-on is disabled."""

from collections.abc import Callable

import bpy

FORGETTERS: list[Callable[[], object]] = []


def forget_with_file(forget: Callable[[], object]) -> None:
    """A module calls this as it is imported, so that forgetting never has to import it."""
    FORGETTERS.append(forget)


@bpy.app.handlers.persistent
def _forget_all(*_arguments: object) -> None:
    for forget in FORGETTERS:
        forget()


CLASSES = ()


def register() -> None:
    bpy.app.handlers.load_post.append(_forget_all)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_forget_all)
    _forget_all()
