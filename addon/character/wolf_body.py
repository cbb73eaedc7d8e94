"""The wolf's shape: one supple coat from nose to tail, on legs that are stiff shells on ball joints."""

from itertools import pairwise

import numpy as np

from .bones import Point
from .parts import ACCENT, COAT, JOINT, SHELL, Part, stiff, supple
from .surfaces import capsule, loft
from .wolf_bones import BACKBONE, BACKBONE_NAMES, FRONT, HIND, TAIL, TAIL_NAMES


def parts() -> list[Part]:
    left = [*_side_of_head(), *_front_leg(), *_hind_leg()]
    return [*_trunk(), *_head(), *_tail(), *left, *(part.mirrored() for part in left)]


def _stations(names: tuple[str, ...], joints: tuple[Point, ...]) -> dict[str, float]:
    """The middle of each bone along Y, in rising order."""
    middles = {name: (head[1] + tail[1]) / 2 for name, (head, tail) in zip(names, pairwise(joints), strict=True)}
    return dict(sorted(middles.items(), key=lambda item: item[1]))


def _trunk() -> list[Part]:
    coat = loft("y", [
        (0, -0.585, 0.825, 0.06, 0.06), (0, -0.55, 0.81, 0.098, 0.1), (0, -0.48, 0.762, 0.112, 0.135),
        (0, -0.4, 0.68, 0.118, 0.175), (0, -0.3, 0.625, 0.118, 0.205), (0, -0.17, 0.595, 0.128, 0.2),
        (0, -0.03, 0.61, 0.122, 0.162), (0, 0.11, 0.655, 0.092, 0.112), (0, 0.24, 0.67, 0.088, 0.1),
        (0, 0.37, 0.655, 0.1, 0.108), (0, 0.45, 0.65, 0.07, 0.085), (0, 0.475, 0.66, 0.03, 0.04),
    ], around=28, rings=48, square=2.1)  # fmt: skip
    bib = loft("y", [
        (0, -0.61, 0.765, 0.03, 0.02), (0, -0.56, 0.745, 0.066, 0.05), (0, -0.49, 0.675, 0.078, 0.085),
        (0, -0.41, 0.57, 0.066, 0.11), (0, -0.31, 0.48, 0.06, 0.085), (0, -0.17, 0.445, 0.066, 0.06),
        (0, -0.04, 0.485, 0.06, 0.045), (0, 0.06, 0.54, 0.03, 0.025),
    ], rings=32)  # fmt: skip
    stations = _stations(BACKBONE_NAMES, BACKBONE) | {"head": -0.56}
    return [supple(coat, COAT, "y", stations), supple(bib, SHELL, "y", stations)]


def _head() -> list[Part]:
    skull = loft("y", [
        (0, -0.805, 0.798, 0.014, 0.012), (0, -0.78, 0.802, 0.024, 0.02), (0, -0.71, 0.812, 0.032, 0.028),
        (0, -0.675, 0.826, 0.046, 0.046), (0, -0.635, 0.84, 0.076, 0.068), (0, -0.57, 0.84, 0.094, 0.078),
        (0, -0.51, 0.83, 0.074, 0.07), (0, -0.49, 0.825, 0.035, 0.04),
    ], around=24, rings=28, square=2.2)  # fmt: skip
    muzzle = loft("y", [
        (0, -0.812, 0.785, 0.016, 0.012), (0, -0.795, 0.786, 0.031, 0.02), (0, -0.72, 0.79, 0.04, 0.023),
        (0, -0.66, 0.795, 0.06, 0.034), (0, -0.6, 0.8, 0.092, 0.044), (0, -0.555, 0.8, 0.085, 0.035),
    ], square=2.3)  # fmt: skip
    jaw = loft("y", [
        (0, -0.792, 0.76, 0.012, 0.007), (0, -0.775, 0.759, 0.023, 0.012), (0, -0.7, 0.76, 0.031, 0.016),
        (0, -0.63, 0.765, 0.048, 0.024), (0, -0.585, 0.775, 0.04, 0.02),
    ], around=16, rings=14)  # fmt: skip
    nose = capsule((-0.005, -0.806, 0.802), (0.005, -0.806, 0.802), (0.015, 0.015), around=12)
    return [
        stiff(skull, COAT, "head"),
        stiff(muzzle, SHELL, "head"),
        stiff(nose, JOINT, "head"),
        stiff(jaw, SHELL, "jaw"),
    ]


def _side_of_head() -> list[Part]:
    ear = loft("z", [
        (0.05, -0.555, 0.87, 0.03, 0.02), (0.057, -0.555, 0.91, 0.04, 0.022), (0.066, -0.56, 0.96, 0.024, 0.012),
        (0.072, -0.562, 1.0, 0.004, 0.003),
    ], around=12, rings=12)  # fmt: skip
    eye = capsule((0.032, -0.672, 0.849), (0.045, -0.657, 0.856), (0.009, 0.01), around=12)
    return [stiff(ear, JOINT, "ear.L"), stiff(eye, ACCENT, "head")]


def _tail() -> list[Part]:
    radii = (0.03, 0.038, 0.056, 0.07, 0.066, 0.044, 0.006)
    sections = [(*joint, 0.85 * radius, radius) for joint, radius in zip(TAIL, radii, strict=True)]
    tip = loft("y", [(0, 0.83, 0.508, 0.04, 0.048), (*TAIL[-2], 0.044, 0.052), (0, 0.92, 0.476, 0.024, 0.028),
                     (0, 0.975, 0.466, 0.003, 0.003)], around=16, rings=12)  # fmt: skip
    stations = {"hips": TAIL[0][1] - 0.02} | _stations(TAIL_NAMES, TAIL)
    return [supple(loft("y", sections, around=16, rings=30), COAT, "y", stations), supple(tip, JOINT, "y", stations)]


def _front_leg() -> list[Part]:
    blade, shoulder, elbow, wrist, paw, _ = FRONT
    return [
        stiff(capsule(blade, shoulder, (0.06, 0.052)), COAT, "front_girdle.L"),
        stiff(capsule(shoulder, elbow, (0.052, 0.04)), COAT, "front_leg.1.L"),
        stiff(capsule(elbow, wrist, (0.039, 0.023)), COAT, "front_leg.2.L"),
        stiff(capsule(wrist, paw, (0.025, 0.022)), SHELL, "front_leg.3.L"),
        _paw(paw, "front_paw.L"),
    ]


def _hind_leg() -> list[Part]:
    _, knee, hock, paw, _ = HIND
    thigh = loft("z", [
        (0.09, 0.275, 0.37, 0.022, 0.03), (0.09, 0.283, 0.41, 0.042, 0.064), (0.088, 0.315, 0.5, 0.054, 0.104),
        (0.08, 0.345, 0.6, 0.06, 0.118), (0.066, 0.35, 0.69, 0.052, 0.095), (0.05, 0.35, 0.735, 0.025, 0.045),
    ])  # fmt: skip
    calf = np.add(knee, (0, 0.018, 0.006)).tolist()
    return [
        stiff(thigh, COAT, "hind_leg.1.L"),
        stiff(capsule(calf, hock, (0.046, 0.024)), COAT, "hind_leg.2.L"),
        stiff(capsule(hock, paw, (0.026, 0.022)), SHELL, "hind_leg.3.L"),
        _paw(paw, "hind_paw.L"),
    ]


def _paw(joint: Point, bone: str) -> Part:
    x, y, _ = joint
    sections = [(x, y + ahead, half, wide, half) for ahead, wide, half in (
        (-0.078, 0.018, 0.012), (-0.066, 0.034, 0.021), (-0.025, 0.038, 0.027), (0.012, 0.028, 0.028),
        (0.026, 0.015, 0.018),
    )]  # fmt: skip
    return stiff(loft("y", sections, around=16, rings=14, square=2.5), SHELL, bone)
