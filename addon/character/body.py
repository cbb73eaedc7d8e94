"""The mannequin's shape: stiff shells on ball joints, with a supple waist, neck and soles.

Shells turn about the centres of their balls, so no pose pinches or tears the surface.
"""

from dataclasses import replace
from itertools import pairwise

from ...model_server.rigs import roles
from . import bones, face
from .parts import ACCENT, JOINT, SHELL, Part, stiff, supple
from .surfaces import Surface, ball, capsule, loft


def parts() -> list[Part]:
    arm = [replace(part, surface=_lowered(part.surface)) for part in (*_arm(), *_hand())]
    left = [stiff(capsule((0.07, 0.015, 1.415), bones.SHOULDER, (0.04, 0.044)), JOINT, "shoulder.L"), *arm, *_leg()]
    return [*_torso(), *_head(), *left, *(part.mirrored() for part in left)]


def _lowered(surface: Surface) -> Surface:
    return Surface(bones.lower_arm(surface.rings.reshape(-1, 3)).reshape(surface.rings.shape))


def _torso() -> list[Part]:
    pelvis = loft("z", [
        (0, 0.005, 0.838, 0.026, 0.04), (0, 0.006, 0.86, 0.042, 0.08), (0, 0.01, 0.91, 0.095, 0.104),
        (0, 0.008, 0.965, 0.158, 0.106), (0, 0.002, 1.005, 0.152, 0.098), (0, 0, 1.042, 0.136, 0.092),
        (0, 0, 1.046, 0.122, 0.08),
    ], around=32, square=2.3)  # fmt: skip
    pelvis = pelvis.pushed((0.06, 0.09, 0.93), (0.055, 0.06, 0.06), (0.004, 0.016, -0.008))
    pelvis = pelvis.pushed((0, -0.09, 1.045), (0.08, 0.07, 0.04), (0, 0, -0.022))
    waist = loft("z", [
        (0, 0, 0.98, 0.11, 0.07), (0, 0, 1.02, 0.132, 0.088), (0, -0.004, 1.07, 0.118, 0.083),
        (0, -0.006, 1.13, 0.11, 0.08), (0, -0.004, 1.2, 0.122, 0.09), (0, 0, 1.29, 0.125, 0.092),
    ], around=24, square=2.2)  # fmt: skip
    chest = loft("z", [
        (0, 0, 1.152, 0.1, 0.072), (0, 0, 1.156, 0.122, 0.091), (0, -0.002, 1.22, 0.134, 0.102),
        (0, -0.002, 1.31, 0.158, 0.116), (0, 0.004, 1.38, 0.164, 0.11), (0, 0.014, 1.44, 0.166, 0.084),
        (0, 0.02, 1.472, 0.135, 0.062), (0, 0.024, 1.498, 0.06, 0.05),
    ], around=40, rings=30, square=2.4)  # fmt: skip
    chest = chest.pushed((0, -0.1, 1.15), (0.065, 0.07, 0.07), (0, -0.008, 0.056))
    chest = chest.pushed((0.07, -0.11, 1.345), (0.055, 0.05, 0.05), (0, -0.014, -0.004))
    chest = chest.pushed((0.07, 0.11, 1.37), (0.045, 0.05, 0.07), (0, 0.01, 0))
    chest = chest.pushed((0, -0.035, 1.49), (0.045, 0.035, 0.04), (0, 0, -0.02))
    return [
        stiff(pelvis, SHELL, "hips"),
        supple(waist, JOINT, "z", {"hips": 1.0, "spine": 1.075, "spine.1": 1.125, "chest": 1.2}),
        stiff(chest, SHELL, "chest"),
    ]


def _head() -> list[Part]:
    neck = loft("z", [
        (0, 0.022, 1.44, 0.06, 0.05), (0, 0.02, 1.48, 0.05, 0.048), (0, 0.014, 1.52, 0.041, 0.043),
        (0, 0.008, 1.57, 0.042, 0.045), (0, 0.005, 1.62, 0.045, 0.048),
    ], rings=14)  # fmt: skip
    skull = loft("z", [
        (0, -0.062, 1.522, 0.022, 0.022), (0, -0.045, 1.54, 0.048, 0.052), (0, -0.018, 1.58, 0.066, 0.08),
        (0, -0.004, 1.63, 0.076, 0.098), (0, 0, 1.68, 0.08, 0.102), (0, 0.003, 1.728, 0.068, 0.086),
        (0, 0.005, 1.753, 0.034, 0.044),
    ], around=32, rings=26, square=2.15)  # fmt: skip
    visor = loft("z", [
        (0, -0.04, 1.624, 0.05, 0.05), (0, -0.036, 1.626, 0.071, 0.068), (0, -0.034, 1.645, 0.076, 0.074),
        (0, -0.033, 1.664, 0.076, 0.072), (0, -0.036, 1.666, 0.05, 0.05),
    ], around=32, rings=14, square=2.2)  # fmt: skip
    return [
        supple(neck, JOINT, "z", {"chest": 1.46, "neck": 1.52, "head": 1.6}),
        *face.parts(skull, visor),
    ]


def _arm() -> list[Part]:
    upper = loft("x", [
        (0.2, 0.015, 1.418, 0.046, 0.046), (0.203, 0.015, 1.419, 0.061, 0.059), (0.24, 0.015, 1.419, 0.06, 0.057),
        (0.29, 0.017, 1.415, 0.049, 0.044), (0.35, 0.018, 1.415, 0.052, 0.045), (0.42, 0.023, 1.415, 0.041, 0.038),
        (0.452, 0.025, 1.415, 0.038, 0.037), (0.455, 0.025, 1.415, 0.028, 0.028),
    ], rings=24)  # fmt: skip
    upper = upper.pushed((0.2, 0.015, 1.48), (0.05, 0.07, 0.06), (-0.04, 0, -0.002))
    fore = loft("x", [
        (0.484, 0.025, 1.415, 0.027, 0.027), (0.487, 0.025, 1.415, 0.036, 0.035), (0.54, 0.023, 1.415, 0.046, 0.041),
        (0.61, 0.019, 1.415, 0.036, 0.031), (0.68, 0.016, 1.415, 0.028, 0.022), (0.714, 0.015, 1.415, 0.028, 0.021),
        (0.716, 0.015, 1.415, 0.02, 0.015),
    ])  # fmt: skip
    return [
        stiff(ball(bones.SHOULDER, 0.052), JOINT, "upper_arm.L"),
        stiff(upper, SHELL, "upper_arm.L"),
        stiff(ball(bones.ELBOW, 0.034), JOINT, "forearm.L"),
        stiff(fore, SHELL, "forearm.L"),
        stiff(ball(bones.WRIST, 0.022, around=16), JOINT, "hand.L"),
    ]


def _hand() -> list[Part]:
    palm = loft("x", [
        (0.733, 0.015, 1.415, 0.02, 0.013), (0.737, 0.015, 1.414, 0.03, 0.019), (0.77, 0.015, 1.413, 0.041, 0.019),
        (0.805, 0.015, 1.416, 0.042, 0.014), (0.818, 0.012, 1.416, 0.038, 0.011),
    ], rings=14, square=2.8)  # fmt: skip
    hand = [stiff(palm, SHELL, "hand.L")]
    for name, joints in bones.FINGERS.items():
        radii = {"thumb": (0.016, 0.0115, 0.0102, 0.009), "little": (0.0088, 0.008, 0.0074, 0.0068)}.get(
            name, (0.0098, 0.009, 0.0082, 0.0074)
        )
        for bone, ends, taper in zip(roles.finger(name, "L"), pairwise(joints), pairwise(radii), strict=True):
            hand.append(stiff(capsule(*ends, taper, around=8), JOINT, bone))
    return hand


def _leg() -> list[Part]:
    thigh = loft("z", [
        (0.092, -0.012, 0.524, 0.038, 0.04), (0.092, -0.012, 0.528, 0.049, 0.052), (0.093, -0.012, 0.58, 0.055, 0.06),
        (0.096, -0.01, 0.69, 0.072, 0.08), (0.097, -0.004, 0.8, 0.082, 0.089), (0.098, 0, 0.885, 0.079, 0.084),
        (0.098, 0, 0.9, 0.064, 0.068),
    ], around=24)  # fmt: skip
    thigh = thigh.pushed((0.175, 0, 0.9), (0.07, 0.09, 0.06), (0, 0, 0.045))
    shin = loft("z", [
        (0.092, 0.015, 0.1, 0.024, 0.026), (0.092, 0.015, 0.103, 0.032, 0.036), (0.092, 0.014, 0.16, 0.03, 0.034),
        (0.093, 0.014, 0.26, 0.043, 0.046), (0.094, 0.014, 0.37, 0.06, 0.066), (0.092, -0.002, 0.44, 0.05, 0.055),
        (0.092, -0.01, 0.483, 0.048, 0.05), (0.092, -0.01, 0.487, 0.037, 0.038),
    ], around=24, rings=24)  # fmt: skip
    shoe = loft("y", [
        (0.09, -0.196, 0.02, 0.022, 0.01), (0.092, -0.18, 0.022, 0.04, 0.018), (0.095, -0.125, 0.025, 0.05, 0.022),
        (0.094, -0.075, 0.034, 0.044, 0.031), (0.092, -0.02, 0.047, 0.038, 0.044), (0.092, 0.03, 0.04, 0.038, 0.037),
        (0.092, 0.062, 0.037, 0.034, 0.034), (0.092, 0.072, 0.032, 0.022, 0.024),
    ], rings=26, square=2.7)  # fmt: skip
    sole = loft("y", [
        (0.09, -0.2, 0.007, 0.022, 0.007), (0.092, -0.183, 0.007, 0.042, 0.007), (0.095, -0.125, 0.007, 0.052, 0.007),
        (0.094, -0.075, 0.007, 0.046, 0.007), (0.092, -0.02, 0.007, 0.038, 0.007), (0.092, 0.03, 0.007, 0.04, 0.007),
        (0.092, 0.064, 0.007, 0.036, 0.007), (0.092, 0.075, 0.007, 0.022, 0.007),
    ], around=16, rings=26, square=5)  # fmt: skip
    ball_of_foot = {"toe.L": -0.14, "foot.L": -0.1}
    return [
        stiff(ball(bones.HIP, 0.074, around=24), JOINT, "thigh.L"),
        stiff(thigh, SHELL, "thigh.L"),
        stiff(ball(bones.KNEE, 0.047), JOINT, "shin.L"),
        stiff(shin, SHELL, "shin.L"),
        stiff(ball(bones.ANKLE, 0.032, around=16), JOINT, "foot.L"),
        supple(shoe, SHELL, "y", ball_of_foot),
        supple(sole, ACCENT, "y", ball_of_foot),
    ]
