"""One trial as an animated GIF."""

import io
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.figures.canvas import CONTACT, FAINT, INK, blank_picture, gif, render
from pmbgnp.figures.mazes import draw_maze, step_colours, view
from pmbgnp.sim.mazes.maze import Maze

_PIXELS, _CAPTION = 480, 26
_PICTURES = 170
_SPEED_UP = 3


def animation(maze: Maze, robot: Robot, frames: NDArray[Any]) -> bytes:
    stride = math.ceil(len(frames) / _PICTURES)
    duration = max(20, round(1000 * stride * robot.step_length / _SPEED_UP))
    return gif(_pictures(maze, robot, frames, stride), duration)


def _backdrop(maze: Maze, square: tuple[float, float, float]) -> Image.Image:
    figure = Figure(figsize=(4, 4))
    draw_maze(figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[]), maze, square)
    sheet = Image.new("RGB", (_PIXELS, _PIXELS + _CAPTION), "white")
    sheet.paste(Image.open(io.BytesIO(render(figure))).resize((_PIXELS, _PIXELS)))
    return sheet.quantize(palette=blank_picture(1, 1), dither=Image.Dither.NONE)


def _pictures(maze: Maze, robot: Robot, frames: NDArray[Any], stride: int) -> Iterator[Image.Image]:
    left, bottom, side = square = view(maze, frames)
    trail = _backdrop(maze, square)
    scale = _PIXELS / side
    # Pixels as complex numbers, so that turning is multiplying.
    places = (frames["x"] - left + 1j * (frames["y"] - bottom)) * scale
    headings = np.exp(1j * frames["heading"]) * scale
    colours = step_colours(frames)
    font = ImageFont.load_default(14)

    def pixel(point: complex) -> tuple[float, float]:
        return point.real, _PIXELS - point.imag

    for step, (frame, place, heading) in enumerate(zip(frames, places, headings, strict=True)):
        if step:
            ImageDraw.Draw(trail).line([pixel(places[step - 1]), pixel(place)], colours[step], 2)
        if step % stride:
            continue
        picture = trail.copy()
        pen = ImageDraw.Draw(picture)
        for sensor, reading in zip(robot.sensors, frame["readings"], strict=False):
            root = place + heading * complex(sensor.x, sensor.y)
            length = min(0.7 * sensor.reach, 2 * robot.radius)
            tip = root + heading * np.exp(1j * sensor.heading) * length
            seen = sensor.sees(reading)
            pen.line([pixel(root), pixel(tip)], INK if seen else FAINT, 2 if seen else 1)
        pen.circle(
            pixel(place), robot.radius * scale, CONTACT if frame["contact"] else "white", INK, 2
        )
        pen.line([pixel(place), pixel(place + heading * robot.radius)], INK, 2)
        caption = f"step {step}      wheels {frame['left']:g}, {frame['right']:g}"
        pen.text((8, _PIXELS + 5), caption, INK, font)
        yield picture
