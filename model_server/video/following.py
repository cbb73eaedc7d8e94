"""Staying with one person, by place, size and the colours of clothes. These are thresholds, not a trained model."""

import math

import numpy as np

from ..arrays import Array
from ..errors import PoiseError
from ..motion import rotations as rot
from .sightings import Finder, Sighting, colours, likeness, radius_of

# Likeness at which a sighting is the same person with no search, after one, and after having been lost.
SURE, ALIKE, ALIKE_AGAIN = 0.85, 0.68, 0.78
# In radii of the person, and seconds.
JUMP, SPEED, SAME_PLACE = 0.35, 2.0, 0.3
SEARCH_EVERY, MEMORY, LONGEST_COAST = 0.2, 2.0, 1.0
TURNS, TUMBLE = np.radians([-75, 75]), 0.4
DOUBTFUL, LEAST_TRUST = (0.75, 0.92), 0.15  # shares of the usual visibility
DOUBT = 0.45  # likeness that a sighting with no visibility loses
LEAST_VISIBLE = 0.35  # the mean over the landmarks


class Follower:
    """Give it the pictures in order. `person` counts from the left; without one, the most prominent is followed."""

    def __init__(self, finder: Finder, person: int | None = None) -> None:
        self._finder, self._person = finder, person
        self.most_people = 0  # in one picture, until somebody is chosen
        self._region: Array | None = None
        self._seen_at = self._searched_at = self._previous_time = -np.inf
        self._velocity, self._colours, self._usual_visibility = np.zeros(2), np.zeros(0), 0.0

    def see(self, time: float, picture: Array) -> Sighting | None:
        if self._region is None:
            if found := self._choose(time, picture):
                self._region, self._colours = found.region, colours(picture, found)
                self._usual_visibility = float(found.visibility.mean())
        else:
            gap = time - self._seen_at
            expected = self._region + self._velocity * min(gap, LONGEST_COAST)
            if found := self._follow(time, picture, expected):
                # A poor sighting gives a poor region, and that a poorer sighting. So it counts for little.
                trust = np.interp(found.visibility.mean() / self._usual_visibility, DOUBTFUL, (LEAST_TRUST, 1))
                region, step = _blended(expected, found.region, float(trust)), min(gap, SEARCH_EVERY)
                self._velocity += step / SEARCH_EVERY * ((region[0] - self._region[0]) / gap - self._velocity)
                self._colours += trust * step / MEMORY * (colours(picture, found) - self._colours)
                self._usual_visibility += step / MEMORY * (found.visibility.mean() - self._usual_visibility)
                self._region = region
        self._previous_time, self._seen_at = time, time if found else self._seen_at
        return found

    def require_somebody(self, video: object) -> None:
        if self._region is not None:
            return
        if self.most_people:
            raise PoiseError(
                f"There is no person {self._person} in {video}: it shows at most {self.most_people} at once. "
                "Count from the left, or let Poise choose."
            )
        raise PoiseError(f"No person was found in {video}. Film the whole body, well lit and large in the picture.")

    def _choose(self, time: float, picture: Array) -> Sighting | None:
        people = self._search(time, picture)
        self.most_people = max(self.most_people, len(people))
        if len(people) < (self._person or 1):
            return None
        if self._person:
            return sorted(people, key=lambda one: one.region[0, 0])[self._person - 1]
        return max(people, key=lambda one: _prominence(one, picture))

    def _follow(self, time: float, picture: Array, expected: Array) -> Sighting | None:
        gap, was_seen = time - self._seen_at, self._seen_at == self._previous_time
        radius = radius_of(expected)

        def score(seen: Sighting) -> float:
            """Likeness, less what doubt, or a change of place or size, takes from it."""
            strayed = math.dist(seen.region[0], expected[0]) / radius / (JUMP + SPEED * gap)
            grown = abs(math.log(seen.radius / radius)) / (JUMP + gap / 2)
            doubt = max(1 - float(seen.visibility.mean()) / self._usual_visibility, 0)
            penalty = DOUBT * doubt + 0.05 * min(strayed, 1) + max(strayed - 1, 0) + max(grown - 1, 0)
            return likeness(colours(picture, seen), self._colours) - penalty

        near = self._finder.look(picture, expected) if was_seen else self._settled(picture, expected)
        if near is not None and score(near) > SURE:
            return near
        # In a flip, the body turns faster than its region follows.
        turned = (self._settled(picture, _turned(expected, angle)) for angle in (TURNS if gap < TUMBLE else ()))
        best = max(filter(None, [near, *turned, *self._search(time, picture)]), key=score, default=None)
        return best if best and score(best) > (ALIKE if gap < SEARCH_EVERY else ALIKE_AGAIN) else None

    def _search(self, time: float, picture: Array) -> list[Sighting]:
        """Everybody in the picture; nobody if the last search was a moment ago, since one costs many looks."""
        if time - self._searched_at < SEARCH_EVERY:
            return []
        self._searched_at = time
        people: list[Sighting] = []
        for region in self._finder.regions(picture):
            if _is_new(region, people) and (seen := self._settled(picture, region)) and _is_new(seen.region, people):
                people.append(seen)
        return people

    def _settled(self, picture: Array, region: Array) -> Sighting | None:
        """A second look, where the first says that the person is."""
        seen = self._finder.look(picture, region)
        seen = seen and self._finder.look(picture, seen.region)
        return seen if seen and seen.visibility.mean() > LEAST_VISIBLE else None


def _blended(region: Array, other: Array, share: float) -> Array:
    """Its size follows least readily: a region that has shrunk onto one limb never sees the body again."""
    middle, top = region + share * (other - region)
    radius = radius_of(region) + share**2 * (radius_of(other) - radius_of(region))
    return np.array([middle, middle + (top - middle) * radius / radius_of(np.array([middle, top]))])


def _turned(region: Array, angle: float) -> Array:
    return region[0] + (region - region[0]) @ rot.about_z(angle)[:2, :2]


def _is_new(region: Array, people: list[Sighting]) -> bool:
    return all(abs(region - one.region).max() > SAME_PLACE * max(one.radius, radius_of(region)) for one in people)


def _prominence(seen: Sighting, picture: Array) -> float:
    """Large, whole and near the middle."""
    size = np.array(picture.shape[1::-1])
    inside = ((seen.pixels >= 0) & (seen.pixels < size)).all(axis=1)
    off_middle = abs(seen.region[0, 0] / size[0] - 0.5)
    return float(seen.radius * (seen.visibility * inside).mean() * (1 - off_middle))
