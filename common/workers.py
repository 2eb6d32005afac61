"""Sharing plain Python work among processes, which end with their parent however that ends.

They are new interpreters on every platform, and get their work by value, so that it may come from a
notebook or from a script without a main guard.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import cloudpickle

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
SOLO_SECONDS = 1.0  # of work, before others are worth starting
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Crew(Generic[Job, Outcome]):
    """Calls a function that maps jobs to outcomes, with a share of the jobs for each of `size`.

    This process is one of them. It also does the share of any other that is not ready or fails, so
    the outcomes and errors are those that it would get alone.
    """

    def __init__(self, work: Callable[[Sequence[Job]], list[Outcome]], size: int) -> None:
        self._work, self._size, self._solo_seconds = work, size, 0.0
        self._workers: list[_Worker] = []
        self._checked = False
        weakref.finalize(self, _end, self._workers)

    def close(self) -> None:
        """End the other processes. More work would start new ones."""
        _end(self._workers)
        self._solo_seconds = 0.0

    def map(self, jobs: Sequence[Job]) -> list[Outcome]:
        try:
            if self._size > 1 and not self._workers and self._solo_seconds >= SOLO_SECONDS:
                self._start()
            began, outcomes = time.perf_counter(), self._shared(jobs)
            self._solo_seconds += time.perf_counter() - began
            return outcomes
        except BaseException:
            self.close()
            raise

    def _start(self) -> None:
        try:
            work = cloudpickle.dumps(self._work)
        except Exception as error:  # objects raise what they like when they cannot be pickled
            return self._go_on_alone(f"it cannot be sent to another process ({error})")
        for _ in range(self._size - 1):
            self._workers.append(_Worker(work))
        return None

    def _shared(self, jobs: Sequence[Job]) -> list[Outcome]:
        ready = [each for each in self._workers if each.ready.is_set()][: max(0, len(jobs) - 1)]
        count, outcomes = len(ready) + 1, list[Any](jobs)
        for place, worker in enumerate(ready, 1):
            worker.send(pickle.dumps(jobs[place::count]))
        outcomes[::count] = self._work(jobs[::count])
        for place, answer in enumerate([worker.receive() for worker in ready], 1):
            share = jobs[place::count]
            if self._size == 1 or answer is None or not self._agrees(share, answer):
                answer = self._work(share)
                self._go_on_alone("it fails or differs in another process")
            outcomes[place::count] = answer
        return outcomes

    def _agrees(self, jobs: Sequence[Job], answer: list[Outcome]) -> bool:
        """Check a first answer, since a worker imports afresh the modules that we may have changed.

        Work that does not repeat even here cannot be checked.
        """
        if self._checked:
            return True
        self._checked, own = True, _text(self._work(jobs))
        return own == _text(answer) or own != _text(self._work(jobs))

    def _go_on_alone(self, reason: str) -> None:
        if self._size > 1:
            warnings.warn(f"The task runs on one core, since {reason}.", stacklevel=1)
        self._size = 1
        self.close()


def _text(outcomes: list[Any]) -> list[bytes]:
    """Give outcomes in a form that compares, even if they hold arrays."""
    return [pickle.dumps(pickle.loads(pickle.dumps(each))) for each in outcomes]


class _Worker:
    def __init__(self, work: bytes) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-c", _SERVE, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # whatever fails there is done again here
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        self.ready = threading.Event()
        threading.Thread(target=self._prepare, args=(work,), daemon=True).start()

    def _prepare(self, work: bytes) -> None:
        self.send(work)
        self.receive()
        self.ready.set()

    def send(self, message: bytes) -> None:
        with suppress(OSError, ValueError):  # it has ended, which `receive` will show
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def receive(self) -> Any:
        """Give its next answer, or None if it has ended."""
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            return pickle.load(self.process.stdout)


def _end(workers: list[_Worker]) -> None:
    while workers:
        process = workers.pop().process
        process.kill()
        with suppress(OSError), process:  # closes its pipes, and waits
            pass


def serve() -> None:
    """Read the work and then lists of jobs from standard input, and answer each."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in 0, 1:  # which the work must not read or print to
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(questions))
        finally:
            os._exit(0)  # the parent has gone

    threading.Thread(target=listen, daemon=True).start()
    try:
        work, answer = pickle.loads(messages.get()), True
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            answer = work(pickle.loads(messages.get()))
    finally:
        os._exit(1)
