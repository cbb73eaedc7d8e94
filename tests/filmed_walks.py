"""A made-up walk as a camera and a noisy landmarker would report it."""

import numpy as np
from poise.model_server.motion import rotations as rot
from poise.model_server.rigs import standard
from poise.model_server.video import landmarks as marks
from poise.model_server.video.camera import FILM_WIDTH, USUAL_LENS
from walks import walk

BODY, METRES, SIZE = standard.BODY, 0.8, (1280, 720)
FOCAL = USUAL_LENS / FILM_WIDTH * SIZE[0]
PLACES = (
    (marks.SHOULDERS, "upper_arm", (0, 0, 0)),
    (marks.ELBOWS, "forearm", (0, 0, 0)),
    (marks.WRISTS, "hand", (0, 0, 0)),
    (marks.INDEX_FINGERS, "hand", (0.09, 0, 0)),
    (marks.LITTLE_FINGERS, "hand", (0.09, 0, 0)),
    (marks.HIPS, "thigh", (0, 0, 0)),
    (marks.KNEES, "shin", (0, 0, 0)),
    (marks.ANKLES, "foot", (0, 0, 0)),
    (marks.HEELS, "foot", (0, 0.04, -0.065)),
    (marks.TOES, "foot", (0, -0.2, -0.085)),
    (marks.EARS, "head", (0.07, -0.035, 0.06)),
)


def true_walk(times):
    return walk(BODY, np.asarray(times, dtype=float))


def points_on(motion):
    def carried(name, offset):
        joint = BODY.skeleton.index[name]
        return motion.positions[:, joint] + motion.rotations[:, joint] @ np.array(offset)

    points = np.repeat(carried("head", (0, -0.13, 0.04))[:, None], marks.COUNT, axis=1)
    for pair, part, (x, y, z) in PLACES:
        for landmark, side, sign in zip(pair, "LR", (1, -1), strict=True):
            points[:, landmark] = carried(part if part == "head" else f"{part}.{side}", (sign * x, y, z))
    return points


def filmed(motion, *, place=(5.0, -4.5, 1.7), pans=False, roll=0.0, seed=0):
    random, points = np.random.default_rng(seed), points_on(motion)
    aims = (motion.root if pans else motion.root.mean(axis=0) + 0 * motion.root) * (1, 1, 0) + (0, 0, 1) - place
    cameras = rot.from_axes(aims, np.cross(aims, rot.UP))[..., [1, 2, 0]] @ rot.about_z(np.radians(roll))
    seen = (points - place) @ cameras
    local = (seen - seen[:, marks.HIPS].mean(axis=1, keepdims=True)) * METRES
    grid = np.c_[(np.indices((4, 4)).reshape(2, -1).T + 0.5) / 4 * SIZE, np.ones(16)]
    rays = np.c_[(grid[:, :2] - np.array(SIZE) / 2) / FOCAL, np.ones(16)]
    moved = pixels_of(rays @ rot.inverse(cameras[np.maximum(np.arange(len(motion)) - 1, 0)]) @ cameras)
    return marks.Landmarks(
        motion.times,
        pixels_of(seen) + random.normal(0, 1.5, (*seen.shape[:2], 2)),
        local + random.normal(0, 1, local.shape) * (0.01, 0.01, 0.04),
        np.full(seen.shape[:2], 0.95),
        rot.inverse(np.linalg.pinv(grid) @ moved),
        SIZE,
    )


def pixels_of(seen):
    return FOCAL * seen[..., :2] / seen[..., 2:] + np.array(SIZE) / 2


def hidden(landmarks, start, end):
    during = (landmarks.times > start) & (landmarks.times < end)
    landmarks.pixels[during] = landmarks.points[during] = np.nan
    landmarks.visibility[during] = 0
    return landmarks
