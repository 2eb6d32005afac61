"""A Khepera on a serial link. It has no watchdog, so every way out of `connected` stops it."""

from __future__ import annotations

import threading
from contextlib import contextmanager, suppress
from typing import Iterator, Sequence

from .dialects import KHEPERA_1_OR_2, KHEPERA_3, SerialDialect, identify
from .link import BAUD_RATES, BITS_PER_BYTE, LinkFault, RobotError, SerialLink, open_port
from .signals import StopRequest

STILL_MOVING = "THE STOP WAS NOT CONFIRMED: the robot may still be moving; lift it or switch it off"
_STOP_ATTEMPTS = 6
_FAULTS_IN_A_ROW = 3
_LEAST_SLACK, _PATIENT_SLACK = 0.1, 0.3
_SILENCE = (
    "Likely causes: the robot is off or its battery flat; the mode jumpers or switch are not on "
    "the serial protocol; the cable is a null modem, or the interface box has no power; this is "
    "another device's port; on a Khepera IV, kh4server is not running"
)


class SerialKhepera:
    def __init__(self, link: SerialLink) -> None:
        self.link = link
        self.dialect: SerialDialect | None = None
        self.version = ""
        self.faults = 0
        self._lost_commands = 0  # in a row
        self._halted = False
        self._port_lock = threading.RLock()  # `halt` comes from another thread

    def connect(self, bauds: Sequence[int], request: StopRequest) -> SerialDialect:
        """Find the baud rate and the model, and stop the wheels. Sends only B, N and the stop."""
        link = self.link
        last_fault = ""
        for baud in bauds:
            link.set_baud(baud)
            link.send("")  # ends any command that was half received
            for _ in range(_FAULTS_IN_A_ROW):
                request.raise_if_made()
                try:
                    version = link.resynchronise()
                except LinkFault:
                    if link.rebooted:  # it was busy starting, so ask again
                        link.rebooted = False
                        continue
                    self._send_stop()  # it may hear us, although we cannot hear it
                    break
                try:
                    return self._identify(version)
                except LinkFault as fault:
                    last_fault = str(fault)
        raise RobotError(self._why_no_robot(bauds, last_fault))

    def _identify(self, version: list[str]) -> SerialDialect:
        began = self.link.clock.monotonic()
        count = len(self.link.exchange("N"))
        round_trip = self.link.clock.monotonic() - began
        self.dialect, self.version = identify(version, count), ",".join(version)
        if self.dialect is None:
            raise LinkFault(f"no known model has the version {self.version} and {count} readings")
        self.link.exchange(self.dialect.speed_command(0, 0))
        self.link.slack = max(_LEAST_SLACK, 3 * round_trip)
        self.link.rebooted = False  # from now on, a banner means a reset
        return self.dialect

    def _why_no_robot(self, bauds: Sequence[int], last_fault: str) -> str:
        if self.link.login_prompt:
            return "the port offers a login prompt; on a IV, disable it and start kh4server"
        rates = ", ".join(map(str, dict.fromkeys(bauds)))
        if last_fault:
            return f"the robot could not be identified: {last_fault}"
        if self.link.heard:
            return f"only garbage came at {rates} baud; check the rate, the mode and the cable"
        return f"no answer at {rates} baud. {_SILENCE}"

    def readings(self) -> list[int]:
        """Give raw readings that were taken after this call began."""
        with self._port_lock:
            for _ in range(_FAULTS_IN_A_ROW):
                try:
                    return self._read()
                except LinkFault as fault:
                    self._recover(fault)
                    last = str(fault)
        raise RobotError(f"{_FAULTS_IN_A_ROW} faults in a row; the last: {last}")

    def _read(self) -> list[int]:
        assert self.dialect
        count, fields = self.dialect.readings, self.link.exchange("N")
        stamped = self.dialect.models == KHEPERA_3.models and len(fields) == count + 1
        values = [int(field) for field in fields[:count] if field.isdigit()]
        if (
            len(values) != count
            or len(fields) != count + stamped
            or max(values) > self.dialect.most
        ):
            raise LinkFault(f"impossible readings: {','.join(fields)[:80]}")
        return values

    def drive(self, left: int, right: int) -> bool:
        """Send speeds in the robot's units. After a fault they would be stale, so the wheels are
        left stopped and the result is False."""
        assert self.dialect
        with self._port_lock:
            speeds = (0, 0) if self._halted else (left, right)
            try:
                if self.link.exchange(self.dialect.speed_command(*speeds)):
                    raise LinkFault("the reply to D had fields")
                self._lost_commands = 0
            except LinkFault as fault:
                self._recover(fault)
                self._lost_commands += 1
        if self._lost_commands >= _FAULTS_IN_A_ROW:
            raise RobotError(f"{self._lost_commands} speed commands in a row were not confirmed")
        return not (self._lost_commands or self._halted)

    def measured_speeds(self) -> tuple[int, int] | None:
        """Read the wheels' speeds, or stop them and give None after a fault."""
        return self._both_wheels("E")

    def counters(self) -> tuple[int, int] | None:
        """Read the wheels' counters, or stop the wheels and give None after a fault."""
        assert self.dialect
        return self._both_wheels(self.dialect.counters)

    def _both_wheels(self, command: str) -> tuple[int, int] | None:
        with self._port_lock:
            try:
                left, right = map(int, self.link.exchange(command))
            except (LinkFault, ValueError) as fault:
                self._recover(fault)
                return None
        return left, right

    def longest_extra_time(self, readings: Sequence[int]) -> float:
        """Give the most by which a step's messages can outlast these readings and a stop."""
        assert self.dialect
        widest = len(str(self.dialect.most))
        speed = len(str(-round(0.16 / self.dialect.speed_unit)))
        extra = sum(widest - len(str(value)) for value in readings) + 2 * (speed - 1)
        return float(extra * BITS_PER_BYTE / self.link.port.baudrate)

    def _recover(self, fault: Exception) -> None:
        """Stop, so as not to drive blind, and get back in step."""
        self.faults += 1
        for _ in range(_FAULTS_IN_A_ROW):
            with suppress(LinkFault):
                self._send_stop()
                self.link.resynchronise()
            if self.link.rebooted:
                raise RobotError("the robot has reset itself; is its battery low?")
            if self.link.in_step:
                return
        cause = "a login prompt came" if self.link.login_prompt else fault
        raise RobotError(f"the robot no longer answers ({cause})")

    def _send_stop(self) -> None:
        """Send a stop and await no reply. An empty line first ends any half-received command."""
        self.link.in_step = False
        for dialect in [self.dialect] if self.dialect else [KHEPERA_1_OR_2, KHEPERA_3]:
            self.link.send("")
            self.link.clock.sleep(0.02)  # the IV drops what arrives while it answers
            self.link.send(dialect.speed_command(0, 0))
            self.link.clock.sleep(0.02)

    def halt(self) -> None:
        """Stop for good, from any thread.

        It waits for the exchange in flight. If that one fails, its recovery begins with a stop.
        """
        self._halted = True
        self.stop()

    def stop(self) -> bool:
        """Stop, and say whether the robot confirmed it. One never identified cannot."""
        with self._port_lock:
            return self._stop()

    def _stop(self) -> bool:
        link = self.link
        for _ in range(_STOP_ATTEMPTS):
            with suppress(RobotError):
                if not link.in_step or not self.dialect:
                    self._send_stop()
                    if not self.dialect:
                        continue
                    link.slack = max(link.slack, _PATIENT_SLACK)
                    link.resynchronise()
                if not link.exchange(self.dialect.speed_command(0, 0)):
                    return True
            link.in_step = False
        return False


@contextmanager
def stopping(
    link: SerialLink, bauds: Sequence[int], request: StopRequest
) -> Iterator[SerialKhepera]:
    """Give an identified robot at rest, and stop it again however the block is left."""
    robot = SerialKhepera(link)
    try:
        robot.connect(bauds, request)
        with request.halting(robot.halt):
            yield robot
    except BaseException as error:
        if not robot.stop():
            raise RobotError(f"{str(error) or 'interrupted'}. {STILL_MOVING}") from error
        raise
    if not robot.stop():
        raise RobotError(STILL_MOVING)


@contextmanager
def connected(name: str, baud: int | None, request: StopRequest) -> Iterator[SerialKhepera]:
    """Connect at `baud`, or else at the usual rates. Signals wait until after the stop."""
    if name.lower().startswith("socket:"):  # where the rate only sets how long to wait
        baud = baud or BAUD_RATES[0]
    bauds = [baud] * 3 if baud else BAUD_RATES * 2  # more than once, as a reply may be lost
    with request.catching_signals():
        port = open_port(name, bauds[0])
        try:
            with stopping(SerialLink(port), bauds, request) as robot:
                yield robot
        finally:
            with suppress(OSError):
                port.close()
