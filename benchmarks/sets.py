"""Stairs, slopes and hills as triangles (n, 3, 3), laid along a way over the floor. It needs numpy alone."""

import numpy as np


def profile(corners: np.ndarray, start: np.ndarray, toward: np.ndarray, width: float = 8.0) -> np.ndarray:
    """A strip through `corners` (distance from `start`, height), level from side to side."""
    ahead = np.r_[(toward - start)[:2], 0] / np.linalg.norm((toward - start)[:2])
    line = np.r_[start[:2], 0] + corners[:, :1] * ahead + corners[:, 1:] * (0, 0, 1)
    return _triangles(line[:, None] + np.outer((-width / 2, width / 2), np.cross((0, 0, 1), ahead)))


def stairs(rise: float, tread: float = 0.3, count: int = 9, first: float = 0.7) -> np.ndarray:
    """The corners of a flight between two landings. It goes down if `rise` is negative."""
    steps = [(first + step * tread, (step + up) * rise) for step in range(count) for up in (0, 1)]
    return np.array([(-10, 0), *steps, (30, count * rise)])


def slope(degrees: float, length: float = 3.0, first: float = 0.7) -> np.ndarray:
    top = length * np.tan(np.radians(degrees))
    return np.array([(-10, 0), (first, 0), (first + length, top), (30, top)])


def hills(middle: np.ndarray, height: float = 0.15, size: float = 6.0, count: int = 120) -> np.ndarray:
    x, y = np.meshgrid(*(np.linspace(-size, size, count) + at for at in middle[:2]), indexing="ij")
    return _triangles(np.stack([x, y, height * (np.sin(1.7 * x) + np.cos(1.3 * y + 0.5 * x))], axis=-1))


def _triangles(grid: np.ndarray) -> np.ndarray:
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.concatenate([np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))])
