"""A trial in pictures, one for each moment."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from pmbgnp.controllers.gnp_controller.runtime.curves import distance_at
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import Sensor
from pmbgnp.figures import canvas
from pmbgnp.figures.canvas import CONTACT, COVERED, FAINT, FLOOR, GOAL, INK
from pmbgnp.figures.mazes import Square, draw_maze, draw_scale, view
from pmbgnp.figures.paths import STEP_COLOURS, PathStyle, goal_of
from pmbgnp.sim.mazes.maze import Maze

_PIXELS, _CAPTION = 480, 32  # video encoders want multiples of 16
_PICTURES = 170
_SPEED_UP = 3


def animation(maze: Maze | None, robot: Robot, frames: NDArray[Any], style: PathStyle) -> bytes:
    """Give a GIF of the frames that were played."""
    stride = math.ceil(len(frames) / _PICTURES)
    painter = TrialPainter(maze, robot, style, view(maze, frames))

    def pictures() -> Iterator[Image.Image]:
        for part in np.split(frames, range(1, len(frames), stride)):
            yield painter.picture(part)

    return canvas.gif(pictures(), max(20, round(1000 * stride * robot.step_length / _SPEED_UP)))


def backdrop(maze: Maze | None, square: Square, pixels: int, scale: bool = True) -> Image.Image:
    """Draw a square of a maze, from edge to edge."""
    figure = Figure(figsize=(pixels / canvas.DPI,) * 2)
    axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    draw_maze(axes, maze, square)
    if scale:
        draw_scale(axes, square)
    return Image.open(io.BytesIO(canvas.render(figure))).convert("RGB")


def seen_at(sensor: Sensor, reading: float) -> float:
    """Give how far along the floor a sensor sees something, or NaN if it sees nothing."""
    distance = distance_at(sensor.curve, reading) if sensor.sees(reading) else math.inf
    return distance * math.cos(sensor.tilt) if distance < math.inf else math.nan


def idle_ray(sensor: Sensor, robot: Robot) -> float:
    """Give the length to draw for the ray of a sensor that sees nothing."""
    return min(sensor.reach, 2 * robot.radius)


class TrialPainter:
    """Paints one trial as it goes on. Points are complex, so that turning is multiplying."""

    def __init__(self, maze: Maze | None, robot: Robot, style: PathStyle, square: Square) -> None:
        self._maze, self._robot, self._style = maze, robot, style
        self._corner, self._scale = complex(*square[:2]), _PIXELS / square[2]
        sheet = Image.new("RGB", (_PIXELS, _PIXELS + _CAPTION), "white")
        sheet.paste(backdrop(maze, square, _PIXELS))
        self._trail = sheet.quantize(palette=canvas.blank_picture(1, 1), dither=Image.Dither.NONE)
        self._font = ImageFont.load_default(14)
        self._step, self._place = -1, 0j

    def picture(self, frames: NDArray[Any]) -> Image.Image:
        """Add the frames that are new since the last picture, and show the last of them."""
        for _, x, y in self._style.covered(self._maze, frames):
            self._cover(complex(x, y))
        pen, places = ImageDraw.Draw(self._trail), frames["x"] + 1j * frames["y"]
        for place, kind in zip(places, self._style.kinds(frames), strict=True):
            if self._step >= 0:
                pen.line([self._pixel(self._place), self._pixel(place)], STEP_COLOURS[kind], 2)
            self._step, self._place = self._step + 1, place
        picture, frame = self._trail.copy(), frames[-1]
        pen = ImageDraw.Draw(picture)
        if goal := goal_of(frames, self._style):
            centre = self._pixel(complex(*goal))
            pen.circle(centre, self._style.arrival * self._scale, None, GOAL, 2)
            pen.circle(centre, 3, GOAL)
        self._draw_robot(pen, frame)
        wheels = f"wheels {frame['left']:.3g}, {frame['right']:.3g}" * bool(frame["left"] < np.inf)
        pen.text((8, _PIXELS + 8), f"step {self._step}      {wheels}", INK, self._font)
        return picture

    def _pixel(self, point: complex) -> tuple[float, float]:
        point = (point - self._corner) * self._scale
        return point.real, _PIXELS - point.imag

    def _cover(self, corner: complex) -> None:
        """Tint the bare floor in a square."""
        left, top = map(round, self._pixel(corner + self._style.square * 1j))
        right, bottom = map(round, self._pixel(corner + self._style.square))
        box = left, top, right, bottom
        bare = np.asarray(self._trail.crop(box).convert("RGB")) == ImageColor.getrgb(FLOOR)
        ImageDraw.Draw(self._trail).bitmap(box[:2], Image.fromarray(bare.all(axis=2)), COVERED)

    def _draw_robot(self, pen: ImageDraw.ImageDraw, frame: Any) -> None:
        robot, place, heading = self._robot, self._place, np.exp(1j * frame["heading"])
        for sensor, reading in zip(robot.sensors, frame["readings"].tolist(), strict=False):
            root, distance = place + heading * complex(sensor.x, sensor.y), seen_at(sensor, reading)
            seen = distance >= 0
            ray = np.exp(1j * sensor.heading) * (distance if seen else idle_ray(sensor, robot))
            ends = [self._pixel(root), self._pixel(root + heading * ray)]
            pen.line(ends, INK if seen else FAINT, 2 if seen else 1)
        body = CONTACT if frame["contact"] else "white"
        pen.circle(self._pixel(place), robot.radius * self._scale, body, INK, 2)
        pen.line([self._pixel(place), self._pixel(place + heading * robot.radius)], INK, 2)
