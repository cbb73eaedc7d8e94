"""An errand as a request to one model, within what that offers."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..generate import frames as layout
from ..inbetween import features
from ..motion import rotations as rot
from ..motion.motion import Motion
from ..rigs import standard
from ..rigs.pose_transfer import between_pair
from . import wire
from .character import Character
from .errand import Errand
from .offers import Offer
from .take import MOST_FRAMES

VERSION = "1.0"  # anything newer is sent only to a model that offers it
BYTES_A_JOINT = 50  # in a pose, beside its name
LONGEST_REFERENCE = 10  # seconds that are sent of one


@dataclass(frozen=True, eq=False)
class Request:
    errand: Errand
    offer: Offer
    skeleton: Any  # as it is sent
    character: Character
    notes: list[str] = field(default_factory=list)  # what the model could not be told

    @cached_property
    def times(self) -> Array:
        """The brief's time of each frame. The model's own rate is kept, since some take no other."""
        offer, seconds = self.offer, float(np.ptp(self.errand.span))
        count = max(round(seconds * offer.fps), 1) + 1
        if not count / offer.fps <= (longest := min(offer.longest, MOST_FRAMES / offer.fps)):
            raise PoiseError(
                f'"{offer.name}" makes up to {longest:g} s, and this needs {count / offer.fps:.2f} s. '
                "Generate it range by range."
            )
        return np.linspace(self.errand.span[0], self.errand.span[1], count)

    def encoded(self) -> bytes:
        offer, brief = self.offer, self.errand.brief
        if np.ptp(self.times) > offer.longest_advised:
            self.notes.append(f'"{offer.name}" is at its best up to {offer.longest_advised:g} s.')
        own = self._own_options()
        style = "" if "style" in own else self.errand.wording.style
        segments = self._segments(style) if self.errand.wording.reference is None else [self._reference(style)]
        options: dict[str, Any] = {"seed": brief.seed} | ({"model_options": own} if own else {})
        if brief.loop and offer.loops and len(segments) == 1:
            options["loop"] = True
        elif brief.loop:
            self.notes.append(f'"{offer.name}" cannot make this loop, so Poise bent its end to meet its start.')
        request = {"protocol_version": VERSION, "model": offer.name, "skeleton": self.skeleton, "options": options}
        request |= {"segments": segments, "constraints": self._path()}
        request["constraints"] += self._poses(request)
        return _json(request)

    def _own_options(self) -> dict[str, Any]:
        """A Poise server has these."""
        offered, brief = self.offer.options, self.errand.brief
        strengths = {f"{name}_strength": value for name, value in brief.strengths._asdict().items() if value != 1}
        if any(name not in offered for name in strengths.keys() - {"path_strength", "reference_strength"}):
            self.notes.append(f'"{self.offer.name}" takes no strengths.')
        own: dict[str, Any] = {name: value for name, value in strengths.items() if name in offered}
        styles = {name.strip().lower() for name in self.errand.wording.style.split(",")}
        return own | ({"style": sorted(styles)} if styles <= offered.get("style", frozenset()) else {})

    def _segments(self, style: str) -> list[dict[str, Any]]:
        starts = {0: ""}
        for at, text in self.errand.wording.texts:  # the keys that lead in need no segment of their own
            starts[int(np.abs(self.times - at).argmin()) if at > self.errand.ends[0] + 1e-6 else 0] = text
        frames, segments = sorted(starts), []
        for frame, count in zip(frames, np.diff([*frames, len(self.times)]).tolist(), strict=True):
            text = ", ".join(filter(None, (starts[frame].strip(), style.strip())))
            segment = {"type": "text", "prompt": text} if text else {"type": "unconditioned"}
            if segment["type"] not in self.offer.segments:
                need = "takes no prompt or style" if text else "needs a prompt for the whole range"
                raise PoiseError(f'"{self.offer.name}" {need}. Change that, or choose another model.')
            segments.append(segment | {"duration_frames": count})
        return segments

    def _reference(self, style: str) -> dict[str, Any]:
        offer, names, poses = self.offer, self.character.skeleton.names, self.errand.wording.reference
        assert poses is not None
        if "motion_reference" not in offer.segments or style.strip():
            what = "no reference beside that style" if "motion_reference" in offer.segments else "no reference"
            raise PoiseError(f'"{offer.name}" takes {what}. Leave it out, or choose another model.')
        room = offer.most_bytes // 2 // (BYTES_A_JOINT * (len(names) + 1))
        poses = poses[: max(min(LONGEST_REFERENCE * layout.RATE, offer.most_reference_frames, room), 2)]
        turns, roots = self._on_the_wire(poses)
        clip = {"joint_names": names, "rotations": turns, "root_positions": roots, "fps": layout.RATE}
        return {"type": "motion_reference", "duration_frames": len(self.times), **clip}

    def _path(self) -> list[dict[str, Any]]:
        if self.errand.path is None:
            start = {"type": "root_path", "frames": [0], "positions_xz": [[0, 0]], "heading_radians": [0]}
            return [start] if self.errand.walks_in and "root_path" in self.offer.constraints else []
        if "root_path" not in self.offer.constraints:
            raise PoiseError(f'"{self.offer.name}" follows no path. Leave it out, or choose another model.')
        track = self.errand.path_at(self.times)
        places = wire.write_places(track[:, :2] * self.character.body.leg_length)
        path = {"type": "root_path", "frames": list(range(len(track))), "positions_xz": places.round(4).tolist()}
        return [path | ({"heading_radians": track[:, 2].round(4).tolist()} if self.errand.has_facing else {})]

    def _poses(self, request: dict[str, Any]) -> list[dict[str, Any]]:
        """As many of the keys as there is room for beside `request`."""
        offer, brief, names = self.offer, self.errand.brief, self.character.skeleton.names
        if brief.keys is None:
            return []
        frames = np.unique(np.abs(self.times - brief.keys.times[:, None]).argmin(axis=1))
        size = len(_json(names)) + BYTES_A_JOINT * (len(names) + 3)
        room = (offer.most_bytes - len(_json(request))) // size * ("pose_keyframe" in offer.constraints)
        room = max(min(room, offer.most_constraints - len(request["constraints"])), 0)
        if room < len(frames):
            self.notes.append(f'"{offer.name}" took {room} of the {len(frames)} keys. Poise met the others itself.')
            frames = frames[np.linspace(0, len(frames) - 1, room).round().astype(int)]
        if not len(frames):
            return []
        keys = features.encode_poses(self.errand.body, brief.keys.resampled(self.times[frames]), brief.floor)
        quaternions, roots = self._on_the_wire(layout.seen_from(self.errand.anchor, keys))
        poses = []
        for frame, turns, root in zip(frames.tolist(), quaternions, roots, strict=True):
            pose = {"type": "pose_keyframe", "frame": frame, "fill_mode": "rest"}
            pose["joint_rotations"] = dict(zip(names, turns, strict=True))
            poses.append(pose if brief.in_place else pose | {"root_position": root})
        return poses

    def _on_the_wire(self, poses: Array) -> tuple[list[Any], list[Any]]:
        """Each pose's quaternions and root, on the skeleton that is sent."""
        body = self.character.body
        turns = standard.conversion(body).from_standard(standard.from_axes(features.axes_of(poses)))
        posed = Motion.from_rotations(body.skeleton, np.arange(len(poses)), np.zeros((len(poses), 3)), turns)
        pelvis = poses[:, features.PELVIS] * body.leg_length + body.ankle_height * rot.UP
        root = pelvis - between_pair(body.skeleton, posed.positions, "thigh")
        quaternions, roots = self.character.wire.write(self.character.from_body(replace(posed, root=root)))
        return quaternions.round(6).tolist(), roots.round(5).tolist()


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
