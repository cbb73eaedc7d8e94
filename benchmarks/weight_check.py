"""The physics pass on four keyed shots, judged by MuJoCo on the bones that Blender evaluates.

    python benchmarks/weight_check.py [--sheets FOLDER]

It needs bpy, scipy, mujoco and Pillow. Each figure is given for the character's own segment masses, and for
cylinders of even density that the solver knows nothing of. The exit status is 1 if one of the first is over its limit.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from contact_sheet import Row, draw_sheet
from retarget_slide import ROOT, load_poise

FLIGHT, WHOLE, BEND = slice(18, 34), slice(1, -1), slice(24, 48)
RADIUS = 3.5  # of the running turn's track


def lean_into_turn(seen: Any) -> float:
    """Degrees by which the line from the track to the centre of mass tilts toward the middle of the bend."""
    inward = RADIUS - np.hypot(*(seen.centre[BEND, :2] - (RADIUS, 0)).T)
    return float(np.degrees(np.arctan2(inward.mean(), seen.centre[BEND, 2].mean())))


# For each shot: the figure, how to measure it, whether it is good enough after and before, and the view.
CASES: dict[str, tuple[str, Any, Any, Any]] = {
    "backflip": (
        "spread of angular momentum, %",
        lambda x: 100 * x.momentum_spread(FLIGHT),
        lambda x, _: x < 3,
        "side",
    ),
    "toppling_lean": (
        "pressure outside the feet, cm",
        lambda x: 100 * x.outside_feet(WHOLE),
        lambda x, _: x < 0,
        "side",
    ),
    "stiff_landing": ("peak force, body weights", lambda x: np.nanmax(x.force[:, 2]), lambda x, y: x < y / 2, "side"),
    "running_turn": ("lean, degrees (20.7 would balance)", lean_into_turn, lambda x, _: x > 15, (75, 0)),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sheets", type=Path, help="a folder for contact sheets")
    folder, poise, failed = parser.parse_args().sheets, load_poise(), False
    sys.path.append(str(ROOT / "tests"))
    import weighed_shots

    for name, (label, measure, is_good, view) in CASES.items():
        rig, figures, rows = getattr(weighed_shots, name)(), [], []
        for stage in ("Keyed", "Physics"):
            notes = poise.physics(rig).notes if figures else ()
            figures.append([measure(weighed_shots.dynamics(rig, capsules=other)) for other in (False, True)])
            rows.append(Row.of(stage, weighed_shots.motion_of(rig)))
        (before, other_before), (after, other_after) = figures
        print(
            f"{name}: {label}: {before:.1f} -> {after:.1f}; cylinders {other_before:.1f} -> {other_after:.1f}", *notes
        )
        failed |= not is_good(after, before)
        if folder:
            draw_sheet(folder / f"{name}.png", rows, view=view, columns=14, height=220, follow=True)
    return int(failed)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)
