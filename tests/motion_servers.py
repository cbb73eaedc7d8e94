"""MMCP servers on loopback, and skeletons and requests for them."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import uvicorn
from convention_rigs import CONVENTIONS, build
from motionmcp import GenerateRequest, Skeleton
from motionmcp.gltf import build_gltf
from motionmcp.null_backbone import NullBackbone
from motionmcp.server import build_app
from motionmcp.trajectory import fk_positions
from motionmcp_client import gltf_parser
from poise.model_server.generate.model import load_model
from poise.model_server.serve.backbone import PoiseBackbone
from poise.model_server.serve.limits import Limits
from scipy.spatial.transform import Rotation

TOKEN = "a-token-only-for-these-tests"
# The command, where importing bpy fails.
PROGRAM = "import sys, conftest; sys.modules['bpy'] = None; {}from poise.addon.cli.main import main; sys.exit(main())"
STALL = (
    "import time; from poise.model_server.serve import making; "
    "making.order_of = lambda *_: print('stalled', flush=True) or time.sleep(600); "
)
# The shape of Kimodo's: thighs are "Leg", there are two neck joints, and the lowest joint rests on the floor.
SOMA = """
    Hips = hips; Spine1 = spine; Spine2 = spine.1; Chest = chest; Neck1 = neck; Neck2 = neck.1; Head = head
    Jaw @ 0,-0.03,1.61; {Left}Eye < Head @ eye; {Left}Shoulder < Chest = shoulder; {Left}Arm = upper_arm
    {Left}ForeArm = forearm; {Left}Hand = hand; {Left}HandThumbEnd @ thumb.4
    {Left}HandMiddleEnd < {Left}Hand @ middle.4
    {Left}Leg < Hips = thigh; {Left}Shin = shin; {Left}Foot = foot; {Left}ToeBase = toe"""


def command(*options, stalls=False, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("POISE_SERVER")}
    arguments = [sys.executable, "-c", PROGRAM.format(STALL * stalls), "serve", "--port", "0", *map(str, options)]
    return {"args": arguments, "cwd": Path(__file__).parent, "env": inherited | environment, "text": True}


@contextmanager
def poise_server(*options, **environment):
    """The address, and the process. One that `stalls` never finishes a request, and tells when it has one."""

    def listen():
        for line in process.stdout:
            if "stalled" in line:
                process.has_stalled.set()

    started = command("--device", "numpy", *options, **environment)
    with subprocess.Popen(**started, stdout=subprocess.PIPE) as process:
        try:
            address, process.has_stalled = process.stdout.readline().split()[-1], threading.Event()
            (listener := threading.Thread(target=listen, daemon=True)).start()
            yield address, process
        finally:
            process.kill()
        listener.join()


@contextmanager
def app_server(app):
    server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=0, log_level="critical", ws="none"))
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    while not server.started:
        time.sleep(0.01)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


def sdk_server(*backbones):
    return app_server(build_app(backbones))


@contextmanager
def scripted_server(answer):
    """`answer(method, path, body)` gives a status, headers and a body. Yields the address and the requests seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append((self.command, self.path, self.headers.get("Authorization")))
            status, headers, reply = answer(self.command, self.path, body and json.loads(body))
            reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(reply)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client that has had enough hangs up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def skeleton(convention="Unreal 4", scale=1.0, legs=1.0, turned_axes=False):
    """For the wire, and role -> joint name. With `turned_axes`, each joint has axes of its own, as in a glTF file."""
    tree, roles = build(CONVENTIONS.get(convention, convention))
    heads = tree.heads[:, [0, 2, 1]] * (1, 1, -1)
    heads[:, 1] += np.minimum(heads[:, 1], 0.92) * (legs - 1)
    axes = Rotation.random(len(heads), random_state=1) if turned_axes else Rotation.identity(len(heads))
    joints = []
    for joint, (name, parent) in enumerate(zip(tree.names, tree.parents, strict=True)):
        back, origin = (axes[parent].inv(), heads[parent]) if parent >= 0 else (Rotation.identity(), 0)
        joints.append(
            {
                "name": name,
                "parent": tree.names[parent] if parent >= 0 else None,
                "rest_translation": back.apply(scale * (heads[joint] - origin)).tolist(),
                "rest_rotation": (back * axes[joint]).as_quat().tolist(),
            }
        )
    return {"joints": joints}, roles


def request(sent, prompt="a person walks", frames=60, constraints=(), **options):
    segments = [{"type": "text", "prompt": prompt, "duration_frames": frames}]
    asked = {"protocol_version": "1.0", "model": "poise", "skeleton": sent, "segments": segments}
    return asked | {"constraints": list(constraints), "options": {"seed": 0} | options}


class Foreign(NullBackbone):
    """Like Kimodo's server, it takes only its own skeleton and rate, misses keys by centimetres, and slides.

    It walks, whatever it is told, on Poise's generator.
    """

    def __init__(self, worker):
        sent = skeleton(SOMA, 1.1, 1.1)[0]
        sent["joints"][0]["rest_translation"][1] -= 0.024
        super().__init__(model_id="foreign", canonical_skeleton=Skeleton.model_validate(sent))
        self.poise, self.requests = PoiseBackbone("poise", load_model(), Limits(), worker), []

    async def generate(self, request):
        assert request.skeleton == self.skeleton_value and request.timing is None
        self.requests.append(request.model_copy(deep=True))
        for segment in request.segments:
            segment.prompt = "walk"
        result = await self.poise.generate(request)
        result.root_translations[..., [0, 2]] += 0.03 * np.cos(np.arange(result.num_frames) / 6)[:, None]
        return result


def capabilities(sent):
    model = NullBackbone(canonical_skeleton=Skeleton.model_validate(sent)).capabilities()
    return {"protocol_version": "1.4", "models": [model.model_dump(mode="json")]}


def reply_to(asked):
    """The rest pose."""
    result, sent = asyncio.run(NullBackbone().generate(GenerateRequest.model_validate(asked))), asked["skeleton"]
    names = [joint["name"] for joint in sent["joints"]]
    tracks = {"rotations_quat": result.rotations, "root_translations": result.root_translations}
    contacts = {names[-1]: np.ones((1, result.num_frames), dtype=bool)}
    return build_gltf(skeleton=sent, joint_names=names, model_id="null", foot_contacts=contacts, **tracks)


def played(sent, document, sample=0):
    """Name -> (frames, 3) places, and name -> local rotations, as the SDKs read and play the reply."""
    motion = gltf_parser.parse_gltf_samples(document)[sample]
    names, local = motion["joint_names"], motion["local_rot_mats"]
    quaternions = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_quat().reshape(1, len(local), -1, 4)
    places = fk_positions(sent["joints"], names, quaternions, motion["posed_joints"][None, :, 0])[0][0]
    return dict(zip(names, places.swapaxes(0, 1), strict=True)), dict(zip(names, local.swapaxes(0, 1), strict=True))
