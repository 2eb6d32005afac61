"""Virtual robots for the tests: on real ports in real time, or on a simulated wire and clock."""

import threading
import time
from collections import deque
from contextlib import contextmanager
from dataclasses import replace

import serial

from pmbgnp.bundle import EXAMPLE_POLICY
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.driving import DriveTally, drive
from pmbgnp.controllers.khepera_serial.gauges import gauge_of
from pmbgnp.controllers.khepera_serial.khepera import stopping
from pmbgnp.controllers.khepera_serial.link import BITS_PER_BYTE, POLL, SerialLink
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.khepera.serving import on_socket, on_terminal
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.virtual_khepera import placed
from tests.helpers import processing

EXAMPLE = load_policy(EXAMPLE_POLICY)
BANNER = "ROM of minirobot KHEPERA, Rev. 5.01\r\nSerial Communication Protocol\r\n"


def virtual(profile="khepera1", maze="room", seed=0, noise=20):
    profile = load_robot(profile) if isinstance(profile, str) else profile
    return placed(profile, maze and load_maze(maze, profile.maze_scale), seed, noise)


def alternating():
    """A policy that commands (10, 10) and (10, -10) in turn."""
    nodes = [
        processing(0, "left", 10, 1, time=0),
        processing(1, "right", 10, 2),
        processing(2, "right", -10, 0),
    ]
    return {"start": 0, "nodes": nodes}


def in_open_floor(profile="khepera1"):
    return in_maze(profile, {"arena": [[-4, -4], [4, -4], [4, 4], [-4, 4]], "start": [0, 0, 0]})


def in_maze(profile, document, seed=0):
    profile = load_robot(profile) if isinstance(profile, str) else profile
    return placed(profile, parse_maze(document), seed)


def like_the_khepera_2_logs():
    """The published mean response, on each sensor's published idle level."""
    nominal = load_robot("khepera2")
    above_idle = {
        0.009: 1020,
        0.01: 888,
        0.02: 199,
        0.03: 79,
        0.04: 38,
        0.05: 22,
        0.06: 10,
        0.07: 0,
    }
    sensors = [
        replace(
            sensor, raw_curve=tuple((at, min(1020, idle + rise)) for at, rise in above_idle.items())
        )
        for sensor, idle in zip(nominal.sensors, (43, 54, 58, 90, 49, 74, 91, 154), strict=True)
    ]
    return replace(nominal, sensors=tuple(sensors))


class Listener:
    """Notes the commands that reach a robot, and lets `tamper` change the replies."""

    def __init__(self, khepera, tamper=None):
        self.khepera, self.tamper, self.commands = khepera, tamper, []

    def __call__(self, line, now):
        self.commands += [line] if line else []
        reply = self.khepera.answer(line, now)
        return self.tamper(self, line, reply) if self.tamper and line else reply

    @property
    def moves(self):
        return [line for line in self.commands if line[0] == "D" and line.strip("Dl0,")]

    def wait_until_driving(self, process):
        deadline = time.monotonic() + 30
        while len(self.moves) < 3:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)


@contextmanager
def served(answer, socket=False, baud=38400):
    """Yields a port for real pyserial."""
    done = threading.Event()
    with (on_socket if socket else on_terminal)(answer, baud) as (port, serve):
        thread = threading.Thread(target=serve, args=[done.is_set])
        thread.start()
        try:
            yield port
        finally:
            done.set()
            thread.join()


class Wire:
    """A port and a clock in one. `answer` may return a list of (delay, text) in place of text."""

    def __init__(self, answer, baud=38400):
        self.answer, self.baudrate = answer, baud
        self.now, self.unplugged, self.babble = 0.0, False, b""
        self._pending, self._partial = deque(), b""

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def write(self, data):
        self._check()
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            arrival = self.now + (len(line) + 1) * BITS_PER_BYTE / self.baudrate
            reply = self.answer(line.decode(), arrival)
            for delay, text in [(0, reply)] if isinstance(reply, str) else reply:
                start = max(arrival + delay, self._pending[-1][0] if self._pending else 0)
                if text:
                    self._pending.append(
                        (start + len(text) * BITS_PER_BYTE / self.baudrate, text.encode("latin-1"))
                    )

    @property
    def in_waiting(self):
        self._check()
        return len(self._pending[0][1]) if self._pending and self._pending[0][0] <= self.now else 0

    def read(self, size):
        self._check()
        if not size:
            return b""
        if self.babble and not self._pending:
            self._pending.append((self.now + 0.005, self.babble))
        if not self._pending or self._pending[0][0] > self.now + POLL:
            self.now += POLL
            return b""
        due, data = self._pending.popleft()
        self.now = max(self.now, due)
        if data[size:]:
            self._pending.appendleft((due, data[size:]))
        return data[:size]

    def _check(self):
        if self.unplugged:
            raise serial.SerialException("device disconnected")


@contextmanager
def on_wire(wire):
    with stopping(SerialLink(wire, clock=wire), [wire.baudrate] * 3, StopRequest()) as robot:
        yield robot


def run_on_wire(
    wire,
    policy=EXAMPLE,
    profile=None,
    duration=32.0,
    max_speed=10,
    on_step=lambda _: None,
    goal=None,
):
    tally = DriveTally(gauge_of(policy, goal))
    with on_wire(wire) as robot:
        drive(
            robot,
            policy,
            profile or policy.robot,
            duration,
            max_speed,
            StopRequest(),
            on_step,
            tally,
        )
    return tally
