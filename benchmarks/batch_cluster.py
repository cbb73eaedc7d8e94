"""A batch on a two-worker Dask cluster, with one worker killed and three files damaged.

    python benchmarks/batch_cluster.py [--files 200] [--out FOLDER]

It needs bpy, scipy and Dask. It starts its own scheduler and workers on loopback. Each file is the Poise character's
hop at another place, which shows that each result comes from its own input. The exit status is 1 unless every good
file is done exactly once, the damaged ones are reported, and no input changes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[1]
POISE = (sys.executable, "-P", "-c", "import sys; from poise.addon.cli.main import main; sys.exit(main())")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
APART = 0.1  # metres between one file's hop and the next one's
PATIENCE = 600  # seconds


@dataclass
class Cluster:
    address: str
    client: Any
    scheduler: subprocess.Popen[bytes]
    workers: dict[str, subprocess.Popen[bytes]]


@dataclass
class Trial:
    exit_code: int
    good: int
    done_once: int  # announced once, never written again, and with its own input's motion
    failed: list[str]
    damaged: list[str]
    killed_after: int  # files
    given_out_again: int  # files that the killed worker held
    inputs_changed: int
    stray_files: int
    second_run: str
    seconds: float

    @property
    def is_passed(self) -> bool:
        is_tidy = not (self.inputs_changed or self.stray_files) and self.second_run.startswith("0 done")
        return is_tidy and self.done_once == self.good and self.failed == self.damaged and self.exit_code == 3


@contextmanager
def running(*command: object, **options: Any) -> Iterator[Any]:
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def two_workers(folder: Path, environment: dict[str, str]) -> Iterator[Cluster]:
    from distributed import Client

    file, dask = folder / "scheduler.json", (sys.executable, "-P", "-m", "dask")
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("wb"))

        def start(*words: object) -> Any:
            command = (*dask, *words, *LOOPBACK, "--scheduler-file", file)
            return stack.enter_context(running(*command, env=environment, stdout=log, stderr=log))

        scheduler = start("scheduler", "--port", 0)
        alone = ("--nthreads", 1, "--no-nanny", "--local-directory", folder)
        workers = {name: start("worker", "--name", name, *alone) for name in "ab"}
        client = stack.enter_context(Client(scheduler_file=file, timeout=PATIENCE, set_as_default=False))
        client.wait_for_workers(2, timeout=PATIENCE)
        yield Cluster(client.scheduler.address, client, scheduler, workers)


def write_takes(folder: Path, clip: str, count: int, unit: float) -> list[str]:
    """Copies of a BVH whose first channel is the root's X. Returns the names of the three that are damaged."""
    folder.mkdir()
    head, frame_time, rows = re.split(r"(Frame Time:.*\n)", clip)
    cells = [row.split(maxsplit=1) for row in rows.splitlines()]
    harms = {
        count // 4: lambda text: text[: -len(rows) // 3],
        count // 2: lambda text: text.replace("OFFSET", "\0\xff", 1),
        count - 1: lambda text: "",
    }
    for number in range(count):
        moved = "".join(f"{float(x) + number * APART / unit:.6f} {rest}\n" for x, rest in cells)
        (folder / f"{number:03}.bvh").write_text(harms.get(number, str)(head + frame_time + moved), encoding="latin-1")
    return [f"{number:03}.bvh" for number in harms]


def trial(cluster: Cluster, takes: Path, damaged: list[str], chain: list[Any], environment: dict[str, str]) -> Trial:
    """`chain` must write BVH."""
    output, before = takes.with_name("done"), {path: path.read_bytes() for path in takes.iterdir()}
    command = (*POISE, "batch", takes, "-o", output, "--scheduler", cluster.address, *chain)
    announced: Counter[str] = Counter()
    stamps, killed_after, began = {}, 0, time.monotonic()
    with running(*command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as batch:
        for line in batch.stdout:
            if found := re.search(r"\] done +(\S+)", line):
                announced[found[1]] += 1
                stamps.setdefault(found[1], _stamp(output / found[1]))
                if not killed_after and len(announced) >= len(before) // 4:
                    _kill_a_busy_worker(cluster)
                    killed_after = len(announced)
        exit_code = batch.wait()
    seconds, given_out_again = time.monotonic() - began, _given_out_again(cluster)
    again = subprocess.run([str(word) for word in command], env=environment, capture_output=True, text=True)

    good = sorted({path.name for path in before} - set(damaged))
    once = [name for name in good if announced[name] == 1 and stamps[name] == _stamp(output / name)]
    # Retargeting scales the distances, so the places need only be evenly spaced.
    numbers, places = [int(name[:3]) for name in once], [_first_x(output / name) for name in once]
    step, start = np.polyfit(numbers, places, 1) if len(once) > 1 else (0, 0)
    reports = [json.loads(path.read_text()) for path in sorted(output.glob("poise-reports/*.json"))]
    expected = {*good, ".lock", *(f"{path.name}.json" for path in before)}
    return Trial(
        exit_code=exit_code,
        good=len(good),
        done_once=int(np.sum(np.abs(start + step * np.array(numbers) - places) < abs(step) / 4)),
        failed=[report["input"] for report in reports if report["status"] != "done"],
        damaged=damaged,
        killed_after=killed_after,
        given_out_again=given_out_again,
        inputs_changed=len(before.items() ^ {path: path.read_bytes() for path in takes.iterdir()}.items()),
        stray_files=sum(path.is_file() and path.name not in expected for path in output.rglob("*")),
        second_run=again.stderr.removeprefix("poise: ").partition(".")[0],
        seconds=round(seconds),
    )


def _kill_a_busy_worker(cluster: Cluster) -> None:
    busiest = max((held := cluster.client.processing()), key=lambda address: len(held[address]))
    cluster.workers[cluster.client.scheduler_info()["workers"][busiest]["name"]].kill()


def _given_out_again(cluster: Cluster) -> int:
    def count(dask_scheduler: Any) -> int:
        starts = [key for key, _, state, *_ in dask_scheduler.transition_log if state == "processing"]
        return len(starts) - len(set(starts))

    return int(cluster.client.run_on_scheduler(count))


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_ino, path.stat().st_mtime_ns


def _first_x(path: Path) -> float:
    """Summed over the joints, since the travel may be the root's or the hips'."""
    head, rows = re.split(r"Frame Time:.*\n", path.read_text())
    channels = zip(re.findall(r"[XYZ](?:position|rotation)", head), rows.split(), strict=False)
    return sum(float(value) for name, value in channels if name == "Xposition")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=200, help="at least 8")
    parser.add_argument("--out", type=Path, help="a new folder that keeps the files; default: a temporary one")
    args = parser.parse_args()
    sys.path.insert(0, str(ROOT))
    import bpy
    from long_shot import hopping
    from retarget_slide import load_poise

    from tooling.project import stage_package

    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.out or Path(temporary)).absolute()
        stage_package(folder / "site")
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        armature = hopping(load_poise(), 40)
        from poise.addon.cli import files

        files.save(folder / "hop.bvh", armature)
        bpy.data.batch_remove(bpy.data.actions)
        bpy.data.batch_remove([one for one in bpy.data.objects if one != armature])
        files.save(folder / "hero.blend", armature)
        damaged = write_takes(folder / "takes", (folder / "hop.bvh").read_text(), args.files, 0.01)
        steps = (["retarget", folder / "hero.blend"], ["clean"], ["inbetween"], ["physics"], ["export", "bvh"])
        chain = [word for step in steps for word in ("--do", *step)]
        with two_workers(folder, environment) as cluster:
            result = trial(cluster, folder / "takes", damaged, chain, environment)
    for name, value in asdict(result).items():
        print(f"{name.replace('_', ' '):<16}{value}")
    return 0 if result.is_passed else 1


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # bpy 4.5 can hang at an ordinary exit
