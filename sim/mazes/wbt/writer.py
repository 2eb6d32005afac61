"""A maze as a Webots R2025a world, with a stock Khepera and walls that reflect fully."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import shapely
from pmbgnp.common.errors import InputError, one_line
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.sim.mazes.maze import Maze

_PROTOS = "https://raw.githubusercontent.com/cyberbotics/webots/R2025a/projects/robots/k-team"
_WALL_HEIGHT = 0.05
_THICKNESSES = (0.01, 0.004, 0.002)
_SKIN = 0.0004  # the thickness at sharp tips, where nothing thicker fits
_SHORTEST = 0.008
_LONGEST_BASIC_STEP = 32  # ms; Webots' default


class StockRobot(NamedTuple):
    proto: str
    fields: str = ""


# By the name of the profile that describes it.
STOCK_ROBOTS = {
    "webots-khepera1": StockRobot("Khepera1"),
    "webots-khepera1-kinematic": StockRobot("Khepera1", "  kinematic TRUE\n"),
    "webots-khepera2": StockRobot("Khepera2"),
}


def world_text(
    maze: Maze,
    robot: Robot,
    start: tuple[float, float, float],
    step_length: float,
    arguments: Sequence[str] = (),
    protos: Path | None = None,
    controller: str = "gnp_controller",
) -> str:
    """Write a world for one of the STOCK_ROBOTS, whose controller gets the `arguments`.

    `protos` is a folder that holds the robot's PROTO, which Webots otherwise downloads.
    """
    proto, mode = STOCK_ROBOTS[robot.name]
    shapely.prepare(maze.space)
    left, bottom, right, top = maze.space.bounds
    x, y, span = (left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom)
    milliseconds = round(1000 * step_length)
    basic_step = max(ms for ms in range(1, _LONGEST_BASIC_STEP + 1) if milliseconds % ms == 0)
    boxes = (
        box for wall in maze.walls() for box in _boxes(complex(*wall[:2]), complex(*wall[2:]), maze)
    )
    walls = "".join(_wall(number, *box) for number, box in enumerate(boxes, 1))
    return f"""#VRML_SIM R2025a utf8

EXTERNPROTO {quote(_proto_address(proto, protos))}

WorldInfo {{
  title {quote(maze.name)}
  info [ {quote(maze.description)} ]
  basicTimeStep {basic_step}
}}
Viewpoint {{
  orientation -0.57735 0.57735 0.57735 2.0944
  position {_numbers(x, y, 2.3 * span)}
}}
Background {{ skyColor [ 0.6 0.7 0.8 ] }}
DirectionalLight {{ direction 0.3 0.4 -1 intensity 2 ambientIntensity 1 }}
Solid {{
  translation {_numbers(x, y, 0)}
  name "floor"
  children [
    Shape {{
      appearance PBRAppearance {{ baseColor 0.75 0.75 0.72 roughness 1 metalness 0 }}
      geometry DEF GROUND Plane {{ size {_numbers(right - left + 0.1, top - bottom + 0.1)} }}
    }}
  ]
  boundingObject USE GROUND
  locked TRUE
}}
DEF ROBOT {proto} {{
  translation {_numbers(*start[:2], 0)}
  rotation 0 0 1 {_numbers(start[2])}
  controller {quote(controller)}
  controllerArgs [ {" ".join(map(quote, arguments))} ]
  supervisor TRUE
{mode}}}
# Infra-red sensors see a wall at their full range only if its red is 1 and its roughness 0.
{walls}"""


def _proto_address(proto: str, folder: Path | None) -> str:
    if folder is None:
        return f"{_PROTOS}/{proto.lower()}/protos/{proto}.proto"
    found = next(folder.rglob(f"{proto}.proto"), None)
    if found is None:
        raise InputError(
            f"{folder}: no {proto}.proto is in or under this folder; the file is at "
            f"{_proto_address(proto, None)}"
        )
    return found.resolve().as_posix()


def quote(text: str) -> str:
    """A string stays on one line, and any other backslash is an error."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{one_line(escaped)}"'


def _numbers(*values: float) -> str:
    return " ".join(f"{round(value, 7) + 0:.15g}" for value in values)


def _boxes(a: complex, b: complex, maze: Maze) -> Iterator[tuple[complex, complex, float]]:
    """Boxes that line the face from a to b from behind, as thick as fits."""
    along = (b - a) / abs(b - a)
    thickness = next((each for each in _THICKNESSES if _fits(a, b, each, maze)), _SKIN)
    behind = -1j * along * _THICKNESSES[-1]
    if (
        thickness == _SKIN
        and abs(b - a) > _SHORTEST
        and not maze.space.covers(_hull(a + behind, b + behind))
    ):
        # Most often a sharp tip is in the way: halve the face until only the tip is left.
        yield from _boxes(a, (a + b) / 2, maze)
        yield from _boxes((a + b) / 2, b, maze)
        return

    def overlap(fits: Callable[[complex], bool]) -> complex:
        """Boxes run on into the solid where they can, so that no seam is left between two."""
        return next((along * each for each in (thickness, _SKIN) if fits(along * each)), 0)

    before = overlap(lambda extra: _fits(a - extra, a, thickness, maze))
    after = overlap(lambda extra: _fits(b, b + extra, thickness, maze))
    yield a - before, b + after, thickness


def _fits(a: complex, b: complex, thickness: float, maze: Maze) -> bool:
    inset = (b - a) / abs(b - a) * 1e-5  # a box may touch the free space
    depths = (-1j * inset, -1j * inset * (thickness / 1e-5 - 1))
    return not maze.space.intersects(
        _hull(*(end + depth for end in (a + inset, b - inset) for depth in depths))
    )


def _hull(*points: complex) -> shapely.Geometry:
    return shapely.convex_hull(shapely.linestrings([(point.real, point.imag) for point in points]))


def _wall(number: int, a: complex, b: complex, thickness: float) -> str:
    along = (b - a) / abs(b - a)
    centre = (a + b) / 2 - 1j * along * thickness / 2
    paint = "USE PAINT"
    if number == 1:
        paint = "DEF PAINT PBRAppearance { baseColor 1 0.45 0.2 roughness 0 metalness 0 }"
    size = _numbers(abs(b - a), thickness, _WALL_HEIGHT)
    return f"""Solid {{
  translation {_numbers(centre.real, centre.imag, _WALL_HEIGHT / 2)}
  rotation 0 0 1 {math.atan2(along.imag, along.real):.10g}
  name "wall {number}"
  children [ Shape {{ appearance {paint} geometry Box {{ size {size} }} }} ]
  boundingObject Box {{ size {size} }}
}}
"""
