"""What the reader knows of Webots' own robots, from their PROTOs in R2023b."""

import re
from dataclasses import replace
from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.wbt.syntax import WorldNode


class RobotHeights(NamedTuple):
    """Metres above the floor."""

    sensors: float
    lowest: float  # anything lower is driven over
    top: float  # anything higher is driven under
    infra_red: bool = True  # its sensors meet shapes, where other types meet bounding objects


STOCK_HEIGHTS = {
    "Khepera1": RobotHeights(0.0145, 0.003, 0.022),
    "Khepera2": RobotHeights(0.017, 0.004, 0.034),
    "Khepera3": RobotHeights(0.0237, 0.005, 0.07),
    "Khepera4": RobotHeights(0.014, 0.0045, 0.058),
    "E-puck": RobotHeights(0.033, 0.003, 0.0475),
    "Thymio2": RobotHeights(0.0346, 0.005, 0.054),
    "Elisa3": RobotHeights(0.014, 0.003, 0.031),
    "Pioneer3dx": RobotHeights(0.2115, 0.02, 0.245, infra_red=False),
    "Pioneer3at": RobotHeights(0.247, 0.022, 0.277, infra_red=False),
}
GROUND_SENSOR_HEIGHTS = {"E-puck": 0.0033, "Thymio2": 0.008, "Khepera3": 0.0117, "Khepera4": 0.0045}
DEFAULT_HEIGHTS = STOCK_HEIGHTS["Khepera1"]
TALL_HEIGHTS = STOCK_HEIGHTS["Pioneer3dx"]
# The release from which a robot faces its own +x, where that is before R2022a.
EARLY_FACING_X = {"Pioneer3at": "R2021b"}

WHEELED = re.compile(
    r"(khepera|e-?puck|thymio|pioneer|elisa)[0-9a-z]{0,3}$|turtlebot|create$|hemisson|koala|rosbot"
    r"|robotino|youbot$|tiago|jetbot|boebot|firebird|summit|surveyor|mindstorms",
    re.IGNORECASE,
)


E_PUCK_SENSOR = "E-puckDistanceSensor"
_E_PUCK_SENSOR_TURN = [0.9936339, 0.0796607, -0.0796607, -1.5771853]  # inside its PROTO, R2022a


def e_puck_sensor(node: WorldNode) -> WorldNode:
    """Build in plain nodes the sensor that an E-puck keeps when it is converted to base nodes."""
    stock = load_robot("e-puck").sensors[0]
    table = [(*point, noise) for point, noise in zip(stock.curve, stock.noise, strict=True)]
    fields = {
        "name": node.fields.get("name", ["ds"]),
        "type": [stock.kind],
        "rotation": _E_PUCK_SENSOR_TURN,
        "lookupTable": [number for row in table for number in row],
    }
    sensor = replace(node, kind="DistanceSensor", fields=fields)
    return replace(node, kind="Solid", fields={**node.fields, "children": [sensor]})
