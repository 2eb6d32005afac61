"""What differs between the models' serial protocols.

They come from K-Team's FAQ and manuals where those could be had, and otherwise from drivers used on
real robots. A I or II gives its counters for H, which sets the PID gains on the others; those use
R. A count is 0.08 mm; 0.047 mm on a III, or 0.031 mm from firmware 3; and 0.0068 mm on a IV.

No source confirmed these:

- I and II: which mode gives which baud rate; the text of error replies; whether an empty line draws
  a reply; the II's boot banner; the counters' width (24 bits or more will do); and whether a count
  is 0.08 mm or 1/12 mm.
- III: that its firmware reads the counters with R, as kh3server does; its error reply; whether N
  ends with a time stamp (both are accepted); whether readings reach 4095 or 1023; and that the
  first field of B is the firmware version, which sets the speed unit.
- III and IV: that they accept the two stop bits that the I and II need.
- All: real round-trip times, how fast the wheels reach a new speed, and whether E is steady enough
  to show a stall.
"""

from __future__ import annotations

import math
from typing import NamedTuple, Sequence


class SerialDialect(NamedTuple):
    name: str
    models: tuple[str, ...]  # as robot profiles name them
    speed_prefix: str
    speed_unit: float  # metres a second for a speed of 1 on the wire
    readings: int  # in a reply to N; the III may add a time stamp
    most: int  # the largest reading
    counters: str  # the command that reads the wheels' counters; on a III or IV, H sets PID gains
    pulse: float  # metres for a count

    def speed_command(self, left: int, right: int) -> str:
        return f"D,{self.speed_prefix}{left},{self.speed_prefix}{right}"


_PULSE_3 = math.pi * 0.041 / 2765  # before firmware 3, which shrinks it as it does the speed unit
KHEPERA_1_OR_2 = SerialDialect(
    "Khepera I or II", ("khepera1", "khepera2"), "", 0.008, 8, 1023, "H", 0.00008
)
KHEPERA_3 = SerialDialect(
    "Khepera III", ("khepera3",), "l", 0.001 / 218.72, 11, 4095, "R", _PULSE_3 * 144.01 / 218.72
)
KHEPERA_3_BEFORE_FIRMWARE_3 = KHEPERA_3._replace(speed_unit=0.001 / 144.01, pulse=_PULSE_3)
KHEPERA_4 = SerialDialect("Khepera IV", ("khepera4",), "", 0.000678181, 12, 1023, "R", 6.78181e-6)
DIALECTS = (KHEPERA_1_OR_2, KHEPERA_3, KHEPERA_4)


def identify(version: Sequence[str], readings: int) -> SerialDialect | None:
    """Tell the model from the reply to B, and from the number of fields in the reply to N."""
    major = version[0].split(".")[0]
    if major.isalpha():
        return KHEPERA_4 if readings == 12 else None
    if major.isdigit() and readings in (11, 12):
        return KHEPERA_3 if int(major) >= 3 else KHEPERA_3_BEFORE_FIRMWARE_3
    return KHEPERA_1_OR_2 if major.isdigit() and readings == 8 else None
