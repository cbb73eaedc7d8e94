"""MediaPipe's two networks, the detector and the landmarker, on regions of our choosing. It needs the extra `video`.

Its own tracker takes whoever it detects first, and changes person without a word.
"""

from typing import Any

import cv2
import numpy as np
from google.protobuf import text_format
from mediapipe.framework.calculator_pb2 import CalculatorGraphConfig
from mediapipe.framework.formats import detection_pb2, landmark_pb2  # noqa: F401 (they register the outputs' types)
from mediapipe.framework.formats.rect_pb2 import NormalizedRect
from mediapipe.python.solution_base import SolutionBase

from ..arrays import Array
from .landmarks import MIRRORED, turned_round
from .sightings import Sighting, radius_of

DETECTOR_SIDE, LANDMARKER_SIDE, MARGIN = 224, 256, 1.25  # as the networks were trained
DISAGREEMENT = 0.06  # of the crop's side
_DETECTOR = """
input_stream: "image" output_stream: "detections"
node { calculator: "PoseDetectionCpu" input_stream: "IMAGE:image" output_stream: "DETECTIONS:detections" }
"""
_LANDMARKER = """
input_stream: "image" input_stream: "rect"
output_stream: "pixels" output_stream: "points" output_stream: "region"
node {
  calculator: "PoseLandmarkByRoiCpu" input_stream: "IMAGE:image" input_stream: "ROI:rect"
  output_stream: "LANDMARKS:pixels" output_stream: "WORLD_LANDMARKS:points" output_stream: "AUXILIARY_LANDMARKS:region"
}
"""
_WHOLE = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)


class MediaPipeFinder:
    def __init__(self) -> None:
        self._detector, self._landmarker = (
            SolutionBase(graph_config=text_format.Parse(graph, CalculatorGraphConfig()))
            for graph in (_DETECTOR, _LANDMARKER)
        )

    def close(self) -> None:
        self._detector.close()
        self._landmarker.close()

    def regions(self, picture: Array) -> list[Array]:
        """The detector sees few pixels, so it also gets squares of the picture, for people who are far away."""
        size, found = np.array(picture.shape[1::-1]), []
        for side in (size.max(), 0.55 * size.max()):
            counts = np.where(size > 1.1 * side, np.ceil(size / side * 1.4), 1).astype(int)
            for cell in np.ndindex(*counts):
                corner = (size - side) * np.where(counts > 1, cell / np.maximum(counts - 1, 1), 0.5)
                to_picture = np.c_[np.eye(2) * side, corner]
                for detection in self._detector.process(_crop(picture, to_picture, DETECTOR_SIDE)).detections or ():
                    found.append(_mapped(to_picture, _read(detection.location_data.relative_keypoints[:2], "xy")))
        return found

    def look(self, picture: Array, region: Array) -> Sighting | None:
        """The mean of the answers for the region and its mirror image, which cancels some error."""
        down = (region[0] - region[1]) / radius_of(region)
        turn = np.array([[down[1], down[0]], [-down[0], down[1]]])
        axes = turn * 2 * MARGIN * radius_of(region)
        to_picture = np.c_[axes, region[0] - axes.sum(axis=1) / 2]
        crop = _crop(picture, to_picture, LANDMARKER_SIDE)
        if (direct := self._answer(crop)) is None:
            return None
        parts, other = list(vars(direct).values()), self._answer(np.ascontiguousarray(crop[:, ::-1]))
        if other is not None:
            parts = _mean(direct, _mirrored(other))
        pixels, points, visibility, circle = parts
        points = np.c_[points[:, :2] @ turn.T, points[:, 2]]
        return Sighting(_mapped(to_picture, pixels), points, visibility, _mapped(to_picture, circle))

    def _answer(self, crop: Array) -> Sighting | None:
        """Its pixels run from 0 to 1 across the crop."""
        answer = self._landmarker.process({"image": crop, "rect": _WHOLE})
        if answer.pixels is None:
            return None
        visibility = np.array([point.visibility for point in answer.pixels.landmark])
        pixels, region = _read(answer.pixels.landmark, "xy"), _read(answer.region.landmark, "xy")
        return Sighting(pixels, _read(answer.points.landmark, "xyz"), visibility, region)


def _mirrored(seen: Sighting) -> Sighting:
    pixels, region = ((1, 0) + places * (-1, 1) for places in (seen.pixels[MIRRORED], seen.region))
    return Sighting(pixels, seen.points[MIRRORED] * (-1, 1, 1), seen.visibility[MIRRORED], region)


def _mean(one: Sighting, other: Sighting) -> list[Array]:
    """Where the two disagree on a landmark, it counts as less visible."""
    turned = Sighting(*turned_round(other.pixels, other.points, other.visibility), other.region)
    if abs(turned.pixels - one.pixels).sum() < abs(other.pixels - one.pixels).sum() / 3:
        other = turned
    parts = [(a + b) / 2 for a, b in zip(vars(one).values(), vars(other).values(), strict=True)]
    parts[2] = parts[2] / (1 + (np.linalg.norm(one.pixels - other.pixels, axis=1) / DISAGREEMENT) ** 2)
    return parts


def _read(points: Any, axes: str) -> Array:
    return np.array([[getattr(point, axis) for axis in axes] for point in points])


def _mapped(affine: Array, places: Array) -> Array:
    return places @ affine[:, :2].T + affine[:, 2]


def _crop(picture: Array, to_picture: Array, side: int) -> Array:
    """The square that `to_picture` maps the unit square to. It is sampled finely and then shrunk, against aliasing."""
    fine = side * int(np.clip(round(np.linalg.norm(to_picture[:, 0]) / side), 1, 3))
    steps = to_picture[:, :2] / fine
    affine = np.c_[steps, to_picture[:, 2] + steps.sum(axis=1) / 2 - 0.5]
    crop = cv2.warpAffine(picture, affine, (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
