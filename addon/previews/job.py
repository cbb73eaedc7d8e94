"""One piece of background work, done a step at a time and begun again when its inputs change."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ...model_server.errors import PoiseError
from ...model_server.steps import Steps

T = TypeVar("T")


class Job(Generic[T]):
    """The last value stays until the next is ready, so that nothing flickers."""

    def __init__(self) -> None:
        self.value: T | None = None
        self.refusal = ""  # why there is no value
        self.progress = 0.0
        self.endings = 0  # how often the value was replaced
        self._inputs: object = None
        self._steps: Steps[T] | None = None

    @property
    def is_running(self) -> bool:
        return self._steps is not None

    @property
    def is_current(self) -> bool:
        return self._inputs is not None and not self.is_running

    def want(self, inputs: object, begin: Callable[[], Steps[T]]) -> bool:
        """Start over unless these are the inputs in hand. Returns whether there is work to do."""
        if inputs != self._inputs:
            self.interrupt()
            self._inputs, self._steps, self.progress = inputs, begin(), 0.0
        return self.is_running

    def advance(self) -> None:
        if self._steps is None:
            return
        try:
            self.progress = next(self._steps)
        except StopIteration as done:
            self._end(done.value, "")
        except PoiseError as refusal:
            self._end(None, str(refusal))
        except Exception as error:
            self._end(None, f"The preview failed: {error}. Press Refresh to try again.")
            raise

    def interrupt(self) -> None:
        """Drop unfinished work. The next `want` begins it again."""
        if steps := self._steps:
            self._inputs = self._steps = None
            steps.close()

    def clear(self) -> None:
        self.interrupt()
        self._inputs, self.value, self.refusal = None, None, ""

    def _end(self, value: T | None, refusal: str) -> None:
        self._steps, self.value, self.refusal = None, value, refusal
        self.endings += 1
