"""Generate with a server's model: it drafts the motion, and the solvers that finish Poise's own drafts finish it."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..generate import frames as layout
from ..generate.aims import Draft
from ..generate.finishing import finished
from ..inbetween import features
from ..inbetween.fill import Filled
from ..motion.contacts import planted_feet
from ..motion.motion import Motion
from ..rigs import roles
from ..steps import Steps, as_part
from . import exchange, gltf
from .address import Server
from .character import Character, character_of, skeleton_like
from .errand import Errand
from .offers import chosen, offers_of
from .request import Request
from .take import Take

# In leg lengths and seconds. No body does more, and the solvers would make nonsense of it.
FASTEST, LONGEST_BONE, HIGHEST = 100, 5, 100


def take_from(server: Server, model: str, errand: Errand) -> Steps[Take]:
    """`model` is its name, or nothing for the server's first."""
    offer = chosen((yield from as_part(offers_of(server), 0, 0.1)), model)
    skeleton = skeleton_like(errand.body) if offer.retargets else offer.skeleton
    with exchange.untrusted(server):
        character = character_of(skeleton, may_lack=True)
        json.dumps(skeleton, allow_nan=False)  # it goes back as it came, so all of it must be fit to send
    request = Request(errand, offer, skeleton, character)
    if character.lacks:
        request.notes.append(f'The skeleton of "{offer.name}" lacks {", ".join(character.lacks)}, which stay stiff.')
    count = len(request.times)
    most = gltf.most_bytes(count, len(character.skeleton))
    document = yield from as_part(exchange.generated_by(server, request.encoded(), most), 0.1, 1)
    with exchange.untrusted(server):
        motion = character.to_body(gltf.motion_in(document, character.wire, np.arange(count) / offer.fps))
        poses = _believable_poses(character, motion)
        planted = _planted(character, motion, document)
        notes = [*request.notes, *(f"The server says: {server.quoted(note)}" for note in gltf.notes_in(document))]
    return Take(poses, planted, np.abs(errand.span - errand.ends), errand.digest, notes)


def finished_take(errand: Errand, take: Take, times: Array) -> Steps[Filled]:
    """The motion at `times`, through the keys. The take may be of an errand with other keys, path or length."""
    first, last = errand.ends + take.leads * (-1, 1)
    aims, own = errand.aims, np.linspace(first, last, len(take.poses))
    rate = (len(own) - 1) / np.ptp(own)
    frames, track = layout.encode(take.poses, take.planted, rate)
    draft = Draft(own, layout.poses_in(frames).astype(float), frames[:, layout.CONTACTS].astype(float), track)
    draft = draft.at(np.linspace(errand.span[0], errand.span[1], max(round(np.ptp(errand.span) * rate), 1) + 1))
    if errand.path is None:  # it starts where the character stands, as Poise's own drafts do, unless a key moves it
        track = aims.origin + layout.turned(draft.track - draft.track[0], aims.origin[2] - draft.track[0, 2])
    else:
        track = errand.anchor + layout.turned(draft.track, errand.anchor[2])
        path = layout.resampled(errand.path, errand.clock.times, draft.times)
        path[:, 2] -= 2 * np.pi * np.round((path[0, 2] - track[0, 2]) / (2 * np.pi))
        if not errand.has_facing and take.digest == errand.digest:
            path[:, 2] = track[:, 2]
        aims = replace(aims, path=path, path_strength=errand.brief.strengths.path)
    return finished(errand.body, errand.brief, aims, aims.steered(replace(draft, track=track)), times)


def _believable_poses(character: Character, motion: Motion) -> Array:
    poses = features.encode_poses(character.body, motion, 0.0)
    pelvis, reach = poses[:, features.PELVIS], np.abs(poses[:, features.ANKLES] - poses[:, [features.PELVIS]]).max()
    speed = np.abs(np.gradient(pelvis, motion.times, axis=0)).max()
    if not (speed < FASTEST and reach < LONGEST_BONE and np.abs(pelvis[0]).max() < HIGHEST):
        raise PoiseError("The body jumps about, stretches, or is far from where it was asked to be.")
    return poses


def _planted(character: Character, motion: Motion, document: Any) -> Array:
    """As the model tells it for any joint of a foot. A foot that it says nothing of is judged by its speed."""
    planted, skeleton = planted_feet(character.body, motion, 0.0), character.skeleton
    told = gltf.contacts_in(document, len(motion))
    told_by_joint = {skeleton.index[name]: flags for name, flags in told.items() if name in skeleton.index}
    for foot, side in enumerate(roles.SIDES):
        ankle = character.joints.get(f"foot.{side}")
        if own := [flags for joint, flags in told_by_joint.items() if ankle and skeleton.ancestry[joint, ankle]]:
            planted[:, foot] = np.any(own, axis=0)
    return planted
