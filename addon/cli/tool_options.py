"""The options of each tool's command: keywords of its function, which has the defaults and checks the ranges."""

from typing import Any

from . import values

Options = dict[str, dict[str, Any]]


def _number(metavar: str, text: str) -> dict[str, Any]:
    return {"type": values.number, "metavar": metavar, "help": text}


def _switch(text: str, value: bool = True, **details: str) -> dict[str, Any]:
    return {"action": "store_const", "const": value, "help": text, **details}


def _repeated(dest: str, metavar: str, text: str, **details: Any) -> dict[str, Any]:
    return {"action": "append", "dest": dest, "metavar": metavar, "help": f"{text}; repeat for more", **details}


RANGE: Options = {
    "--start": _number("FRAME", "default: the file's first frame"),
    "--end": _number("FRAME", "default: the file's last frame"),
}
PASS: Options = RANGE | {
    "--layer": {"nargs": "?", "const": True, "metavar": "NAME", "help": "put the result on an additive layer"},
    "--influence": _number("0..1", "of that layer"),
}
FLOOR: Options = {
    "--floor": {"type": values.floor, "metavar": "HEIGHT|OBJECT", "help": "default: where the feet stand"},
}
TOLERANCE: Options = {"--tolerance": _number("DISTANCE", "how far fitted curves may move a joint")}
STYLE: Options = {
    "--style": {"metavar": "NAME", "help": "such as run or sneaky; several apart by commas"},
    "--seed": {"type": int, "metavar": "N", "help": "another number gives another variation"},
}
MANNER: Options = STYLE | {
    "--reference": {"metavar": "ACTION", "help": "an action of the input whose manner to take"},
    "--model": {"metavar": "FILE", "help": "a generator.npz from poise train"},
}

OPTIONS: dict[str, Options] = {
    "inbetween": {
        **PASS,
        **FLOOR,
        **TOLERANCE,
        "--strength": _number("0..1", "0 is plain interpolation"),
        **STYLE,
        "--ends": {"metavar": "auto|rest|moving|cycle", "help": "how the motion starts and stops"},
        "--parts": {"type": values.names, "metavar": "PART,...", "help": "fill only these, as in legs,arm.L"},
        "--root-motion": _switch("put the travel on the root bone"),
        "--every-frame": _switch("key every frame instead of fitting curves"),
    },
    "generate": {
        **PASS,
        **FLOOR,
        **TOLERANCE,
        **MANNER,
        "--prompt": {"metavar": "TEXT", "help": 'as in "walk, then jump"'},
        "--path": {"type": values.path, "metavar": "CURVE|X,Y;X,Y;...", "help": "a curve of the input, or points"},
        "--facing": {"metavar": "forward|backward|left|right", "help": "on the path"},
        "--loop": _switch("end on the first pose"),
        "--in-place": _switch("stay on the spot"),
        "--server": {"metavar": "ADDRESS", "help": "an MMCP server to ask; its token goes in POISE_SERVER_TOKEN"},
        "--server-model": {"metavar": "NAME", "help": "default: the server's first"},
        "--root-motion": _switch("put the travel on the root bone"),
    },
    "restyle": {**PASS, **FLOOR, **MANNER, "--strength": _number("0..2", "how far to go from the motion as it is")},
    "physics": {
        **PASS,
        **FLOOR,
        "--strength": _number("0..1", "how much of the correction to apply"),
        "--hang-time": _number("0..1", "linger at the top of jumps"),
        "--impact": _number("0..2", "land harder"),
        "--friction": _number("N", "the ground's coefficient"),
    },
    "unbake": {
        **RANGE,
        **TOLERANCE,
        "--spacing": _number("SECONDS", "the least time between key poses"),
        "--keys": {"type": values.frames, "metavar": "F,F,...", "help": "the key poses, instead of choosing them"},
        "--smoothing": _number("0..1", "how much jitter to take out"),
        "--keep-slide": _switch("do not plant feet that slide", False, dest="plant_feet"),
    },
    "ragdoll": {
        **PASS,
        **FLOOR,
        "--muscle": {"type": values.muscle, "metavar": "0..1", "help": "0 is limp; or by part, as in body=0.2,legs=1"},
        "--balance": _number("0..1", "how firmly hips and feet keep to the animation"),
        "--hit": _repeated("hits", "FRAME:PART:DIRECTION:SPEED", "as in 12:chest:back:3", type=values.hit),
        "--collider": _repeated("colliders", "NAME", "a mesh or collection of the input to collide with"),
        "--friction": _number("N", "the coefficient of all surfaces"),
        "--blend-in": _number("FRAMES", "over which the muscles fade"),
        "--blend-out": _number("FRAMES", "over which the body returns to the keys"),
    },
    "secondary": {
        **PASS,
        **FLOOR,
        "--chain": _repeated("chains", "BONE", 'a chain\'s first bone, or "arms"; default: found by name and shape'),
        "--preset": {"metavar": "NAME", "help": "for all chains, such as tail, hair, ears or cloth"},
        "--strength": _number("0..3", "scales the swing"),
        "--wind": {
            "type": values.vector,
            "metavar": "X,Y,Z",
            "help": "a velocity; write --wind=-1,0,0 if it starts with -",
        },
        "--loop": _switch("the range is one turn of a cycle"),
    },
    "ground": {
        **PASS,
        "--on": _repeated("ground", "NAME", "a mesh or collection of the input to walk on"),
        "--highest-step": _number("DISTANCE", "shorten steps that would climb more"),
        "--clearance": _number("DISTANCE", "between a swinging foot and an edge"),
        "--lean": _number("0..3", "scales the lean into a climb"),
        "--no-hands": _switch("leave the hands where they are", False, dest="hands"),
    },
    "clear": RANGE,
    "merge": {"--layer": {"metavar": "NAME", "help": "this layer and those that it builds on; default: all"}},
}
