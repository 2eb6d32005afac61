"""Webots' two Kheperas in the plane, with figures taken from their PROTOs. Points are complex."""

import cmath
import math
import random

WHEEL_RADIUS = 0.0075
RADII = {"Khepera1": 0.0285, "Khepera2": 0.032}
SENSORS = {
    "Khepera1": (
        (12 + 24.5j, 21 + 18.5j, 27 + 7.5j, 27 - 7.5j, 21 - 18.5j, 12 - 24.5j, -26 - 9j, -26 + 9j),
        (85, 45, 0, 0, -45, -85, 180, 180),
    ),
    "Khepera2": (
        (15 + 27j, 22 + 21j, 29 + 7j, 29 - 7j, 22 - 21j, 15 - 27j, -29 - 7j, -29 + 7j),
        (63.23, 34.09, -0.05, -0.05, -35.82, -68.47, -179.95, -179.95),
    ),
}


def cross(a, b):
    return (a.conjugate() * b).imag


def nearest(point, a, b):
    return a + (b - a) * min(max(((point - a) / (b - a)).real, 0), 1)


class Body:
    def __init__(self, scene):
        self.scene = scene
        self.walls = [(complex(*wall[:2]), complex(*wall[2:])) for wall in scene["walls"]]
        self.place, self.heading = complex(*scene["start"][:2]), scene["start"][2]
        self.speeds = [0.0, 0.0]
        self.contacts = []
        self.random = random.Random(0)
        self._near, self._centre = [], complex(math.inf)

    def near(self):
        if abs(self.place - self._centre) > 0.03:
            self._centre = at = self.place
            self._near = [wall for wall in self.walls if abs(nearest(at, *wall) - at) < 0.12]
        return self._near

    def advance(self, targets, seconds):
        kinematic, lag = self.scene["kinematic"], self.scene.get("lag", 0)
        means = []
        for wheel, target in enumerate(targets):
            gap = target - self.speeds[wheel]
            if kinematic:
                self.speeds[wheel] += max(-10 * seconds, min(10 * seconds, gap))
                means.append(self.speeds[wheel])
            else:
                left_over = math.exp(-seconds / lag) if lag else 0
                self.speeds[wheel] = target - gap * left_over
                means.append(target - gap * lag / seconds * (1 - left_over))
        left, right = (speed * WHEEL_RADIUS * seconds for speed in means)
        turn = (right - left) / (0.0541202 if kinematic else self.scene.get("track", 0.052))
        self.place += cmath.rect((left + right) / 2, self.heading + turn / 2)
        self.heading += turn
        self.contacts = []
        for wall in self.near():
            point = nearest(self.place, *wall)
            if abs(self.place - point) < RADII[self.scene["proto"]]:
                self.place = point + cmath.rect(
                    RADII[self.scene["proto"]], cmath.phase(self.place - point)
                )
                self.contacts.append(point)

    def reading(self, index):
        mounts, angles = SENSORS[self.scene["proto"]]
        root = self.place + mounts[index] / 1000 * cmath.rect(1, self.heading)
        ray = cmath.rect(1, self.heading + math.radians(angles[index]))
        distance = math.inf
        for a, b in self.near():
            slant = cross(ray, b - a)
            if (
                slant
                and 0 <= cross(a - root, ray) / slant <= 1
                and cross(a - root, b - a) / slant >= 0
            ):
                distance = min(distance, cross(a - root, b - a) / slant)
        share = min(1, distance / (0.05 * self.scene["reflection"]))
        return 1023 * (1 - share) * (1 + 0.01 * share * self.random.gauss(0, 1))
