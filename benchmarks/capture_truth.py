"""What a capture is measured against: a filmed clip's own joints, or four calibrated cameras triangulated."""

from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from scipy.ndimage import gaussian_filter1d

# MediaPipe's landmarks for these joints.
JOINTS = [f"{part}.{side}" for part in ("upper_arm", "forearm", "hand", "thigh", "shin", "foot") for side in "LR"]
LANDMARKS = [11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
SUBPIXELS = 64  # the unit of a Qualisys calibration


class Truth(NamedTuple):
    joints: np.ndarray  # (frames, JOINTS, 3) metres, Z up; one for each frame of the video
    fps: float
    camera: np.ndarray  # (frames, 3, 3) its right, down and forward, as columns
    place: np.ndarray  # (3,) of the camera
    focal: float  # pixels


def filmed(path: Path, width: int) -> Truth:
    with np.load(path) as file:
        return Truth(file["joints"], float(file["fps"]), file["camera"], file["place"], file["lens"] / 36 * width)


def triangulated(calibration: Path, views: list[Any]) -> list[Truth]:
    """One truth for each view's landmarks. Each point is the nearest to its rays, with stray rays weighted down."""
    cameras = [_camera(node) for node in ElementTree.parse(calibration).iter("camera")]
    rays = np.array([_rays(view.pixels[:, LANDMARKS], *camera) for view, camera in zip(views, cameras, strict=True)])
    places = np.array([camera[1] for camera in cameras])[:, None, None]
    across = np.eye(3) - np.nan_to_num(rays[..., None] * rays[..., None, :])
    weights = trust = np.array([view.visibility[:, LANDMARKS] for view in views]) + 1e-6
    for _ in range(8):
        normal = weights[..., None, None] * across
        points = np.linalg.solve(normal.sum(axis=0), (normal @ places[..., None]).sum(axis=0))[..., 0]
        weights = trust / (1 + ((across @ (points - places)[..., None]) ** 2).sum(axis=(3, 4)) / 0.03**2)
    fps = 1 / np.median(np.diff(views[0].times))
    points = gaussian_filter1d(points, 0.025 * fps, axis=0, mode="nearest")
    return [Truth(points, fps, np.tile(turn, (len(points), 1, 1)), place, focal) for turn, place, focal, *_ in cameras]


def _camera(node: Any) -> tuple:
    pose, lens = ({key: float(text) for key, text in node.find(tag).items()} for tag in ("transform", "intrinsic"))
    turn = np.array([[pose[f"r{row}{column}"] for column in "123"] for row in "123"]).T * (1, -1, -1)
    middle = np.array([lens["centerPointU"], lens["centerPointV"]]) / SUBPIXELS
    bulge = lens["radialDistortion1"], lens["radialDistortion2"]
    return turn, np.array([pose[axis] for axis in "xyz"]) / 1000, lens["focalLengthU"] / SUBPIXELS, middle, bulge


def _rays(pixels: np.ndarray, turn: np.ndarray, _place: Any, focal: float, middle: Any, bulge: Any) -> np.ndarray:
    flat = (pixels - middle) / focal
    squared = (flat**2).sum(axis=-1, keepdims=True)
    rays = np.concatenate([flat / (1 + bulge[0] * squared + bulge[1] * squared**2), np.ones_like(squared)], -1) @ turn.T
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)
