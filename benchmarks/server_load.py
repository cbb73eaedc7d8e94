"""How fast `poise serve` answers and refuses, alone and under 20 clients, and how closely it meets constraints.

    python benchmarks/server_load.py

It needs the extra `serve` and motionmcp-client-sdk, and starts its own server on loopback.
"""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from motionmcp_client import client

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import conftest  # noqa: F401
from motion_servers import TOKEN, played, poise_server, request, skeleton

CLIENTS, FRAMES, TRIALS = 20, 150, 10
SENT, ROLES = skeleton("Mixamo")
PASS = {"Authorization": f"Bearer {TOKEN}"}
BAD = {
    "no token": (json.dumps(request(SENT)), {}),
    "oversized": (None, PASS | {"Content-Length": str(10**9)}),
    "malformed": ('{"model": ', PASS),
    "too long": (json.dumps(request(SENT, frames=10**6)), PASS),
}
Ask = Callable[[dict[str, Any]], Any]


def refusal_time(address: str, body: str | None, headers: dict[str, str]) -> float:
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        started = time.perf_counter()
        connection.request("POST", "/generate", body, headers)
        assert 400 <= connection.getresponse().status < 500
        return time.perf_counter() - started


def load(address: str, ask: Ask, server: psutil.Process) -> None:
    asked = [request(SENT, ("walk", "run")[seed % 2], FRAMES, seed=seed) for seed in range(CLIENTS)]
    ask(asked[0])
    started, spent = time.perf_counter(), sum(server.cpu_times()[:2])
    alone = list(map(ask, asked))
    each, spent = (time.perf_counter() - started) / CLIENTS, (sum(server.cpu_times()[:2]) - spent) / CLIENTS
    print(f"{FRAMES} frames on {len(SENT['joints'])} joints: {each:.2f} s, and {spent:.2f} s of the server's CPU time")
    started, waits = time.perf_counter(), {name: list[float]() for name in BAD}
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = [clients.submit(ask, one) for one in asked]
        while not all(answer.done() for answer in answers):
            for name, bad in BAD.items():
                waits[name].append(refusal_time(address, *bad))
            time.sleep(0.1)
    right = sum(answer.result() == one for answer, one in zip(answers, alone, strict=True))
    print(f"{CLIENTS} clients at once: {time.perf_counter() - started:.1f} s, {right} answers the same as alone")
    for name, times in waits.items():
        print(f"  refused meanwhile, {name}: median {1000 * np.median(times):.0f} ms, worst {1000 * max(times):.0f} ms")
    print(f"Memory: {server.memory_info().rss / 2**20:.0f} MB")


def accuracy(ask: Ask) -> None:
    random, misses = np.random.default_rng(0), {"waypoints": [], "wrist targets": []}
    for seed in range(TRIALS):
        turns, frames = np.cumsum(random.uniform(-0.7, 0.7, 3)), [0, 40, 80, 119]
        points = np.r_[[(0, 0)], np.cumsum(1.4 * np.c_[np.sin(turns), np.cos(turns)], axis=0)]
        path = {"type": "root_path", "frames": frames, "positions_xz": points.tolist()}
        hips = played(SENT, ask(request(SENT, frames=120, constraints=[path], seed=seed)))[0][ROLES["hips"]]
        misses["waypoints"] += np.linalg.norm(hips[frames][:, [0, 2]] - points, axis=1).tolist()
        point = random.uniform((-1, 0.7, 1), (1, 1.7, 3))
        pin = {"type": "effector_target", "joint": ROLES["hand.R"], "frames": [75], "positions": [point.tolist()]}
        wrist = played(SENT, ask(request(SENT, frames=90, constraints=[pin], seed=seed)))[0][ROLES["hand.R"]]
        misses["wrist targets"].append(np.linalg.norm(wrist[75] - point))
    for name, found in misses.items():
        print(f"Miss of {len(found)} {name}: median {100 * np.median(found):.2f} cm, worst {100 * max(found):.2f} cm")


if __name__ == "__main__":
    with poise_server(POISE_SERVER_TOKEN=TOKEN) as (address, process):

        def ask(asked: dict[str, Any]) -> Any:
            return client.generate(address, asked, access_token=TOKEN)

        load(address, ask, psutil.Process(process.pid))
        accuracy(ask)
