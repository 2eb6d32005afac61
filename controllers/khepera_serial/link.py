"""One command out and its reply back, over a line that may fail in any way.

Replies carry no checksum or number. So only a whole line counts, only one command is ever in
flight, and after any fault the link is out of step until `resynchronise` succeeds.
"""

from __future__ import annotations

import re
import select
import time
from contextlib import suppress
from typing import Any

import serial

from ..gnp_controller.runtime.errors import InputError

BAUD_RATES = (38400, 9600, 115200, 19200, 57600)  # the likeliest first
BITS_PER_BYTE = 11
POLL = 0.02  # seconds that one read may wait
_LONGEST_EXCHANGE = 80  # bytes
_LONGEST_LINE = 512
_LOST_AFTER = 2.0  # seconds
_FIELD = re.compile(r"[\w.+-]+", re.ASCII)
_REBOOT = re.compile(r"ROM of minirobot|Serial Communication Protocol", re.IGNORECASE)
_LOGIN = re.compile(r"login:|password:", re.IGNORECASE)


class RobotError(OSError):
    """A failure of the robot or its link, after which the run cannot go on."""


class LinkFault(RobotError):
    """The failure of one exchange with the robot. The link may recover."""


def open_port(name: str, baud: int) -> Any:
    """Open a device or a pyserial URL, with the two stop bits that every Khepera accepts."""
    options: dict[str, Any] = {"stopbits": 2, "timeout": POLL, "exclusive": True}
    if not name.lower().startswith("rfc2217:"):  # which refuses a time-out on writing
        options["write_timeout"] = 0.5
    try:
        return serial.serial_for_url(name, baud, **options)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        reason = str(error)
        if re.search("exclusively lock|busy|Access is denied", reason):
            reason = "the port is in use by another program; close that one first"
        elif "Permission denied" in reason:
            reason = "permission denied; on Linux, join the dialout group"
        raise RobotError(f"{name}: {reason}") from None


class SerialLink:
    """Exchanges commands and replies. `clock` has `monotonic` and `sleep`, as `time` does."""

    def __init__(self, port: Any, clock: Any = time) -> None:
        self.port = port
        self.clock = clock
        self.in_step = False
        self.rebooted = False  # a boot banner has been seen
        self.login_prompt = False
        self.heard = False  # anything at all
        self.slack = 0.4  # seconds that a reply may take, beyond its time on the wire
        self._buffer = b""
        self._owed_versions = 0
        # Where the system can wait on the port, one read takes a whole reply, at far less cost.
        self._selectable = False
        with suppress(AttributeError, OSError):
            port.fileno()
            port.timeout, self._selectable = 0, True

    def exchange(self, command: str) -> list[str]:
        """Send a command, and give the fields of its reply."""
        was_in_step, self.in_step = self.in_step, False
        self._receive(wait=False)
        if self._buffer.strip() or not was_in_step:
            self._note(self._buffer)
            raise LinkFault(f"the robot sent {self._buffer[:40]!r} unasked")
        self.send(command)
        line = self._read_line(self._deadline())
        if line is None:
            raise LinkFault(f"no whole reply to {command[0]} in time")
        letter, *fields = (field.strip() for field in line.split(","))
        if letter != command[0].lower() or not all(map(_FIELD.fullmatch, fields)):
            raise LinkFault(f"the reply to {command[0]} was {line[:60]!r}")
        self.in_step = True
        return fields

    def resynchronise(self) -> list[str]:
        """Ask for the version, and drop all before its reply, whose fields are returned."""
        self.in_step = False
        self._drain()
        self.send("B")
        # Replies come in order. The first to arrive may answer an earlier B, with stale replies
        # behind it, so wait for them all, or long enough to know that the others were lost.
        self._owed_versions += 1
        deadline, version = self._deadline(), None
        while self._owed_versions and (line := self._read_line(deadline)) is not None:
            if re.fullmatch(r"b(,\s*[\w.]+)+", line, re.ASCII):
                version = [field.strip() for field in line.split(",")[1:]]
                self._owed_versions -= 1
                deadline = self.clock.monotonic() + _LOST_AFTER
        if version is None:
            raise LinkFault("no reply to B")
        self._owed_versions, self.in_step = 0, True
        return version

    def set_baud(self, baud: int) -> None:
        if baud != self.port.baudrate:
            self.port.baudrate, self._owed_versions = baud, 0

    def send(self, command: str) -> None:
        try:
            self.port.write(command.encode("ascii") + b"\n")
        except serial.SerialTimeoutException:
            raise LinkFault("the port takes no more data") from None
        except OSError as error:
            raise _lost_link_error(error) from None

    def _deadline(self) -> float:
        wire = _LONGEST_EXCHANGE * BITS_PER_BYTE / self.port.baudrate
        return float(self.clock.monotonic() + self.slack + wire)

    def _drain(self) -> None:
        """Drop input until the line is quiet, or has had its chance to be."""
        deadline = self._deadline()
        quiet_since = self.clock.monotonic()
        while self.clock.monotonic() < min(deadline, quiet_since + self.slack / 4):
            if self._receive(wait=True):
                quiet_since = self.clock.monotonic()
            while self._take_line() is not None:
                pass
        self._note(self._buffer)
        self._buffer = b""

    def _read_line(self, deadline: float) -> str | None:
        """Read the next line that is not blank, or give None at the deadline."""
        while self.clock.monotonic() < deadline:
            line = self._take_line()
            if line:
                return line
            if line is None:
                self._receive(wait=True)
        self._note(self._buffer)
        return None

    def _take_line(self) -> str | None:
        line, newline, rest = self._buffer.partition(b"\n")
        if not newline:
            self._buffer = line if len(line) < _LONGEST_LINE else b"?"
            return None
        self._buffer = rest
        return self._note(line).strip()

    def _note(self, data: bytes) -> str:
        text = data.decode("ascii", errors="replace")
        self.rebooted |= bool(_REBOOT.search(text))
        self.login_prompt |= bool(_LOGIN.search(text))
        return text

    def _receive(self, wait: bool) -> bool:
        try:
            if self._selectable:
                ready = select.select([self.port], [], [], POLL if wait else 0)[0]
                data = self.port.read(_LONGEST_LINE) if ready else b""
            else:
                data = self.port.read(max(self.port.in_waiting, wait))
        except OSError as error:
            raise _lost_link_error(error) from None
        self._buffer += data
        self.heard |= bool(data)
        return bool(data)


def _lost_link_error(error: OSError) -> RobotError:
    return RobotError(f"the link was lost; is the adapter unplugged? ({error})")
