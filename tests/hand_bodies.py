"""Humanoids with fingers, for the tests of hand posing and mirroring."""

from dataclasses import replace

import numpy as np
from poise.addon.character.bones import bones
from poise.model_server.motion import rotations as rot
from poise.model_server.motion.motion import Motion
from poise.model_server.rigs import roles
from poise.model_server.rigs.humanoid import straighten

FINGER_SETS = {
    "whole": (),
    "two segments": (".3.",),
    "one segment": (".2.", ".3."),
    "three fingers": ("ring", "little"),
    "mitten": ("middle", "ring", "little", ".3."),
    "thumb alone": roles.FINGERS[1:],
    "no thumb": ("thumb",),
}


def mannequin(without=(), scale=1.0, crookedness=0.0):
    """The Poise character, less the roles that contain any of `without`."""
    random = np.random.default_rng(0)
    points = {bone.name: scale * (bone.head + random.normal(0, crookedness, 3)) for bone in bones()}
    return straighten({role: point for role, point in points.items() if not any(w in role for w in without)}).body


def random_pose(body, random, bend=0.3):
    """Every joint bent, and the whole at any place and attitude."""
    local = rot.exp(random.normal(0, bend, (1, len(body.skeleton), 3)))
    local[0, 0] = rot.exp(random.normal(0, 2, 3))
    return replace(Motion.at_rest(body.skeleton), root=random.normal(size=(1, 3)) * body.leg_length, local=local)
