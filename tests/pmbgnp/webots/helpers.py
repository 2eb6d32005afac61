import json
import sys
from pathlib import Path

import pytest

from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    StoredPolicy,
    sensor_signals,
)
from pmbgnp.controllers.gnp_controller.runtime.policy_file import policy_text
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot

needs_shell = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
RESULT = Path("p/controllers/gnp_controller/result.json")
NEW_ROBOTS = ["e-puck", "thymio2", "pioneer3dx", "webots-khepera3", "webots-khepera4"]
# A short trial without the simulator's errors of sensors and wheels, which Webots lacks.
PLAIN_TRIAL = ["--set=steps=40", *(f"--set={key}_spread=0" for key in ("scale", "gain", "slip"))]


def read(path):
    return json.loads(Path(path).read_text())


def replay(cli, policy, *flags):
    result = cli("webots", "run", policy, "--headless", "--json", *flags)
    assert result.status == 0, result.err
    return json.loads(result.out)


def bouncer(robot, path="mine.json", **settings):
    """Save a policy that drives on, and turns left while a sensor ahead sees a wall nearby."""
    robot = load_robot(robot) if isinstance(robot, str) else robot
    nodes, count = [], len(robot.ahead)
    for at, place in enumerate(robot.ahead):
        sensor = robot.sensors[place]
        inside = robot.radius - abs(complex(sensor.x, sensor.y))
        threshold = reading_at(sensor.curve, inside + 0.6 * robot.radius)
        links = (at + 1, count + 1)[:: 1 if sensor.nearer_is_higher else -1]
        nodes.append(Node(at, 0, links, place, threshold))
    for left in 10.0, -10.0:
        nodes.append(Node(len(nodes), 5, (0,), sets=((0, left), (1, 10.0))))
    signals = sensor_signals(robot), (), WHEEL_SIGNALS
    settings = {"preset": "training", **settings}
    policy = StoredPolicy(
        "wall-following", *signals, tuple(nodes), settings=settings, made_for=robot
    )
    Path(path).write_text(policy_text(policy))
    return path
