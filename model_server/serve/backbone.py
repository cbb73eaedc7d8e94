"""One of Poise's generators as the SDK serves it. The work runs on other threads, so that refusals never wait."""

import asyncio
from concurrent.futures import Executor
from contextlib import closing
from threading import Event

from motionmcp import Backbone, GenerateRequest, ModelSpec, MotionResult
from motionmcp.backbone import Limits as StatedLimits
from motionmcp.errors import ProtocolError
from motionmcp.protocol import SUPPORTED_CONSTRAINTS, SUPPORTED_SEGMENTS
from motionmcp.schemas import ModelOption

from ..generate.brief import Strengths
from ..generate.model import Model
from ..mmcp.character import skeleton_like
from ..rigs import standard
from .limits import Limits
from .making import result_of
from .order import RATE, STRONGEST, require_within

MOST_CHOICES = 32  # that the protocol lets an option have


class PoiseBackbone(Backbone):
    def __init__(self, name: str, model: Model, limits: Limits, workers: Executor) -> None:
        self.model_id, self.model, self.limits, self.workers = name, model, limits, workers
        self.spec = _spec(name, model, limits)

    def capabilities(self) -> ModelSpec:
        return self.spec

    async def generate(self, request: GenerateRequest) -> MotionResult:
        require_within(self.limits, request)
        unwanted = Event()
        try:
            return await asyncio.wrap_future(self.workers.submit(self._work, request, unwanted))
        except MemoryError:
            raise ProtocolError("resource_exhausted", "The server is short of memory.") from None
        finally:
            unwanted.set()

    def _work(self, request: GenerateRequest, unwanted: Event) -> MotionResult | None:
        with closing(result_of(request, self.model)) as steps:
            while not unwanted.is_set():
                try:
                    next(steps)
                except StopIteration as done:
                    return done.value
        return None


def _spec(name: str, model: Model, limits: Limits) -> ModelSpec:
    pulls = [
        ModelOption(
            name=f"{noun}_strength",
            type="number",
            description=f"The pull of the {noun}",
            default=1,
            minimum=0,
            maximum=STRONGEST,
        )
        for noun in Strengths._fields
    ]
    choices = list(model.styles[:MOST_CHOICES])
    style = ModelOption(name="style", type="flags", description="For the whole motion", default=[], values=choices)
    return ModelSpec(
        id=name,
        fps=RATE,
        canonical_skeleton=skeleton_like(standard.BODY),
        supports_retargeting=True,
        supports_loop=True,
        model_options=[style, *pulls],
        supported_constraints=list(SUPPORTED_CONSTRAINTS),
        supported_segments=[*SUPPORTED_SEGMENTS, "motion_reference"],
        predicted_contact_joints=["LeftFoot", "RightFoot"],
        native_clip_seconds=limits.seconds,
        recommended_max_duration_seconds=limits.seconds,
        limits=StatedLimits(
            max_duration_seconds=limits.seconds,
            max_num_samples=limits.samples,
            max_constraints_per_request=limits.constraints,
            max_prompt_length=limits.prompt_letters,
            max_request_bytes=limits.request_bytes,
            max_batch_size=limits.batch,
            max_reference_frames=limits.reference_frames,
        ),
    )
