"""Writing that cannot hold up the robot."""

from __future__ import annotations

import threading
from collections import deque
from typing import TextIO

_BATCH_SECONDS = 0.25  # waking the thread for every line would cost more than the control step


class BackgroundWriter:
    """Writes on a thread of its own, since a paused terminal or a slow disk would otherwise freeze
    the loop while the wheels turn."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name = stream, name
        self._queue: deque[str] = deque()
        self._finishing = threading.Event()
        self._error: OSError | None = None
        self._thread = threading.Thread(target=self._write_queued, daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        """Queue a write, and raise the error of any earlier one."""
        self.check()
        self._queue.append(text)

    def finish(self) -> None:
        """Wait until all is written. Call it only with the robot stopped."""
        self._finishing.set()
        self._thread.join()

    def check(self) -> None:
        if self._error:
            raise OSError(self._error.errno, self._error.strerror, self._name)

    def _write_queued(self) -> None:
        try:
            last = False
            while not last:
                last = self._finishing.wait(_BATCH_SECONDS)
                while self._queue:
                    self._stream.write(self._queue.popleft())
                self._stream.flush()
        except OSError as error:
            self._error = error
