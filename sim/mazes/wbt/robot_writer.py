"""A robot that has no PROTO, built in a world's text from its profile."""

import math

import numpy as np

from pmbgnp.common.errors import one_line
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.ground import GroundSensor
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED, Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import model_of
from pmbgnp.sim.mazes.wbt.appearances import BLACK_FACTOR

SLIDING = "sliding body"  # the contact material of its body, which must have no friction
_PAINT = "PBRAppearance { baseColor 0.2 0.4 0.8 roughness 1 metalness 0 }"


def quote(text: str) -> str:
    """Write a string. It must stay on one line, and any other backslash is an error."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{one_line(escaped)}"'


def numbers(*values: float) -> str:
    return " ".join(f"{round(value, 7) + 0:.15g}" for value in values)


def built_robot_fields(robot: Robot, ground: bool = False) -> list[str]:
    """Write the lines of a Robot node: a disc below the rays, on two wheels and two skids."""
    model = model_of(robot)
    floor, lowest_ray = -model.origin_height, min(sensor.height for sensor in robot.sensors)
    skid = max(min(lowest_ray, model.wheel_radius) / 4, 0.0005)
    disc = f"Cylinder {{ radius {numbers(robot.radius)} height {numbers(2 * skid)} }}"
    centre = f"translation {numbers(0, 0, floor + 2 * skid)}"
    skids = [  # a little off the floor, so that the wheels bear the weight
        f"    Pose {{ translation {numbers(end * 0.7 * robot.radius, 0, floor + 1.1 * skid)} "
        f"children [ Sphere {{ radius {numbers(skid)} }} ] }}"
        for end in (-1, 1)
    ]
    sensors = map(_sensor, robot.sensors, model.devices, [floor] * len(robot.sensors))
    parts = [*_wheel(robot, 0), *_wheel(robot, 1), *sensors]
    parts += [_ground_sensor(each, floor, 0.9 * skid) for each in robot.ground if ground]
    return [
        f"name {quote(robot.name)}",
        *(f"model {quote(make)}" for make in model.models[:1]),
        "children [",
        f"  Pose {{ {centre} children [ Shape {{ appearance {_PAINT} geometry {disc} }} ] }}",
        *(f"  {line}" for line in parts),
        "]",
        f"contactMaterial {quote(SLIDING)}",
        "boundingObject Group {",
        "  children [",
        f"    Pose {{ {centre} children [ {disc} ] }}",
        *skids,
        "  ]",
        "}",
        "physics Physics { density -1 mass 0.5 }",
    ]


def _wheel(robot: Robot, side: int) -> list[str]:
    model = model_of(robot)
    radius, name = model.wheel_radius, quote(model.motors[side])
    centre = numbers(0, robot.track * (0.5 - side), radius - model.origin_height)
    unit = robot.speed_unit / radius  # rad/s for a speed of 1
    ramp = numbers(robot.acceleration * unit if robot.acceleration else -1)
    limits = f"maxVelocity {numbers(MAX_SPEED * unit)} acceleration {ramp}"
    tyre = f"Cylinder {{ radius {numbers(radius)} height {numbers(radius / 20)} }}"
    axis = f"0 {model.directions[side]} 0"
    return [
        "HingeJoint {",
        f"  jointParameters HingeJointParameters {{ axis {axis} anchor {centre} }}",
        "  device [",
        f"    RotationalMotor {{ name {name} {limits} }}",
        f'    PositionSensor {{ name "wheel {side + 1} sensor" }}',
        "  ]",
        "  endPoint Solid {",
        f"    translation {centre}",
        f"    rotation 1 0 0 {numbers(math.pi / 2)}",
        f'    name "wheel {side + 1}"',
        f"    children [ Shape {{ appearance {_PAINT} geometry {tyre} }} ]",
        f"    boundingObject {tyre}",
        "    physics Physics { density -1 mass 0.05 }",
        "  }",
        "}",
    ]


def _sensor(sensor: Sensor, device: str, floor: float) -> str:
    rows = zip(sensor.curve, sensor.noise or [0.0] * len(sensor.curve), strict=True)
    table = ", ".join(numbers(*point, noise) for point, noise in rows)
    place = numbers(sensor.x, sensor.y, floor + sensor.height)
    return (
        f"Pose {{ translation {place} rotation 0 0 1 {numbers(sensor.heading)} children [ "
        f"DistanceSensor {{ rotation 0 -1 0 {numbers(sensor.tilt)} name {quote(device)} "
        f"type {quote(sensor.kind)} lookupTable [ {table} ] }} ] }}"
    )


def _ground_sensor(sensor: GroundSensor, floor: float, height: float) -> str:
    """Write one that looks down. Webots reads a darker floor as one that is farther off."""
    rows = []
    for factor in (1 / np.linspace(1, 1 / BLACK_FACTOR, 25)).tolist():
        reading = reading_at(sensor.curve, (factor - BLACK_FACTOR) / (1 - BLACK_FACTOR))
        noise = min(sensor.noise / abs(reading), 1) if reading else 0
        rows.append(numbers(height / factor, reading, noise))
    return (
        f"DistanceSensor {{ translation {numbers(sensor.x, sensor.y, floor + height)} "
        f"rotation 0 1 0 {numbers(math.pi / 2)} name {quote(sensor.name)} "
        f'type "infra-red" lookupTable [ {", ".join(rows)} ] }}'
    )
