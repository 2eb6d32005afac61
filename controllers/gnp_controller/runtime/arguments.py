"""Places that are given on a command line."""

from __future__ import annotations

import re
import reprlib
from typing import Sequence

from .errors import InputError

_FARTHEST = 1e7


def coordinates(text: str, option: str, form: str = "X,Y") -> tuple[float, ...]:
    """Read an option's value, which has one number for each name in `form`."""
    try:
        values = tuple(map(float, text.strip("()[] ").split(",")))
    except ValueError:
        values = ()
    if len(values) != len(form.split(",")) or not all(abs(each) <= _FARTHEST for each in values):
        example = ",".join(["0.5", "-0.2", "1.57"][: len(form.split(","))])
        raise InputError(
            f"{option} must be {form} in metres, such as {example}, not {reprlib.repr(text)}"
        )
    return values


def with_negatives_attached(arguments: Sequence[str]) -> list[str]:
    """Turn `--goal -1,2` into `--goal=-1,2`, since argparse takes that value for an option."""
    attached: list[str] = []
    for argument in arguments:
        if attached and re.match(r"-[\d.]", argument):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached
