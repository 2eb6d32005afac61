"""The road map of Fig. 2.4, with cars counted in queues.

7 x 7 junctions with lights, and an edge point at both ends of each road, make 112 sections. Each
direction of a section is a lane. A car drives along its lane, queues at the end, and at green
goes on or turns, unless the next lane is full: so jams spread upstream. Cars enter at the edge
points, where demand drifts and has rush hours, and leave at whichever one they reach.
"""

from itertools import product

import numpy as np
from numpy.typing import NDArray

SIDE = 7
TICKS = 12  # in a row of the table. In a tick, a car drives the length of a lane
CUTS = (3.0, 6.0)  # mean cars in a lane, from which it is Mid and High
_CAPACITY = 30  # cars in a lane
_DISCHARGE = 8  # cars that a green light lets through in a tick
_CYCLE = 4  # ticks, half of them green
_TURNS = (0.7, 0.15, 0.15)  # straight on, left, right
_DEMAND = 2.0  # cars a tick at an edge point, typically
_DAY = 200  # rows from one rush hour to the next
_DRIFT_ROWS = 40  # over which an edge point forgets its demand
_WARM_UP = 20  # rows

Point = tuple[int, int]  # from the west and from the north; 0 and SIDE + 1 are edge points
_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))


def _is_junction(point: Point) -> bool:
    return all(1 <= coordinate <= SIDE for coordinate in point)


_LANES = [
    ((x, y), (x + dx, y + dy))
    for y, x, (dx, dy) in product(range(SIDE + 2), range(SIDE + 2), _HEADINGS)
    if _is_junction((x, y)) or _is_junction((x + dx, y + dy))
]
LANE_NAMES = tuple("W{}N{}-W{}N{}".format(*start, *end) for start, end in _LANES)


class RoadGrid:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.cars = np.zeros(len(_LANES), np.int64)
        self.entered = self.left = self.ticks = 0
        self.entries = np.flatnonzero([not _is_junction(start) for start, _ in _LANES])
        self._exits = np.array([not _is_junction(end) for _, end in _LANES])
        self._inner = np.flatnonzero(~self._exits)
        self._next = np.array([_onward_lanes(*_LANES[lane]) for lane in self._inner])
        offsets = rng.integers(_CYCLE, size=(SIDE + 2, SIDE + 2))
        self._phases = np.array(
            [offsets[end] + (start[0] == end[0]) * _CYCLE // 2 for start, end in _LANES]
        )[self._inner]

    def tick(self, demand: NDArray[np.float64]) -> None:
        """Move the cars once. `demand` is the mean number that arrive at each entry."""
        green = (self._phases + self.ticks) % _CYCLE < _CYCLE // 2
        turning = self.rng.multinomial(
            green * np.minimum(self.cars[self._inner], _DISCHARGE), _TURNS
        )
        free_places = _CAPACITY - self.cars
        wanted = np.bincount(self._next.ravel(), turning.ravel(), len(free_places))
        moving = (turning * np.minimum(free_places / np.maximum(wanted, 1), 1)[self._next]).astype(
            int
        )
        arriving = np.minimum(self.rng.poisson(demand), free_places[self.entries])
        self.entered += arriving.sum()
        self.left += self.cars[self._exits].sum()
        self.cars[self._exits] = 0
        self.cars[self._inner] -= moving.sum(axis=1)
        np.add.at(self.cars, self._next, moving)
        self.cars[self.entries] += arriving
        self.ticks += 1


def _onward_lanes(start: Point, end: Point) -> list[int]:
    (x, y), dx, dy = end, end[0] - start[0], end[1] - start[1]
    targets = ((x + dx, y + dy), (x + dy, y - dx), (x - dy, y + dx))
    return [_LANES.index((end, target)) for target in targets]


def simulate(rows: int, seed: int) -> NDArray[np.float64]:
    """Simulate the traffic, and give the mean number of cars in each lane, (rows, lanes)."""
    rng = np.random.default_rng(seed)
    grid = RoadGrid(rng)
    peaks = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.8, len(grid.entries))
    drift = rng.normal(size=len(peaks))
    memory = np.exp(-1 / _DRIFT_ROWS)
    cars = np.zeros((_WARM_UP + rows, len(_LANES)))
    for time, row in enumerate(cars):
        drift = memory * drift + np.sqrt(1 - memory**2) * rng.normal(size=len(drift))
        demand = _DEMAND * np.exp(0.6 * drift + 0.7 * np.sin(2 * np.pi * time / _DAY + peaks))
        for _ in range(TICKS):
            grid.tick(demand)
            row += grid.cars
    return cars[_WARM_UP:] / TICKS
