"""Writing that cannot hold up the robot."""

from __future__ import annotations

import queue
import threading
from typing import TextIO


class Outlet:
    """Writes on a thread of its own, since a paused terminal or a slow disk would otherwise freeze
    the loop while the wheels turn."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._queue: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._error: OSError | None = None
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        """Raises the error of any earlier write."""
        self.check()
        self._queue.put(text)

    def finish(self) -> None:
        """Wait until all is written. Call it only with the robot stopped."""
        self._queue.put(None)
        self._thread.join()

    def check(self) -> None:
        if self._error:
            raise OSError(self._error.errno, self._error.strerror, self._name)

    def _pump(self) -> None:
        try:
            for text in iter(self._queue.get, None):
                self._stream.write(text)
                self._stream.flush()
        except OSError as error:
            self._error = error
