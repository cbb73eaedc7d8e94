"""Capture against a known truth, beside MediaPipe's own result. It needs the extra `video`, and no bpy.

    python benchmarks/capture_accuracy.py --shots SHOTS --cameras POSE2SIM --cache FOLDER --sheets FOLDER

SHOTS is what capture_shots.py made. The twelve joints of the limbs are compared, in centimetres:
  aligned  after the best turn, shift and scale for each frame
  world    after one turn about the vertical, shift and scale for the whole shot, so travel and lean count
  slide    the speed of an ankle, a second, while the true one stands
MediaPipe is run as its own manual says, with its smoothing. It gives no travel, so each frame is put where its pixels
say, through the true lens and camera. Poise is told neither. The exit status is 1 if a limit is missed.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from capture_truth import JOINTS, LANDMARKS, Truth, filmed, triangulated
from contact_sheet import Row, draw_sheet
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))
from model_server.steps import finish
from model_server.video.landmarks import Landmarks, load_landmarks, save_landmarks
from model_server.video.performance import perform

MOST_ERROR, MOST_SLIDE_SHARE = 7.0, 1 / 3
STANDING = 0.15  # metres a second
TUNING_CAMERA = "cam01"
PARENTS = [1, -1, 0, 1, 2, 3, 0, 1, 6, 7, 8, 9]


def watched(video: Path, cache: Path) -> Landmarks:
    if not (path := cache / f"{video.stem}.npz").exists():
        from model_server.video.watching import watch

        save_landmarks(path, finish(watch(video)))
    return load_landmarks(path)


def mediapipe_alone(video: Path, cache: Path) -> np.ndarray:
    """(frames, JOINTS, 5): pixels, then metres from the hips. NaN where it finds nobody."""
    if not (path := cache / f"{video.stem}.alone.npy").exists():
        from mediapipe.python.solutions.pose import Pose

        from model_server.video.frames import Video

        rows = []
        with Video(video) as opened, Pose() as pose:
            for _, picture in opened.pictures():
                found, (height, width) = pose.process(picture), picture.shape[:2]
                rows.append(np.full((33, 5), np.nan))
                if found.pose_landmarks:
                    pairs = zip(found.pose_landmarks.landmark, found.pose_world_landmarks.landmark, strict=True)
                    rows[-1][:] = [(at.x * width, at.y * height, point.x, point.y, point.z) for at, point in pairs]
        np.save(path, np.array(rows)[:, LANDMARKS])
    return np.load(path)


def placed(alone: np.ndarray, truth: Truth, size: tuple[int, int]) -> np.ndarray:
    rays = np.concatenate([(alone[..., :2] - np.array(size) / 2) / truth.focal, np.ones_like(alone[..., :1])], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    across = np.nan_to_num(np.eye(3) - rays[..., None] * rays[..., None, :])
    shifts = np.linalg.solve(across.sum(axis=1) + 1e-9 * np.eye(3), (across @ alone[..., 2:, None]).sum(axis=1))
    return (alone[..., 2:] - shifts[:, None, :, 0]) @ truth.camera.swapaxes(1, 2)


def aligned(points: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, float]:
    """Each frame on its goal, and the usual scale."""
    points, middle = points - points.mean(axis=1, keepdims=True), goal.mean(axis=1, keepdims=True)
    left, _, right = np.linalg.svd(points.swapaxes(1, 2) @ (goal - middle))
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    points = points @ left @ right
    scales = (points * (goal - middle)).sum(axis=(1, 2)) / (points**2).sum(axis=(1, 2))
    return points * scales[:, None, None] + middle, float(np.median(scales))


def in_world(points: np.ndarray, goal: np.ndarray, scale: float) -> np.ndarray:
    points, middle = scale * (points - points.mean(axis=(0, 1))), goal.mean(axis=(0, 1))
    flat, wanted = points[..., 0] + 1j * points[..., 1], (goal - middle) @ (1, 1j, 0)
    flat = flat * np.exp(1j * np.angle((wanted * flat.conj()).sum()))
    return np.stack([flat.real, flat.imag, points[..., 2]], axis=-1) + middle


def measured(points: np.ndarray, truth: Truth) -> tuple[list[float], np.ndarray]:
    """The three figures, over the frames that have points, and the points in the truth's world."""
    has, world = np.isfinite(points).all(axis=(1, 2)), points.copy()
    goal = truth.joints[has]
    fitted, scale = aligned(points[has], goal)
    world[has] = in_world(points[has], goal, scale)
    own, true = (np.linalg.norm(np.diff(at[:, -2:, :2], axis=0), axis=-1) * truth.fps for at in (world, truth.joints))
    errors = [np.linalg.norm(at - goal, axis=-1).mean() for at in (fitted, world[has])]
    return [100 * value for value in (*errors, np.nanmean(own[true < STANDING]), true[true < STANDING].mean())], world


def sheet(path: Path, video: Path, truth: Truth, rows: dict[str, np.ndarray], columns: int = 10) -> None:
    """The video's frames over the figures, seen from the camera and from its side."""
    from model_server.video.frames import Video

    forward, floor = truth.camera[len(truth.camera) // 2, :, 2], truth.joints[:, -2:, 2].min() - 0.09
    figures = [Row(label, np.nan_to_num(points), PARENTS, JOINTS, floor) for label, points in rows.items()]
    shown, parts = np.linspace(0, len(truth.joints) - 1, columns).round(), []
    for turn in (0, 90):
        view = (np.degrees(np.arctan2(-forward[0], forward[1])) + turn, 0)
        parts.append(Image.open(draw_sheet(path, figures, view=view, columns=columns, follow=True)).convert("RGB"))
    with Video(video) as opened:
        frames = [Image.fromarray(picture) for at, (_, picture) in enumerate(opened.pictures()) if at in shown]
    cell = parts[0].width // columns
    frames = [frame.resize((cell, cell * frame.height // frame.width)) for frame in frames]
    whole = Image.new("RGB", (max(part.width for part in parts), frames[0].height + 2 * parts[0].height), "white")
    for column, frame in enumerate(frames):
        whole.paste(frame, (column * cell, 0))
    for place, part in enumerate(parts):
        whole.paste(part, (0, frames[0].height + place * part.height))
    whole.save(path)


def cases(arguments: Any) -> dict[str, list[tuple[Path, Truth]]]:
    found = {}
    if arguments.shots:
        videos = sorted(arguments.shots.glob(f"{arguments.split}*.mp4"))
        sizes = [watched(video, arguments.cache).size for video in videos]
        truths = [filmed(video.with_suffix(".truth.npz"), size[0]) for video, size in zip(videos, sizes, strict=True)]
        found["filmed clips"] = list(zip(videos, truths, strict=True))
    if arguments.cameras and arguments.split != "unseen":
        videos = sorted(arguments.cameras.glob("cam*.mp4"))
        truths = triangulated(arguments.cameras / "Calib.qca.txt", [watched(one, arguments.cache) for one in videos])
        pairs = zip(videos, truths, strict=True)
        found["real cameras"] = [
            pair for pair in pairs if (pair[0].stem == TUNING_CAMERA) == (arguments.split == "val")
        ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("shots", "cameras", "cache", "sheets"):
        parser.add_argument(f"--{name}", type=Path, required=name == "cache")
    parser.add_argument("--split", choices=("val", "test", "unseen"), default="test")
    arguments, missed = parser.parse_args(), False
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(f"{'':36}{'Poise: aligned':>14}  world  slide {'MediaPipe: aligned':>20}  world  slide  true slide")
    for name, group in cases(arguments).items():
        table = []
        for video, truth in group:
            landmarks = watched(video, arguments.cache)
            motion = finish(perform(landmarks, truth.fps)).motion
            ours = motion.resampled(landmarks.times).positions[:, [motion.skeleton.index[name] for name in JOINTS]]
            (own, ours), (other, alone) = (
                measured(points, truth)
                for points in (ours, placed(mediapipe_alone(video, arguments.cache), truth, landmarks.size))
            )
            table.append(own[:3] + other)
            print("{:36}{:14.1f}{:7.1f}{:7.1f}{:21.1f}{:7.1f}{:7.1f}{:12.1f}".format(video.stem, *table[-1]))
            if arguments.sheets:
                rows = {"Truth": truth.joints, "Poise": ours, "MediaPipe": alone}
                sheet(arguments.sheets / f"{video.stem}.png", video, truth, rows)
        mean = np.mean(table, axis=0)
        print("{:36}{:14.1f}{:7.1f}{:7.1f}{:21.1f}{:7.1f}{:7.1f}{:12.1f}".format(f"MEAN of {name}", *mean))
        missed |= not (mean[0] < min(MOST_ERROR, mean[3]) and mean[2] < MOST_SLIDE_SHARE * mean[5])
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
