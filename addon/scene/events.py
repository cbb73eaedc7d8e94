"""Blender's handlers and timers, put on and taken off."""

from collections.abc import Callable, Mapping

import bpy

Handlers = Mapping[str, Callable[..., None]]  # by their names in `bpy.app.handlers`
Timer = Callable[[], float | None]


def listen(handlers: Handlers) -> None:
    for event, handler in handlers.items():
        getattr(bpy.app.handlers, event).append(handler)


def stop_listening(handlers: Handlers) -> None:
    for event, handler in handlers.items():
        getattr(bpy.app.handlers, event).remove(handler)


def start_timer(timer: Timer, seconds: float = 0.0) -> None:
    """One that already runs keeps its time."""
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=seconds)


def stop_timer(timer: Timer) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)
