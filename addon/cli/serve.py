"""`poise serve`: the generator for other programs and machines. It needs the extra `serve`, and no bpy."""

import importlib.util
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from ...model_server.errors import PoiseError
from ...model_server.mmcp.address import PORT, TOKEN_VARIABLE, checked_token, is_loopback, token_in
from ...model_server.serve.limits import Limits

SUMMARY = "serve the motion generator over HTTP, to Poise and to any other MMCP client"
SHIPPED = "poise"
LIMITS = {
    "workers": ("--workers", "requests that are worked on at once"),
    "queue": ("--queue", "requests that may wait"),
    "request_bytes": ("--max-bytes", "in a request"),
    "seconds": ("--max-seconds", "of motion in a request"),
    "frames": ("--max-frames", "in a request"),
    "joints": ("--max-joints", "in a skeleton, up to 512"),
    "work_seconds": ("--timeout", "seconds that a request may take, with its wait"),
}


def add_options(command: ArgumentParser) -> None:
    command.add_argument("--host", default="127.0.0.1", help="default: this machine only; any other needs a token")
    command.add_argument("--port", type=int, default=PORT, help=f"default: {PORT}; 0 takes a free one")
    command.add_argument(
        "--token-file", type=Path, metavar="FILE", help=f"holds the token that callers need; default: {TOKEN_VARIABLE}"
    )
    command.add_argument("--certificate", type=Path, metavar="FILE", help="a PEM file with its key, to serve HTTPS")
    command.add_argument(
        "--model", type=_model, action="append", default=[], metavar="NAME=FILE",
        help="also serve a generator.npz from poise train; repeat for more, the first is the default",
    )  # fmt: skip
    command.add_argument("--device", default="auto", help="numpy, or a PyTorch device; default: a GPU if there is one")
    limits = command.add_argument_group("limits")
    for name, (flag, text) in LIMITS.items():
        usual = int(getattr(Limits, name))
        limits.add_argument(flag, dest=name, type=_whole, default=usual, metavar="N", help=f"{text}; default: {usual}")


def run(args: Namespace) -> str:
    if not all(map(importlib.util.find_spec, ("motionmcp", "fastapi", "uvicorn"))):
        raise PoiseError('Serving needs motionmcp-sdk. In the folder of Poise\'s source, run: pip install ".[serve]"')
    from ...model_server.generate.model import load_model
    from ...model_server.serve.device import chosen_device, on_device
    from ...model_server.serve.server import require_guarded, serve

    token = token_in(args.token_file) if args.token_file else checked_token(os.environ.get(TOKEN_VARIABLE, ""))
    if args.token_file and not token:
        raise PoiseError(f'The token file "{args.token_file}" is empty. Write a long random word into it.')
    require_guarded(args.host, token)
    if len(paths := dict(args.model)) < len(args.model):
        raise PoiseError("Two models have the same name. Give each its own.")
    if lost := [path for path in paths.values() if not path.is_file()]:
        raise PoiseError(f'There is no model "{lost[0]}". Give the generator.npz that poise train wrote.')
    paths.setdefault(SHIPPED, None)
    device = chosen_device(args.device)
    models = {name: on_device(load_model(path), device) for name, path in paths.items()}

    def announce(address: str) -> None:
        print(f"Serving {', '.join(models)} with {device} at {address}", flush=True)
        if not (args.certificate or is_loopback(args.host)):
            print("The token and the motion cross the network unencrypted. See --certificate.", flush=True)

    limits = Limits(**{name: getattr(args, name) for name in LIMITS})
    with suppress(KeyboardInterrupt):
        serve(models, args.host, args.port, token=token, limits=limits, certificate=args.certificate, announce=announce)
    return ""


def _model(text: str) -> tuple[str, Path]:
    if not (found := re.fullmatch(r"([\w.-]{1,64})=(.+)", text, re.ASCII)):
        raise ArgumentTypeError(f"{text!r} must look like studio=mine/generator.npz")
    return found[1], Path(found[2])


def _whole(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} must be a whole number, 1 or more")
    return int(text)
