"""Signals become a request to stop, which the driving loop polls.

A handler that raised could break into the stop itself, as a second Ctrl-C would. Where Windows ends
the process there is no time to poll, so its handler stops the robot itself.
"""

from __future__ import annotations

import signal
import threading
from contextlib import contextmanager
from typing import Callable, Iterator

from .windows import before_the_process_is_ended

# All that would end or suspend the process, and can be caught. Ctrl-Z ends the run too.
_NAMES = "SIGINT SIGTERM SIGHUP SIGQUIT SIGTSTP SIGTTIN SIGTTOU SIGUSR1 SIGUSR2 SIGXCPU SIGBREAK"
_TIDYING_SECONDS = 3.0  # of the 5 that Windows allows


class StopRequest:
    def __init__(self) -> None:
        self.signal = 0
        self._raises = False
        self._halt: Callable[[], None] | None = None
        self._halt_lock = threading.Lock()  # keeps the port open during a halt
        self._over = threading.Event()
        self._over.set()

    def raise_if_made(self) -> None:
        if self.signal:
            raise KeyboardInterrupt

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Turn signals into a request to stop, within the block.

        Of nested blocks, the outermost counts.
        """
        if not self._over.is_set():
            yield
            return
        numbers = [getattr(signal, name) for name in _NAMES.split() if hasattr(signal, name)]
        previous = {number: signal.signal(number, self._handle) for number in numbers}
        self._over.clear()
        try:
            with before_the_process_is_ended(self._stop_now):
                yield
        finally:
            self._over.set()
            for number, handler in previous.items():
                signal.signal(number, handler)

    @contextmanager
    def halting(self, halt: Callable[[], None]) -> Iterator[None]:
        """Have another thread call `halt` if the process is to be ended within the block."""
        self._halt = halt
        try:
            yield
        finally:
            with self._halt_lock:
                self._halt = None

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let one signal end a wait for the user, while the robot is at rest."""
        self._raises = True
        try:
            self.raise_if_made()
            yield
        finally:
            self._raises = False

    def _stop_now(self) -> None:
        """Stop the robot, and then give the main thread time to finish the log."""
        self.signal = self.signal or signal.SIGTERM
        with self._halt_lock:
            if self._halt:
                self._halt()
        self._over.wait(_TIDYING_SECONDS)

    def _handle(self, number: int, _frame: object) -> None:
        self.signal = self.signal or number
        if self._raises:
            self._raises = False
            raise KeyboardInterrupt
