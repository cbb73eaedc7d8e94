"""What `poise serve` refuses, and that it does so without waiting for the work that it has."""

import copy
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from threading import Event

import pytest
from motion_servers import TOKEN, app_server, request, skeleton
from poise.model_server.generate.model import load_model
from poise.model_server.serve.limits import Limits
from poise.model_server.serve.server import application

SENT = skeleton("SMPL")[0]
GOOD = request(SENT, frames=10)
PASS = {"Authorization": f"Bearer {TOKEN}"}


class Worker(ThreadPoolExecutor):
    """One, which a test can keep busy."""

    def __init__(self):
        super().__init__(1)
        self.jobs = []

    def submit(self, *arguments):
        self.jobs.append(job := super().submit(*arguments))
        return job

    @contextmanager
    def busy(self):
        super().submit((release := Event()).wait)
        try:
            yield
        finally:
            release.set()


@contextmanager
def serving(token=TOKEN, model=None, **limits):
    with Worker() as worker:
        gate = application({"poise": model or load_model()}, token, Limits(workers=1, **limits), worker)
        with app_server(gate) as address:
            yield address, worker, gate


@pytest.fixture(scope="module")
def server():
    with serving(queue=1) as found:
        yield found


def sent_to(address, body, headers=PASS, path="/generate", **options):
    connection = HTTPConnection(address.removeprefix("http://"), timeout=120)
    connection.request("POST", path, json.dumps(body) if isinstance(body, dict) else body, headers, **options)
    return connection


def outcome(connection):
    with closing(connection):
        answer = connection.getresponse()
        return answer.status, json.loads(answer.read()).get("error", {}).get("code")


def post(*arguments, **options):
    return outcome(sent_to(*arguments, **options))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def chain(count):
    joint = {"rest_translation": [0, 0.1, 0], "rest_rotation": [0, 0, 0, 1]}
    return {"joints": [joint | {"name": f"j{n}", "parent": f"j{n - 1}" if n else None} for n in range(count)]}


@pytest.mark.parametrize(
    ("body", "headers", "expected"),
    [
        (GOOD, {}, (401, "unauthorized")),
        (GOOD, {"Authorization": f"Bearer {TOKEN[:-1]}\xe9"}, (401, "unauthorized")),
        (GOOD, {"Authorization": f"Basic {TOKEN}"}, (401, "unauthorized")),
        (None, {"Content-Length": 10**9}, (401, "unauthorized")),
        (None, PASS | {"Content-Length": 2**20 + 1}, (413, "payload_too_large")),
        (b'{"model": ', PASS, (422, "schema_validation")),
        (b"\xff\xfe\x00", PASS, (422, "schema_validation")),
        pytest.param(b"[" * 100_000, PASS, (422, "schema_validation"), id="deep"),
        (GOOD | {"protocol_version": "2.0"}, PASS, (400, "version_unsupported")),
        (GOOD | {"model": "../other"}, PASS, (400, "unknown_model")),
        (GOOD | {"timing": {"fps": float("inf")}}, PASS, (400, "invalid_options")),
        (request(chain(257)), PASS, (400, "invalid_skeleton")),
        (request(SENT, frames=1801), PASS, (400, "invalid_options")),
        (request(SENT, frames=10**400), PASS, (422, "schema_validation")),
        (request(SENT, frames=3601) | {"timing": {"fps": 120}}, PASS, (400, "invalid_options")),
        (request(chain(100), frames=1800, num_samples=8), PASS, (400, "invalid_options")),
        (request(SENT, num_samples=9), PASS, (400, "invalid_options")),
        (request(SENT, "walk " * 300), PASS, (400, "invalid_options")),
        (request(SENT, frames=3, loop=True), PASS, (400, "invalid_options")),
        ({"protocol_version": "1.0", "requests": [GOOD] * 5}, PASS, (400, "invalid_options")),
    ],
)
def test_refusals_need_no_worker(server, body, headers, expected):
    address, worker, _ = server
    with worker.busy():
        assert post(address, body, headers) == expected


def test_a_body_of_no_stated_length_is_cut_off(server):
    connection = sent_to(server[0], None, PASS | {"Transfer-Encoding": "chunked"})
    connection.send(b"%x\r\n" % 2**21 + b" " * (2**20 + 1))
    assert outcome(connection) == (413, "payload_too_large")


def test_an_answer_lists_few_faults(server):
    with closing(sent_to(server[0], GOOD | {"skeleton": {"joints": [0] * 5000}})) as connection:
        assert len(connection.getresponse().read()) < 5000


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (request(chain(20)), "invalid_skeleton"),
        (request(skeleton("SMPL", 0)[0]), "invalid_skeleton"),
        (request(skeleton("SMPL", 1e-6)[0]), "invalid_skeleton"),
        (request(skeleton("SMPL", float("nan"))[0]), "invalid_skeleton"),
        (request(SENT, "juggle"), "invalid_request"),
    ],
)
def test_what_the_model_cannot_do_is_refused(server, body, code):
    assert post(server[0], body) == (400, code)


def test_no_single_wrong_value_makes_the_server_fail(server):
    names, chance = [joint["name"] for joint in SENT["joints"]], random.Random(0)
    constraints = [
        {"type": "root_path", "frames": [0, 9], "positions_xz": [[0, 0], [0, 0.3]], "heading_radians": [0, 0]},
        {"type": "effector_target", "joint": names[-1], "frames": [5], "positions": [[0, 1, 0]]},
        {"type": "pose_keyframe", "frame": 2, "joint_rotations": {names[0]: [0, 0, 0, 1]}, "root_position": [0, 1, 0]},
    ]
    good = request(SENT, frames=10, constraints=constraints, guidance={"type": "regular", "weight": [2]})
    for _ in range(80):
        holder = body = copy.deepcopy(good)
        key = chance.choice(["constraints", "constraints", "constraints", "skeleton", "options"])
        while isinstance(holder[key], dict | list):
            holder = holder[key]
            key = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice([0, -1, 1e-30, 9000, 1e300, float("nan"), float("inf"), "\ud800", None])
        assert post(server[0], body)[0] in (200, 400, 422), (key, holder)


def test_a_full_queue_says_when_to_come_back_and_a_caller_who_leaves_frees_a_place(server):
    address, worker, gate = server
    worker.jobs.clear()
    with worker.busy():
        leaving = sent_to(address, GOOD)
        wait_until(lambda: worker.jobs)
        staying = sent_to(address, GOOD)
        wait_until(lambda: len(worker.jobs) == 2)
        with closing(sent_to(address, GOOD)) as late:
            answer = late.getresponse()
            assert (answer.status, answer.headers["Retry-After"]) == (503, "2")
            assert json.loads(answer.read())["error"]["code"] == "resource_exhausted"
        leaving.close()
        wait_until(lambda: gate.admitted == 1 and worker.jobs[0].cancelled())
    assert outcome(staying) == (200, None)


def test_work_that_has_begun_stops_when_its_caller_leaves(server):
    address, worker, _ = server
    worker.jobs.clear()
    with closing(sent_to(address, request(SENT, frames=1800, num_samples=8))):
        wait_until(lambda: worker.jobs and worker.jobs[0].running())
    assert worker.jobs[0].result() is None


def test_slow_work_and_slow_callers_run_out_of_time():
    with serving(work_seconds=0.05, upload_seconds=0.05) as (address, worker, _), worker.busy():
        assert post(address, GOOD) == (504, "timeout")
        assert post(address, b"{", PASS | {"Content-Length": 100}) == (504, "timeout")


def test_without_a_token_web_pages_are_kept_out_and_a_failure_tells_nothing():
    with serving(token="", model=replace(load_model(), denoiser=None)) as (address, _, _):
        assert post(address, GOOD, {"Origin": address}) == (403, "forbidden")
        assert post(address, GOOD, {"Host": "another.test"}) == (403, "forbidden")
        assert post(address, GOOD, {}, "/docs") == (404, "invalid_request")
        assert post(address, GOOD, {}) == (500, "internal_error")
