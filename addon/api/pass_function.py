"""What the public functions of all passes share."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, Protocol, TypeVar, cast, get_args

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps, finish
from ..scene import jobs, replay
from ..scene.replay import Outcome
from ..scene.replay import Request as Request
from .arguments import number

LONGEST_NAME = 63  # of an NLA track
T = TypeVar("T")


class SteppedFunction(Protocol[T]):
    in_steps: Callable[..., Steps[T]]

    def __call__(self, *arguments: Any, **options: Any) -> T: ...


class PassFunction(SteppedFunction[Outcome], Protocol):
    request: Callable[..., Request]  # checks the arguments, and runs nothing


def stepped(in_steps: Callable[..., Steps[T]]) -> SteppedFunction[T]:
    """Turn a function that returns steps into one that does them at once. Its operator takes them `in_steps`."""

    @wraps(in_steps)
    def run(*arguments: Any, **options: Any) -> T:
        jobs.require_idle()
        return finish(in_steps(*arguments, **options))

    signature = inspect.signature(in_steps)
    result = next(reversed(get_args(signature.return_annotation)), Outcome)
    vars(run).update(in_steps=in_steps, __signature__=signature.replace(return_annotation=result))
    return cast(SteppedFunction[T], run)


def pass_function(request: Callable[..., Request]) -> PassFunction:
    """Turn a function that describes a pass into one that runs it, and that also takes `layer` and `influence`."""

    def in_steps(
        *arguments: Any, layer: bool | str = False, influence: float | None = None, **options: Any
    ) -> Steps[Outcome]:
        asked = request(*arguments, **options)
        if not isinstance(layer, bool | str) or not str(layer).isprintable() or len(str(layer).encode()) > LONGEST_NAME:
            raise PoiseError(f"The layer is {layer!r}. Give True, False, or a name of up to {LONGEST_NAME} letters.")
        if influence is not None and not (layer and 0 <= number("influence", influence) <= 1):
            raise PoiseError(f"The influence is {influence!r}. Give a number from 0 to 1, and ask for a layer.")
        name = asked.tool.title() if layer is True else layer or ""
        return replay.run_in_steps(
            replace(asked, layer=name, influence=None if influence is None else float(influence))
        )

    signature = inspect.signature(request)
    added = [one for one in inspect.signature(in_steps).parameters.values() if one.kind == one.KEYWORD_ONLY]
    vars(wraps(request)(in_steps)).update(
        request=request, __signature__=signature.replace(parameters=[*signature.parameters.values(), *added])
    )
    return cast(PassFunction, stepped(in_steps))
