"""One file through a chain, in one scene."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from .. import commands, files, scenery
from .chain import RECORDINGS
from .job import Job, Result


def run_chain(job: Job, partial: Path, result: Result, announce: Callable[[], None]) -> None:
    """Write the output to `partial`. `result` grows step by step, and `announce` is called as each begins."""

    @contextmanager
    def stage(tool: str) -> Iterator[list[str]]:
        result.step, began = tool, time.monotonic()
        announce()
        notes: list[str] = []
        yield notes
        result.steps.append({"tool": tool, "seconds": round(time.monotonic() - began, 3), "notes": notes})

    steps = job.chain.steps
    first = steps[0]["command"] if steps else "export"
    scene_file = steps[0]["character"] if first in RECORDINGS else job.source
    brought: list[bpy.types.Object] = []
    with ExitStack() as sets:
        with stage("open"):
            commands.require_record(first, scene_file)
            # Reading a set replaces the scene, so all are read first.
            bringers = [sets.enter_context(scenery.meshes_of(step.get("set"))) for step in steps]
            armature = commands.open_input(Namespace(command=first, input=scene_file, **job.reading))
        for step, bring_meshes in zip(steps, bringers, strict=True):
            with stage(step["command"]) as notes:
                args = Namespace(**step, input=scene_file, output=job.output, scenery=bring_meshes())
                args.video = args.audio = job.source
                armature, said = commands.apply(armature, args)
                notes += said
            brought += args.scenery
            if step["command"] == "retarget":
                scene_file, brought = step["character"], []
    with stage("export"):
        if not files.is_blend(partial):
            bpy.data.batch_remove(brought)
        result.summary = commands.describe(armature)
        if job.chain.one_clip:
            bpy.context.scene.name = job.output.stem  # the exporters name the clip after it
        with files.writing(job.output):
            partial.parent.mkdir(parents=True, exist_ok=True)
            files.export(partial, armature, job.reading["unit"], as_played=job.chain.one_clip or first == "lip-sync")
