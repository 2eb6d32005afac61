"""A robot in the plane, with sensors as WbDistanceSensor.cpp has them. Points are complex."""

import base64
import cmath
import math
import random
from itertools import pairwise

SONAR_CONE = math.pi / 8
UNSEEN = 0.01  # the finish of what lies below the rays


def cross(a, b):
    return a.real * b.imag - a.imag * b.real


def nearest(point, a, b):
    return a + (b - a) * min(max(((point - a) / (b - a)).real, 0), 1)


def look_up(table, distance):
    """The value and the noise, which are linear between rows and level beyond the ends."""
    for (near, *first), (far, *second) in pairwise(table):
        if distance < far:
            share = max(distance - near, 0) / (far - near)
            return [a + share * (b - a) for a, b in zip(first, second, strict=True)]
    return table[-1][1:]


class PlanarRobot:
    """`place` is the middle of its axle."""

    def __init__(self, scene):
        self.scene = scene
        self.walls = [
            (complex(*wall[:2]), complex(*wall[2:4]), scene.get("reflection", wall[4]))
            for wall in scene["walls"]
        ]
        self.discs = [(complex(x, y), radius) for x, y, radius in scene["discs"]]
        self.size = max(abs(centre) + radius for centre, radius in self.discs)
        self.place, self.heading = 0j, 0.0
        self.speeds = [0.0, 0.0]
        self.angles = [40.0, -7.0]  # a saved world keeps how far its wheels have turned
        self.sheets = [each | {"red": base64.b64decode(each["red"])} for each in scene["sheets"]]
        self.contacts = []
        self.random = random.Random(0)
        self._by_distance, self._centre = [], complex(math.inf)

    def walls_from(self, point):
        """The walls, nearest first, each with a distance that it cannot be under."""
        if abs(self.place - self._centre) > self.size:
            self._centre = at = self.place
            pairs = ((abs(nearest(at, a, b) - at), (a, b, finish)) for a, b, finish in self.walls)
            self._by_distance = sorted(pairs, key=lambda pair: pair[0])
        moved = abs(point - self._centre)
        return ((distance - moved, wall) for distance, wall in self._by_distance)

    def advance(self, targets, seconds):
        scene, means = self.scene, []
        ramp, lag = 10 if scene["kinematic"] else scene["acceleration"], scene.get("lag", 0)
        for wheel, target in enumerate(targets):
            gap = target - self.speeds[wheel]
            if ramp:
                self.speeds[wheel] += max(-ramp * seconds, min(ramp * seconds, gap))
                means.append(self.speeds[wheel])
            else:
                left_over = math.exp(-seconds / lag) if lag else 0
                self.speeds[wheel] = target - gap * left_over
                means.append(target - gap * lag / seconds * (1 - left_over))
        self.angles = [at + speed * seconds for at, speed in zip(self.angles, means, strict=True)]
        left, right = (speed * scene["wheel_radius"] * seconds for speed in means)
        turn = (right - left) / scene["kinematic_track" if scene["kinematic"] else "track"]
        self.place += cmath.rect((left + right) / 2, self.heading + turn / 2)
        self.heading += turn
        self.contacts = []
        for least, (a, b, _) in self.walls_from(self.place):
            if least > self.size:
                break
            for offset, radius in self.discs:
                centre = self.place + offset * cmath.rect(1, self.heading)
                point = nearest(centre, a, b)
                if abs(centre - point) < radius:
                    self.place += cmath.rect(
                        radius - abs(centre - point), cmath.phase(centre - point)
                    )
                    self.contacts.append(point)

    def reading(self, sensor, place, heading):
        root = place + complex(sensor["x"], sensor["y"]) * cmath.rect(1, heading)
        if sensor.get("down"):
            return self._noisy(sensor["table"], sensor["down"] / self.floor_finish(root))
        ray, level = cmath.rect(1, heading + sensor["heading"]), math.cos(sensor["tilt"])
        full_range = sensor["table"][-1][0]
        along, hit = full_range * level, None
        for least, wall in self.walls_from(root):
            if least > along:
                break
            a, b, _ = wall
            if wall[2] == UNSEEN:
                continue
            slant = cross(ray, b - a)
            crosses = slant > 0 and 0 <= cross(a - root, ray) / slant <= 1  # the wall's free side
            if crosses and -0.002 < (distance := cross(a - root, b - a) / slant) < along:
                along, hit = max(distance, 0), wall
        distance = along / level
        if hit and sensor["kind"] == "infra-red":
            distance /= hit[2]
        elif hit and sensor["kind"] == "sonar":
            facing = level * cross(ray, hit[1] - hit[0]) / abs(hit[1] - hit[0])
            distance = distance if facing > math.cos(SONAR_CONE) else full_range
        return self._noisy(sensor["table"], distance)

    def floor_finish(self, point):
        """The share of its range that infra-red keeps on the floor there."""
        for sheet in self.sheets:
            local = (point - complex(*sheet["at"][:2])) / complex(*sheet["x"])
            across, down = 0.5 + local.real / sheet["size"][0], 0.5 - local.imag / sheet["size"][1]
            if 0 <= across < 1 and 0 <= down < 1:
                rows, columns = sheet["shape"]
                red = sheet["red"][int(down * rows) * columns + int(across * columns)] / 255
                return 0.2 + 0.8 * red * sheet["gain"]
        return 1

    def _noisy(self, table, distance):
        value, noise = look_up(table, distance)
        return value * (1 + noise * self.random.gauss(0, 1))
