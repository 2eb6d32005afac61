"""The picture on a maze's floor, as infra-red ground sensors see it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pmbgnp.sim.mazes.lines import Line

BLACK, WHITE = 0, 255
MAX_SIDE = 2048  # pixels


@dataclass(frozen=True)
class FloorPicture(ABC):
    """A grid of square pixels, which is drawn or decoded when it is first needed."""

    origin: tuple[float, float]  # the corner with the lowest x and y
    pixel: float  # metres
    shape: tuple[int, int]  # rows and columns

    @cached_property
    def shades(self) -> NDArray[np.uint8]:
        """Rows of pixels from BLACK to WHITE. Row 0 has the lowest y."""
        return self._shades()

    @cached_property
    def line(self) -> Line:
        """The line in the picture. If there is none, an InputError names the cause."""
        return self._line()

    @cached_property
    def beyond(self) -> int:
        """The shade of the floor outside the picture, which is the picture's median."""
        return int(np.median(self.shades[::4, ::4]))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The lowest x and y, and then the highest."""
        (x, y), (rows, columns) = self.origin, self.shape
        return x, y, x + columns * self.pixel, y + rows * self.pixel

    def shades_at(self, points: ArrayLike) -> NDArray[np.uint8]:
        """Give the shade of the pixel under each row of (x, y)."""
        column, row = np.floor((np.asarray(points) - self.origin) / self.pixel).astype(int).T
        inside = (row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1])
        return np.where(inside, self.shades[row * inside, column * inside], self.beyond)

    @abstractmethod
    def _shades(self) -> NDArray[np.uint8]: ...

    @abstractmethod
    def _line(self) -> Line: ...
