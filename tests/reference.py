"""A slow, obvious simulator in float64 that shares no code with the kernel."""

import math

import numpy as np
import shapely


def walls_of(maze):
    return maze.space.boundary if maze.enclosed else shapely.multilinestrings(maze.space.interiors)


def clean_readings(robot, walls, x, y, heading, scales=1, finish_at=lambda point: 1):
    """`finish_at` gives the infra-red factor of the wall at a complex point."""
    readings = []
    for sensor, scale in zip(robot.sensors, scales * np.ones(len(robot.sensors)), strict=True):
        root = complex(x, y) + complex(sensor.x, sensor.y) * np.exp(1j * heading)
        direction = np.exp(1j * (heading + sensor.heading))
        hit = first_hit(walls, root, direction)
        distance = math.inf if hit is None else abs(hit - root) / math.cos(sensor.tilt)
        if hit is not None and sensor.kind == "infra-red":
            distance /= finish_at(hit)
        if hit is not None and sensor.kind == "sonar":
            before = hit - 1e-7 * direction
            nearest = shapely.shortest_line(walls, shapely.points(before.real, before.imag))
            if abs(complex(*nearest.coords[0]) - before) < 1e-7 * math.cos(math.pi / 8):
                distance = math.inf
        readings.append(np.interp(distance / scale, *zip(*sensor.curve, strict=True)))
    return np.array(readings)


def first_hit(walls, root, direction):
    tip = root + 20 * direction
    ray = shapely.linestrings([[root.real, root.imag], [tip.real, tip.imag]])
    hits = [complex(*hit) for hit in shapely.get_coordinates(ray.intersection(walls))]
    return min(hits, key=lambda hit: abs(hit - root), default=None)


def nearest_wall(robot, walls, x, y, heading):
    """The gap between body and wall, and the side on which that wall lies."""
    offset = complex(*shapely.shortest_line(walls, shapely.points(x, y)).coords[0]) - complex(x, y)
    side = "left" if math.sin(np.angle(offset) - heading) > 0 else "right"
    return abs(offset) - robot.radius, side


def move(robot, walls, x, y, heading, left, right):
    """`left` and `right` are the wheels' mean speeds. Also returns whether a wall was touched."""
    left, right = (speed * robot.speed_unit * robot.step_length for speed in (left, right))
    turn = (right - left) / robot.track
    x += (left + right) / 2 * math.cos(heading + turn / 2)
    y += (left + right) / 2 * math.sin(heading + turn / 2)
    contact = False
    for _ in range(50):
        wall_x, wall_y = shapely.shortest_line(walls, shapely.points(x, y)).coords[0]
        gap = math.hypot(x - wall_x, y - wall_y)
        if gap >= robot.radius - 1e-9:
            break
        contact = True
        x, y = (
            wall_x + (x - wall_x) * robot.radius / gap,
            wall_y + (y - wall_y) * robot.radius / gap,
        )
    return x, y, heading + turn, contact


def reward(left, right, readings, contact, along_wall=None):
    if along_wall is None:
        along_wall = all(readings < 1000) and any(readings > 100)
    value = (left + right) / 20 * (1 - math.sqrt(abs(left - right) / 20)) * along_wall
    return min(value, 0) if contact else value


def commands(document):
    """A generator: send it readings, and it yields the wheel speeds."""
    nodes = {node["id"]: node for node in document["nodes"]}
    at, wheels = document["start"], {"left": 0, "right": 0}
    while True:
        readings = yield wheels["left"], wheels["right"]
        time = 0
        while time < 5:
            node = nodes[at]
            time += node["time"]
            if node["type"] == "judgment":
                at = node["next"][int(readings[node["sensor"]] >= node["threshold"])]
            else:
                wheels[node["wheel"]] = node["speed"]
                at = node["next"][0]


def standard_trial(document, robot, maze, rng, steps=500):
    walls = walls_of(maze)
    while True:
        x, y = rng.uniform(maze.space.bounds[:2], maze.space.bounds[2:])
        gap = walls.distance(shapely.points(x, y)) - robot.radius
        if shapely.contains_xy(maze.space, x, y) and 0.010 <= gap <= 0.040:
            break
    heading = rng.uniform(-math.pi, math.pi)
    scales, gains = rng.uniform(0.85, 1.15, 8), rng.uniform(0.97, 1.03, 2)

    def sense():
        clean = clean_readings(robot, walls, x, y, heading, scales)
        noisy = np.where((clean > 0) & (clean < 1023), clean + rng.normal(0, 20, 8), clean)
        return np.maximum(np.minimum(noisy, 1023), rng.uniform(0, 15, 8))

    controller = commands(document)
    next(controller)
    readings, total = sense(), 0
    for _ in range(steps):
        left, right = controller.send(readings)
        speeds = np.array([left, right]) * gains * rng.uniform(0.95, 1.05, 2)
        x, y, heading, contact = move(robot, walls, x, y, heading, *speeds)
        readings = sense()
        total += reward(left, right, readings, contact)
    return total / steps
