"""The add-on's side of the protocol, against servers that misbehave."""

import base64
import copy
import random
import socket
import subprocess
from threading import Event

import numpy as np
import pytest
from bodies import humanoid, standing
from motion_servers import TOKEN, capabilities, reply_to, request, scripted_server, skeleton
from poise.model_server.errors import PoiseError
from poise.model_server.generate.brief import Brief
from poise.model_server.mmcp import client, exchange, wire
from poise.model_server.mmcp.address import Server, checked_address
from poise.model_server.mmcp.errand import Errand, Wording
from poise.model_server.mmcp.take import Take
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.steps import finish

BODY, TIMES, SENT = humanoid(), np.arange(16) / 30, skeleton("SMPL")[0]
ERRAND = Errand.of(BODY, TIMES, Brief(standing(BODY), 0.0), Wording([(0.0, "walk")]))
OFFERED, REPLY = capabilities(SENT), reply_to(request(SENT, frames=16) | {"model": "null"})


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(exchange, "FIRST_PAUSE", 0.001)


def error(status, code, headers=None, message="No."):
    return status, headers or {}, {"error": {"code": code, "message": message}}


def talk(*answers, most=1000):
    """What the client makes of these answers in turn, and the requests that it sent."""
    left = list(answers)
    with scripted_server(lambda *_: left.pop(0)) as (address, seen):
        try:
            return finish(exchange.generated_by(Server(address, TOKEN), b"{}", most)), seen
        except PoiseError as refusal:
            return str(refusal), seen


def made_from(monkeypatch, reply, offered=OFFERED):
    def given(document):
        return document
        yield

    monkeypatch.setattr(exchange, "capabilities_of", lambda _: given(offered))
    monkeypatch.setattr(exchange, "generated_by", lambda *_: given(reply))
    take = Take.unpacked(finish(client.take_from(Server("never called"), "", ERRAND)).packed())
    return finish(client.finished_take(ERRAND, take, TIMES)).motion


@pytest.mark.parametrize("turned_axes", [False, True])
def test_motion_crosses_the_wire_and_back(turned_axes):
    sent = wire.read_skeleton(skeleton("CMU", turned_axes=turned_axes)[0])[-1]
    chance = np.random.default_rng(0)
    local = rot.exp(chance.normal(size=(5, len(sent.skeleton), 3)) * 2)
    motion = Motion(sent.skeleton, np.arange(5), chance.normal(size=(5, 3)), local)
    assert sent.read(motion.times, *sent.write(motion)).positions == pytest.approx(motion.positions, abs=1e-6)


def test_only_transient_errors_are_tried_again():
    done = (200, {}, {"done": 1})
    transient = [error(status, code, {"Retry-After": "0"}) for code, status in exchange.RETRIED.items()]
    assert talk(*transient, done)[0] == {"done": 1}
    said, seen = talk(*transient, *transient)
    assert "Try again later" in said and len(seen) == exchange.TRIES
    finals = error(500, "internal_error"), error(400, "timeout"), (503, {}, b"<html>"), error(401, "unauthorized")
    for final in finals:
        said, seen = talk(final, done)
        assert "refused" in said and len(seen) == 1
    said, seen = talk(error(429, "rate_limited", {"Retry-After": "86400"}), done)
    assert "needs more than" in said and len(seen) == 1


def test_the_token_follows_no_redirect_and_no_job_to_another_server():
    with scripted_server(lambda *_: (200, {}, {})) as (other, seen_there):
        assert "redirects" in talk((307, {"Location": f"{other}/generate"}, b""))[0]
        waiting = (202, {"Location": f"{other}/generate/jobs/7", "Retry-After": "0"}, {})
        result, seen = talk(waiting, waiting, (200, {}, {"done": 1}))
    assert result == {"done": 1} and not seen_there
    assert seen == [("POST", "/generate", f"Bearer {TOKEN}"), *[("GET", "/generate/jobs/7", f"Bearer {TOKEN}")] * 2]


def test_what_a_server_says_is_shown_short_plain_and_without_the_token():
    said = talk(error(400, "invalid_request", message=f"{TOKEN}\x1b[2J\n" + "x" * 5000), most=10**4)[0]
    assert TOKEN not in said and said.isprintable() and len(said) < 500


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {}, b" " * 1001), "too much"),
        ((200, {"Content-Length": 10**12}, b"{}"), "too much"),
        ((200, {"Content-Length": 900}, b"{}"), "cut short"),
        ((200, {}, b"<html>"), "not usable"),
        ((202, {}, b""), "no job"),
    ],
)
def test_a_broken_answer_is_refused(answer, cause):
    said, seen = talk(answer)
    assert cause in said and len(seen) == 1


def test_a_port_without_a_server_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(PoiseError, match="cannot be reached"):
            finish(exchange.capabilities_of(Server(f"http://127.0.0.1:{closed.getsockname()[1]}")))


def test_waiting_goes_in_steps_and_stopping_ends_the_request(monkeypatch):
    children, start, release = [], subprocess.Popen, Event()
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[-1])
    with scripted_server(lambda *_: release.wait() and (200, {}, {})) as (address, seen):
        steps = exchange.generated_by(Server(address, TOKEN), b"{}", 1000)
        while not seen:
            next(steps)
        assert 0 < next(steps) < next(steps) < 1
        steps.close()
        release.set()
    assert [child.poll() is None for child in children] == [False] and TOKEN not in str(children[0].args)


@pytest.mark.parametrize("address", ["", "ftp://a", "http://me:secret@a", "http://a/?key=secret", "http://a:x", "a b"])
def test_an_address_holds_no_secret_and_is_http(address):
    with pytest.raises(PoiseError, match="address") as refusal:
        checked_address(address)
    assert "secret" not in str(refusal.value)


def filled_with(value):
    def change(reply):
        data = np.frombuffer(base64.b64decode(reply["buffers"][0]["uri"].partition(",")[2]), "<f4").copy()
        data[len(TIMES) :] = value
        reply["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(data).decode()

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (filled_with(np.nan), "finite"),
        (filled_with(0), "zero length"),
        (filled_with(5000), "far from"),
        (lambda reply: reply["buffers"][0].update(uri="motion.bin"), "outside itself"),
        (lambda reply: reply["accessors"][1].update(count=10**12), "wrong type or number"),
        (lambda reply: reply["bufferViews"][1].update(byteOffset=10**6), "outside their buffer"),
        (lambda reply: reply["animations"][0]["channels"][0]["target"].update(node=-1), "does not follow"),
        (lambda reply: reply["animations"][0].update(channels=[]), "no joint"),
        (lambda reply: reply.update(reply_to(request(SENT, frames=8))), "does not last"),
    ],
)
def test_unusable_motion_is_refused(monkeypatch, change, cause):
    change(reply := copy.deepcopy(REPLY))
    with pytest.raises(PoiseError, match=cause):
        made_from(monkeypatch, reply)


def test_any_wrong_value_in_a_reply_gives_a_refusal_or_finite_motion(monkeypatch):
    chance, refused = random.Random(0), 0
    for _ in range(300):
        documents = copy.deepcopy([REPLY, OFFERED["models"][0]])
        holder, key = documents, chance.randrange(2)
        while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
            holder = holder[key]
            key = chance.choice([*holder] if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice([0, -1, 0.5, 10**400, 1e5, float("nan"), float("inf"), "", "x", None, [], [[]], {}])
        try:
            motion = made_from(monkeypatch, documents[0], OFFERED | {"models": documents[1:]})
        except PoiseError:
            refused += 1
        else:
            assert np.isfinite(motion.positions).all()
    assert 50 < refused < 300
