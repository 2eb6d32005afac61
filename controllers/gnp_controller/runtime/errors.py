"""The error for a user's mistake, whose one line names the place and the cause."""

from __future__ import annotations

from contextlib import contextmanager
from typing import Iterator


class InputError(ValueError):
    """A mistake in something the user supplied."""


@contextmanager
def errors_from(place: object) -> Iterator[None]:
    """Put `place` in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def one_line(value: object) -> str:
    """Give the value as text, with a space for each line break or control code."""
    return "".join(letter if letter.isprintable() else " " for letter in str(value))
