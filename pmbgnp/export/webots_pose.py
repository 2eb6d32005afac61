"""The part of an exported Webots controller that finds the robot's pose.

A compass gives north in its own frame, and north is y in an ENU world and x in an NUE one.
"""

from typing import Any, NamedTuple

from pmbgnp.common.documents import items, number
from pmbgnp.common.errors import errors_from
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import model_of


class PoseCode(NamedTuple):
    """What goes into the main program."""

    definitions: str = ""
    start: str = ""
    argument: str = ""  # of the controller's step


_PYTHON = PoseCode(
    '''

START = ({start})  # x, y and heading, for a robot without a GPS and a compass
Y_IS_UP = False  # True in a world whose coordinateSystem is NUE; the goal is then (x, -z)


class Locator:
    """Finds the pose from a GPS and a compass with the robot's axes, or else from the wheels."""

    def __init__(self, robot, motors, period):
        devices = [robot.getDeviceByIndex(at) for at in range(robot.getNumberOfDevices())]
        kinds = {{type(device).__name__: device for device in reversed(devices)}}
        self.sensors = [kinds.get("GPS"), kinds.get("Compass")]
        self.by_wheels, self.now, self.angles = None in self.sensors, START, None
        if self.by_wheels:
            self.sensors = [motor.getPositionSensor() for motor in motors]
        if None in self.sensors:
            raise SystemExit("The robot needs a GPS and a Compass, or wheels with PositionSensors.")
        for sensor in self.sensors:
            sensor.enable(period)

    def pose(self):
        if not self.by_wheels:
            place, north = (sensor.getValues() for sensor in self.sensors)
            heading = math.atan2(north[0], north[1])
            if Y_IS_UP:
                return place[0], -place[2], heading - math.pi / 2
            return place[0], place[1], heading
        angles = [sensor.getValue() for sensor in self.sensors]
        turns = zip(angles, self.angles or angles, [{rolled}])  # metres a radian
        left, right = ((angle - before) * rolled for angle, before, rolled in turns)
        (x, y, heading), ahead, turn = self.now, (left + right) / 2, (right - left) / {track}
        middle, self.angles = heading + turn / 2, angles
        self.now = x + ahead * math.cos(middle), y + ahead * math.sin(middle), heading + turn
        return self.now
''',
    "\n    locator = Locator(robot, motors, max(1, int(basic_step)))",
    ", locator.pose()",
)
_C = PoseCode(
    """#include <webots/compass.h>
#include <webots/device.h>
#include <webots/gps.h>
#include <webots/position_sensor.h>

#define START {start}  // x, y and heading, for a robot without a GPS and a compass
#define Y_IS_UP 0  // 1 in a world whose coordinateSystem is NUE; the goal is then (x, -z)

// The pose comes from a GPS and a compass with the robot's axes, or else from the wheels.
static WbDeviceTag gps, compass, encoders[2];

static int start_locating(const WbDeviceTag motors[2], int period) {{
    for (int i = wb_robot_get_number_of_devices() - 1; i >= 0; i--) {{
        const WbDeviceTag device = wb_robot_get_device_by_index(i);
        if (wb_device_get_node_type(device) == WB_NODE_GPS) gps = device;
        if (wb_device_get_node_type(device) == WB_NODE_COMPASS) compass = device;
    }}
    if (gps && compass) {{
        wb_gps_enable(gps, period);
        wb_compass_enable(compass, period);
        return 1;
    }}
    for (int i = 0; i < 2; i++) {{
        if (!(encoders[i] = wb_motor_get_position_sensor(motors[i]))) return 0;
        wb_position_sensor_enable(encoders[i], period);
    }}
    return 1;
}}

static const double *locate(void) {{
    static double pose[3] = {{START}}, angles[2] = {{NAN, NAN}};
    if (gps && compass) {{
        const double *place = wb_gps_get_values(gps), *north = wb_compass_get_values(compass);
        pose[0] = place[0];
        pose[1] = Y_IS_UP ? -place[2] : place[1];
        pose[2] = atan2(north[0], north[1]) - (Y_IS_UP ? acos(0) : 0);
        return pose;
    }}
    double rolled[2] = {{{rolled}}};  // metres a radian
    for (int i = 0; i < 2; i++) {{
        const double angle = wb_position_sensor_get_value(encoders[i]);
        rolled[i] *= isnan(angles[i]) ? 0 : angle - angles[i];
        angles[i] = angle;
    }}
    const double ahead = (rolled[0] + rolled[1]) / 2, turn = (rolled[1] - rolled[0]) / {track};
    pose[0] += ahead * cos(pose[2] + turn / 2);
    pose[1] += ahead * sin(pose[2] + turn / 2);
    pose[2] += turn;
    return pose;
}}
""",
    """
    if (!start_locating(devices, basic_step < 1 ? 1 : (int)basic_step)) {
        fputs("The robot needs a GPS and a Compass, or wheels with PositionSensors.\\n", stderr);
        wb_robot_cleanup();
        return 1;
    }""",
    ", locate()",
)


def pose_code(policy: StoredPolicy, body: Robot, suffix: str) -> PoseCode:
    """Give the code that finds the pose, or none if the policy needs none."""
    if not policy.needs_goal:
        return PoseCode()
    code, model = _PYTHON if suffix == ".py" else _C, model_of(body)
    start = items(own_place(policy, "start") or [0, 0, 0], "start", 3, 3)
    definitions = code.definitions.format(
        start=", ".join(repr(number(each, "start", -1e6, 1e6)) for each in start),
        rolled=", ".join(repr(way * model.wheel_radius) for way in model.directions),
        track=repr(body.track),
    )
    return code._replace(definitions=definitions)


def own_place(policy: StoredPolicy, key: str) -> list[Any] | None:
    """Give the "goal" or the "start" of a policy's settings, or of its one maze of the user's."""
    from pmbgnp.sim.mazes.maze import parse_maze  # slow to import, and most policies need none

    mazes, place = policy.settings.get("mazes"), policy.settings.get(key)
    own = [each for each in mazes if isinstance(each, dict)] if isinstance(mazes, list) else []
    if not place and len(own) == 1:
        with errors_from("its stored maze"):
            place = getattr(parse_maze(own[0]), key)
    return list(place) if place and isinstance(place, list | tuple) else None
