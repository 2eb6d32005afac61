"""Time outside the simulators' kernels: python -m benchmarks.overhead [algorithms|whole]

`algorithms` times each search on one thread, after its set-up. `whole` times a default `evolve`
from the start of its process to its report. Unix only.
"""

import resource
import subprocess
import sys
import tempfile
import threading
import time

from pmbgnp.evolution.runs.conclusion import conclude
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.registry import algorithms_for
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.sim.robot import lockstep, simulator
from pmbgnp.sim.tileworld import simulator as tile_simulator

KERNELS = [
    (simulator, "run_trials"),
    (lockstep, "_step"),
    (tile_simulator, "play"),
    (tile_simulator, "move"),
]
BUDGETS = {"wall-following": 150_000, "tileworld": 30_000}


class KernelClock:
    """Seconds in which at least one thread was inside a kernel."""

    def __init__(self):
        self.seconds, self._inside, self._lock = 0.0, 0, threading.Lock()
        for module, name in KERNELS:
            setattr(module, name, self._timed(getattr(module, name)))

    def _cross(self, change):
        with self._lock:
            self._inside += change
            if self._inside == max(change, 0):
                self.seconds -= change * time.perf_counter()

    def _timed(self, kernel):
        def timed(*arguments):
            self._cross(1)
            result = kernel(*arguments)
            self._cross(-1)
            return result

        return timed


def search_seconds(clock, **values):
    """In all, and inside kernels."""
    search = Search(resolve([Layer("benchmark", values)]), threads=1)
    began, clock.seconds = time.perf_counter(), 0
    while search.advance():
        pass
    conclude(search)
    return time.perf_counter() - began, clock.seconds


def child(*arguments):
    """Seconds in all and inside kernels, and peak MB, of a `pmbgnp evolve` in a new process."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", __spec__.name, "evolve", *arguments, f"--out={folder}"]
        began = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return time.perf_counter() - began, *map(float, output.split()[-2:])


def evolve():
    from pmbgnp.cli import main

    clock = KernelClock()
    try:
        main()
    finally:
        print(clock.seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def algorithms():
    for name in "good-bad-pmbgnp", "pmbgnp-ac":
        flags = f"--algorithm={name}", "--set=population_size=2000", "--set=selected_share=0.5"
        print(f"{name}, population 2,000: {child(*flags, '--evaluations=20000')[2]:.0f} MB")
    clock = KernelClock()
    print("\n| outside the simulator | wall following | Tileworld |\n|---|---|---|")
    for name in algorithms_for("wall-following"):
        cells = []
        for task, budget in BUDGETS.items():
            if name in algorithms_for(task):
                search_seconds(clock, task=task, algorithm=name, evaluations=1500)  # loads kernels
                total, inside = search_seconds(clock, task=task, algorithm=name, evaluations=budget)
                cells.append(f"{1 - inside / total:.0%}")
        print(f"| `{name}` | {' | '.join([*cells, ''][:2])} |", flush=True)


def whole():
    child("--evaluations=20000")
    print(
        "| default `evolve` | seconds | inside the kernel | against one thread |\n|---|---|---|---|"
    )
    runs = {threads: child(f"--threads={threads}") for threads in (1, 2)}
    for threads, (total, inside, _) in runs.items():
        print(f"| {threads} | {total:.1f} | {inside / total:.0%} | {runs[1][0] / total:.2f} |")


if __name__ == "__main__":
    parts = {"evolve": evolve, "algorithms": algorithms, "whole": whole}
    for part in sys.argv[1:2] or ["algorithms", "whole"]:
        parts[part]()
