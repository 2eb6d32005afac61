"""Signals become a request to stop, which the driving loop polls.

A handler that raised could break into the stop itself, as a second Ctrl-C would.
"""

from __future__ import annotations

import signal
from contextlib import contextmanager
from typing import Iterator

# All that would end or suspend the process, and can be caught. Ctrl-Z ends the run too.
_NAMES = "SIGINT SIGTERM SIGHUP SIGQUIT SIGTSTP SIGTTIN SIGTTOU SIGUSR1 SIGUSR2 SIGXCPU SIGBREAK"


class StopRequest:
    def __init__(self) -> None:
        self.signal = 0
        self._raises = False

    def raise_if_made(self) -> None:
        if self.signal:
            raise KeyboardInterrupt

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        numbers = [getattr(signal, name) for name in _NAMES.split() if hasattr(signal, name)]
        previous = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """For waiting on the user while the robot is at rest: one signal ends the wait."""
        self._raises = True
        try:
            self.raise_if_made()
            yield
        finally:
            self._raises = False

    def _handle(self, number: int, _frame: object) -> None:
        self.signal = self.signal or number
        if self._raises:
            self._raises = False
            raise KeyboardInterrupt
