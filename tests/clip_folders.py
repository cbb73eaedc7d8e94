"""Writes small BVH files and clip folders."""

import numpy as np
from bodies import humanoid, jumbled
from poise.model_server.motion.bvh import Y_UP_TO_Z_UP
from scipy.spatial.transform import Rotation

NAMES = {"hips": "Hips", "spine": "Spine", "spine.1": "Spine1", "chest": "Spine2", "neck": "Neck", "head": "Head"}
LIMBS = {"shoulder": "Shoulder", "upper_arm": "Arm", "forearm": "ForeArm", "hand": "Hand"}
LIMBS |= {"thigh": "UpLeg", "shin": "Leg", "foot": "Foot", "toe": "ToeBase"}
NAMES |= {f"{part}.{side[0]}": side + name for side in ("Left", "Right") for part, name in LIMBS.items()}


def swaying(seed, frames=40):
    keys = jumbled(humanoid(), np.random.default_rng(seed), 5, 0.15)
    return keys.resampled(np.linspace(0, keys.times[-1], frames))


def bvh_text(motion, order="YZX"):
    skeleton, channels = motion.skeleton, " ".join(f"{axis}rotation" for axis in order)

    def joint(index):
        yield f"{'JOINT' if index else 'ROOT'} {NAMES[skeleton.names[index]]}\n{{"
        yield "OFFSET {:.6f} {:.6f} {:.6f}".format(*skeleton.offsets[index] @ Y_UP_TO_Z_UP)
        yield f"CHANNELS 3 {channels}" if index else f"CHANNELS 6 Xposition Yposition Zposition {channels}"
        for child in np.flatnonzero(np.equal(skeleton.parents, index)):
            yield from joint(child)
        if index not in skeleton.parents:
            yield "End Site\n{\nOFFSET 0 0.1 0\n}"
        yield "}"

    turns = Rotation.from_matrix((Y_UP_TO_Z_UP.T @ motion.local @ Y_UP_TO_Z_UP).reshape(-1, 3, 3))
    table = np.c_[motion.root @ Y_UP_TO_Z_UP, turns.as_euler(order, degrees=True).reshape(len(motion), -1)]
    rows = (" ".join(f"{value:.5f}" for value in row) for row in table)
    return "\n".join(["HIERARCHY", *joint(0), "MOTION", f"Frames: {len(motion)}", "Frame Time: 0.0416667", *rows, ""])


def clip_folder(folder):
    folder.mkdir()
    for seed in range(3):
        (folder / f"{seed}.bvh").write_text(bvh_text(swaying(seed)))
    rows = ["file,split,fps,glitches", "0.bvh,train,24,", "1.bvh,train,24,20", "2.bvh,val,24,", "absent.bvh,test,24,"]
    (folder / "clips.csv").write_text("\n".join(rows))
    return folder
