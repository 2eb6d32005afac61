"""Stands in for Webots' `controller` package. What Webots would only log is an error here."""

import atexit
import json
import math
import os
import time
from pathlib import Path
from types import SimpleNamespace

from .physics import Body

SCENE = json.loads(Path(__file__).parent.with_name("scene.json").read_text())
BODY = Body(SCENE)
LOG = {"calls": [], "path": [], "steps": [], "pid": os.getpid()}


def require(condition, mistake):
    if not condition:
        print(f"stand-in error: {mistake}", flush=True)
        os._exit(70)


def save_log():
    if "log" in SCENE:
        Path(SCENE["log"]).write_text(json.dumps(LOG))


atexit.register(save_log)


class Recorded:
    def __getattribute__(self, name):
        call = f"{type(self).__name__}.{name}"
        if not name.startswith("_") and call not in LOG["calls"]:
            LOG["calls"].append(call)
        return super().__getattribute__(name)


class Motor(Recorded):
    _position, _target = 0, 10.0

    def setPosition(self, position):
        self._position = position

    def setVelocity(self, velocity):
        require(abs(velocity) <= 10, f"velocity {velocity}")
        require(
            velocity >= 0 or self._position == math.inf, "negative velocity in position control"
        )
        self._target = velocity


class DistanceSensor(Recorded):
    def __init__(self, index, robot):
        self._index, self._robot, self._period, self._due = index, robot, 0, math.inf
        self._value = math.nan

    def enable(self, p):
        require(type(p) is int and p > 0, "enable needs a built-in int")
        self._period, self._due = p, self._robot._time + p

    def getValue(self):
        require(not math.isnan(self._value), "a sensor was read before its first sample")
        return self._value

    def _sample(self):
        if self._robot._time >= self._due:
            self._value, self._due = BODY.reading(self._index), self._robot._time + self._period


class Field(Recorded):
    def __init__(self, name):
        self._name = name

    def getSFBool(self):
        require(self._name == "kinematic", "getSFBool")
        return SCENE["kinematic"]

    def setSFVec3f(self, value):
        require(
            self._name == "translation" and type(value) is list and len(value) == 3, "setSFVec3f"
        )
        BODY.place = complex(*value[:2])

    def setSFRotation(self, value):
        require(
            self._name == "rotation" and type(value) is list and len(value) == 4, "setSFRotation"
        )
        require(value[:3] == [0, 0, 1], "the axis must be 0 0 1")
        BODY.heading = value[3]


class Node(Recorded):
    def getPosition(self):
        return [BODY.place.real, BODY.place.imag, -0.0001]

    def getOrientation(self):
        cos, sin = math.cos(BODY.heading), math.sin(BODY.heading)
        return [cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0]

    def getField(self, fieldName):
        exposed = ["translation", "rotation"] + ["kinematic"] * (SCENE["proto"] == "Khepera1")
        return Field(fieldName) if fieldName in exposed else None

    def resetPhysics(self):
        if not SCENE["kinematic"]:
            BODY.speeds = [0.0, 0.0]

    def getContactPoints(self, includeDescendants=False):
        if SCENE["kinematic"]:
            return []
        floor = [[BODY.place.real, BODY.place.imag, 0.0]]
        walls = [[point.real, point.imag, 0.002] for point in BODY.contacts]
        return [SimpleNamespace(point=point) for point in floor + walls]


class Supervisor(Recorded):
    _made = False

    def __init__(self):
        require(not Supervisor._made, "only one Robot a process")
        Supervisor._made = True
        self._time, self._ended = 0, False
        self._motors = {f"{side} wheel motor": Motor() for side in ("left", "right")}
        self._sensors = {f"ds{index}": DistanceSensor(index, self) for index in range(8)}

    def getModel(self):
        return {"Khepera1": "Khepera", "Khepera2": "Khepera II"}.get(SCENE["proto"], "other")

    def getBasicTimeStep(self):
        return float(SCENE["basic_step"])

    def getSupervisor(self):
        return SCENE["supervisor"]

    def getDevice(self, name):
        return {**self._motors, **self._sensors}.get(name)

    def getSelf(self):
        require(SCENE["supervisor"], "getSelf needs a supervisor")
        return Node()

    def simulationQuit(self, status):
        require(SCENE["supervisor"], "simulationQuit needs a supervisor")
        Path(SCENE["quit_file"]).write_text(str(status))
        save_log()
        os._exit(0)  # what was not written before is lost

    def step(self, time_step=None):
        basic = SCENE["basic_step"]
        require(not self._ended, "step after Webots has ended")
        require(type(time_step) is int and time_step % basic == 0, f"step({time_step!r})")
        if SCENE.get("hang"):
            save_log()
            time.sleep(120)
        if len(LOG["steps"]) == SCENE.get("steps"):
            self._ended = True
            return -1
        LOG["steps"].append(time_step)
        for _ in range(int(time_step // basic)):
            targets = [
                motor._target * (motor._position == math.inf) for motor in self._motors.values()
            ]
            BODY.advance(targets, basic / 1000)
            self._time += basic
            for sensor in self._sensors.values():
                sensor._sample()
        LOG["path"].append((BODY.place.real, BODY.place.imag))
        return 0
