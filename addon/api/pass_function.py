"""What the public functions of all passes share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, cast

from ...model_server.steps import Steps, finish
from ..scene import jobs, replay
from ..scene.replay import Outcome
from ..scene.replay import Request as Request


class PassFunction(Protocol):
    request: Callable[..., Request]  # checks the arguments, and runs nothing
    in_steps: Callable[..., Steps[Outcome]]

    def __call__(self, *arguments: Any, **options: Any) -> Outcome: ...


def pass_function(request: Callable[..., Request]) -> PassFunction:
    """Turn a function that describes a pass into one that runs it, and that also takes `layer`."""

    def in_steps(*arguments: Any, layer: bool | str = False, **options: Any) -> Steps[Outcome]:
        return replay.run_in_steps(request(*arguments, **options))

    @wraps(request)
    def run(*arguments: Any, **options: Any) -> Outcome:
        jobs.require_idle()
        return finish(in_steps(*arguments, **options))

    signature = inspect.signature(request)
    added = [one for one in inspect.signature(in_steps).parameters.values() if one.kind == one.KEYWORD_ONLY]
    signature = signature.replace(parameters=[*signature.parameters.values(), *added], return_annotation=Outcome)
    vars(run).update(request=request, in_steps=in_steps, __signature__=signature)
    return cast(PassFunction, run)
