"""Stands in for Webots' `controller` package. What Webots would only log is an error here."""

import atexit
import cmath
import json
import math
import os
import time
from pathlib import Path
from types import SimpleNamespace

from .physics import PlanarRobot
from .space import applied, matrix, product

SCENE = json.loads(Path(__file__).parent.with_name("scene.json").read_text())
BODY = PlanarRobot(SCENE)
UP = 2 if SCENE["system"] == "ENU" else 1
CLOCK = SimpleNamespace(time=0.0)  # milliseconds
LOG = {"calls": {}, "path": [], "steps": [], "pid": os.getpid()}


def require(condition, mistake):
    if not condition:
        print(f"stand-in error: {mistake}", flush=True)
        os._exit(70)


def save_log():
    if "log" in SCENE:
        Path(SCENE["log"]).write_text(json.dumps(LOG))


atexit.register(save_log)


def from_above(vector):
    return complex(vector[0], vector[1] if UP == 2 else -vector[2])


def in_space(point, height):
    return [point.real, point.imag, height] if UP == 2 else [point.real, height, -point.imag]


class Recorded:
    """Logs each method that is called, under the name that Webots has for the class."""

    def __init_subclass__(cls):
        for name, method in list(vars(cls).items()):
            if name[0] != "_" and callable(method):
                setattr(cls, name, logged(f"{cls.__name__.removeprefix('Mock')}.{name}", method))


def logged(name, method):
    def call(*arguments):
        LOG["calls"][name] = True
        return method(*arguments)

    return call


class MockMotor(Recorded):
    _position, _target = 0, SCENE["max_velocity"]
    _sent = 0  # the speed that Webots has been told, which only a step does

    def __init__(self, encoder):
        self._encoder = encoder if SCENE["encoder_resolution"] is not None else None

    def getPositionSensor(self):
        return self._encoder

    def getMaxVelocity(self):
        return float(SCENE["max_velocity"])

    def setPosition(self, position):
        self._position = position

    def setVelocity(self, velocity):
        require(abs(velocity) <= SCENE["max_velocity"], f"velocity {velocity}")
        require(
            velocity >= 0 or self._position == math.inf, "negative velocity in position control"
        )
        self._target = velocity


class Sampled(Recorded):
    """A sensor, whose value is that of its last sample."""

    _period, _due, _taken = 0, math.inf, None

    def _enable(self, p):
        require(type(p) is int and p > 0, "enable needs a built-in int")
        self._period, self._due = p, CLOCK.time + p

    def _sample(self):
        if CLOCK.time >= self._due:
            self._taken, self._due = self._measure(), CLOCK.time + self._period

    def _last(self):
        require(self._taken is not None, "a sensor was read before its first sample")
        return self._taken


class MockDistanceSensor(Sampled):
    def __init__(self, sensor):
        self._sensor = sensor

    def enable(self, p):
        self._enable(p)

    def getAperture(self):
        return 1.5708

    def getMaxValue(self):
        return max(row[1] for row in self._sensor["table"])

    def getValue(self):
        if self._value is None:
            self._value = BODY.reading(self._sensor, *self._last())
        return self._value

    _value = None

    def _measure(self):
        self._value = None  # rays are cast only if they are read
        return BODY.place, BODY.heading


class MockPositionSensor(Sampled):
    def __init__(self, wheel, way):
        self._wheel, self._way = wheel, way

    def enable(self, p):
        self._enable(p)

    def getValue(self):
        return self._last()

    def _measure(self):
        angle, resolution = self._way * BODY.angles[self._wheel], SCENE["encoder_resolution"]
        return round(angle / resolution) * resolution if resolution else angle


class Mounted(Sampled):
    def __init__(self, mount):
        self._mount = mount

    def enable(self, samplingPeriod):
        self._enable(samplingPeriod)

    def getValues(self):
        return self._last()


class GPS(Mounted):
    def _measure(self):
        offset = applied(ROBOT._rows(), self._mount["at"])
        return [a + b for a, b in zip(ROBOT._origin(), offset, strict=True)]


class Compass(Mounted):
    """Gives north in its own frame, as WbCompass.cpp does."""

    def _measure(self):
        return product(ROBOT._rows(), self._mount["axes"])[SCENE["system"].index("N")]


class MockField(Recorded):
    def __init__(self, name, value):
        self._name, self._value = name, value

    def _get(self, name):
        require(self._name == name, f"{self._name} was read as another type")
        return self._value

    def getSFBool(self):
        return self._get("kinematic")

    def getSFString(self):
        return self._get("coordinateSystem")

    def getSFVec3f(self):
        return self._get("translation")

    def getSFRotation(self):
        require(BODY.heading == ROBOT._heading, "the stand-in knows a rotation only as it was set")
        return self._get("rotation")

    def getMFNode(self, index):
        return self._get("children")[index]

    def setSFVec3f(self, value):
        require(
            self._name == "translation" and type(value) is list and len(value) == 3, "setSFVec3f"
        )
        require(abs(value[UP] - SCENE["translation"][UP]) < 0.001, "the robot's height changed")
        ROBOT._put(value, ROBOT._rotation)

    def setSFRotation(self, value):
        require(
            self._name == "rotation" and type(value) is list and len(value) == 4, "setSFRotation"
        )
        require(not SCENE["kinematic"] or value[:3] == [0, 0, 1], "the axis must be 0 0 1")
        tilt = math.dist(matrix(value)[UP], matrix(SCENE["rotation"])[UP])
        require(tilt < 0.15, "the robot was put on its side")
        ROBOT._put(ROBOT.getPosition(), value)


class MockNode(Recorded):
    """Any node with these fields. The methods for a Solid serve the robot's."""

    def __init__(self, **fields):
        self._fields = fields

    def _put(self, translation, rotation):
        self._rotation, self._axes = rotation, matrix(rotation)
        BODY.place = from_above(translation) + from_above(applied(self._axes, SCENE["axle"]))
        self._heading = cmath.phase(from_above(applied(self._axes, SCENE["forward"])))
        BODY.heading = self._heading

    def _rows(self):
        return product(matrix([*in_space(0j, 1), BODY.heading - self._heading]), self._axes)

    def getField(self, fieldName):
        if self is ROBOT and fieldName in SCENE["fields"]:
            moved = {"translation": self.getPosition(), "rotation": self._rotation}
            return MockField(fieldName, (SCENE | moved)[fieldName])
        return MockField(fieldName, self._fields[fieldName]) if fieldName in self._fields else None

    def getPosition(self):
        return self._origin()

    def _origin(self):
        origin = BODY.place - from_above(applied(self._rows(), SCENE["axle"]))
        return in_space(origin, SCENE["translation"][UP])

    def getOrientation(self):
        return [each for row in self._rows() for each in row]

    def resetPhysics(self):
        if not SCENE["kinematic"]:
            BODY.speeds = [0.0, 0.0]

    def getContactPoints(self, includeDescendants=False):
        if SCENE["kinematic"]:
            return []
        height = SCENE["translation"][UP] - SCENE.get("rest_height", 0)
        if "rest_height" not in SCENE:  # a robot that is built in the file stands on its wheels
            height += applied(self._axes, SCENE["axle"])[UP] - SCENE["wheel_radius"]
        floor = [in_space(BODY.place, height + 0.0001)]
        walls = [in_space(point, height + SCENE["wheel_radius"] / 4) for point in BODY.contacts]
        return [SimpleNamespace(point=point) for point in floor + walls]


ROBOT = MockNode()
ROBOT._put(SCENE["translation"], SCENE["rotation"])


class Supervisor(Recorded):
    _made = False

    def __init__(self):
        require(not Supervisor._made, "only one Robot a process")
        Supervisor._made = True
        self._ended = False
        encoders = [MockPositionSensor(*each) for each in enumerate(SCENE["motors"].values())]
        self._motors = dict(zip(SCENE["motors"], map(MockMotor, encoders), strict=True))
        self._sensors = {name: MockDistanceSensor(each) for name, each in SCENE["sensors"].items()}
        kinds = {"GPS": GPS, "Compass": Compass}
        mounted = [kinds[each["kind"]](each) for each in SCENE["mounted"]]
        self._sampled = [*self._sensors.values(), *encoders, *mounted]
        self._devices = [*self._motors.values(), *self._sampled]
        atexit.register(self._check_stopped)

    def _check_stopped(self):
        driving = any(motor._sent for motor in self._motors.values())
        require(self._ended or not driving, "the robot was left driving")

    def getModel(self):
        return SCENE["model"]

    def getBasicTimeStep(self):
        return float(SCENE["basic_step"])

    def getTime(self):
        return CLOCK.time / 1000

    def getSupervisor(self):
        return SCENE["supervisor"]

    def getDevice(self, name):
        return {**self._motors, **self._sensors}.get(name)

    def getNumberOfDevices(self):
        return len(self._devices)

    def getDeviceByIndex(self, index):
        return self._devices[index]

    def getSelf(self):
        require(SCENE["supervisor"], "getSelf needs a supervisor")
        return ROBOT

    def getRoot(self):
        require(SCENE["supervisor"], "getRoot needs a supervisor")
        return MockNode(children=[MockNode(coordinateSystem=SCENE["system"])])

    def simulationQuit(self, status):
        require(SCENE["supervisor"], "simulationQuit needs a supervisor")
        self._check_stopped()
        Path(SCENE["quit_file"]).write_text(str(status))
        save_log()
        os._exit(0)  # what was not written before is lost

    def step(self, time_step=None):
        """As in WbControlledWorld.cpp: whole basic steps, until the time asked for has passed."""
        basic = SCENE["basic_step"]
        require(not self._ended, "step after Webots has ended")
        whole = type(time_step) is int and time_step > 0
        require(whole and (basic % 1 or time_step % basic == 0), f"step({time_step!r})")
        if SCENE.get("hang"):
            save_log()
            time.sleep(120)
        if len(LOG["steps"]) == SCENE.get("steps"):
            self._ended = True
            return -1
        for motor in self._motors.values():
            motor._sent = motor._target * (motor._position == math.inf)
        targets = [self._motors[name]._sent * way for name, way in SCENE["motors"].items()]
        began = CLOCK.time
        while CLOCK.time < began + time_step:
            BODY.advance(targets, basic / 1000)
            CLOCK.time += basic
            for sensor in self._sampled:
                sensor._sample()
        LOG["steps"].append(CLOCK.time - began)
        LOG["path"].append((BODY.place.real, BODY.place.imag))
        return 0
