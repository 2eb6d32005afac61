"""What only a supervisor can do: tell where its robot is and what it touches, and move it.

Places are complex, in a maze's frame: a world with y up is mapped by (x, y, z) -> (x, -z, y).
"""

from __future__ import annotations

import cmath
import math
from typing import Any, Sequence

from .errors import InputError
from .webots_model import WebotsModel


class SupervisedBody:
    """The robot's node in Webots, which a supervisor can move and locate.

    Its place is the middle of its axle, and its heading the way it drives.

    `axle` is that middle and that heading, as seen from above, from the node's origin and x axis.
    """

    def __init__(self, api: Any, model: WebotsModel, axle: Sequence[float] = ()) -> None:
        self._node, self._model = api.getSelf(), model
        world_info = api.getRoot().getField("children").getMFNode(0)
        self._up = 2 if world_info.getField("coordinateSystem").getSFString() == "ENU" else 1
        _, own_y, own_z = self._node.getOrientation()[3 * self._up : 3 * self._up + 3]
        # Before R2022a robots were built with y up, and faced -z.
        axle = axle or [0.0, 0.0, math.pi / 2 if abs(own_y) > abs(own_z) else 0.0]
        self._axle, self._turn = complex(axle[0], axle[1]), axle[2]
        self._upright = self._up == 2 and own_z > 0.99
        self._first_position = self._node.getPosition()
        self._first_angle = self._angle()
        self._first_rotation: Sequence[float] = ()

    def pose(self) -> tuple[float, float, float]:
        angle = self._angle()
        place = self._from_above(self._node.getPosition()) + self._axle * cmath.rect(1, angle)
        return place.real, place.imag, math.remainder(angle + self._turn, math.tau)

    def put_at(self, x: float, y: float, heading: float) -> None:
        """Move the robot, at the height at which the world has it."""
        translation, rotation = map(self._node.getField, ("translation", "rotation"))
        if not self._first_rotation:
            fixed = translation is None or rotation is None
            if fixed or math.dist(translation.getSFVec3f(), self._node.getPosition()) > 1e-3:
                raise InputError("starts need a robot that stands at the top level of its world")
            self._first_rotation, self._first_angle = rotation.getSFRotation(), self._angle()
        angle = heading - self._turn
        origin = complex(x, y) - self._axle * cmath.rect(1, angle)
        position = [origin.real, origin.imag, -origin.imag]
        position[self._up] = self._first_position[self._up]
        translation.setSFVec3f(position)
        if self._upright:  # a kinematic robot can take no other axis
            rotation.setSFRotation([0.0, 0.0, 1.0, angle])
        else:
            turned = rotation_turned(self._first_rotation, self._up, angle - self._first_angle)
            rotation.setSFRotation(turned)
        self._node.resetPhysics()

    def has_contact(self) -> bool:
        """Say whether Webots reports that the body touches anything but the floor."""
        floor = self._node.getPosition()[self._up] - self._model.origin_height
        above_floor = floor + max(0.001, self._model.wheel_radius / 10)  # heavy robots sink in
        return any(at.point[self._up] > above_floor for at in self._node.getContactPoints())

    def _angle(self) -> float:
        """Give the heading of the node's x axis."""
        return cmath.phase(self._from_above(self._node.getOrientation()[::3]))

    def _from_above(self, vector: Sequence[float]) -> complex:
        return complex(vector[0], vector[1] if self._up == 2 else -vector[2])


def rotation_turned(rotation: Sequence[float], axis: int, angle: float) -> list[float]:
    """Follow an axis and angle by a turn about one of the world's axes, as quaternions."""
    *direction, first = rotation
    scale = math.sin(first / 2) / (math.hypot(*direction) or 1)
    vector = [scale * each for each in direction]
    one, two, turn = (axis + 1) % 3, (axis + 2) % 3, cmath.rect(1, angle / 2)
    along = turn * complex(math.cos(first / 2), vector[axis])
    across = turn * complex(vector[one], vector[two])
    vector[axis], vector[one], vector[two] = along.imag, across.real, across.imag
    length = math.hypot(*vector)
    if length < 1e-9:
        return [0.0, 0.0, 1.0, 0.0]
    return [*(each / length for each in vector), 2 * math.atan2(length, along.real)]
