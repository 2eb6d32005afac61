"""A maze's floor and goal in a world's text, and the image that the floor needs."""

import hashlib

import numpy as np

from pmbgnp.sim.mazes.floors import WHITE, FloorPicture
from pmbgnp.sim.mazes.images import png_of
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.wbt.robot_writer import numbers, quote

_UNDER = 0.0001  # the plain floor lies this far under the picture, so that sensors meet the picture


def floor_files(maze: Maze) -> dict[str, bytes]:
    """Give the files that must lie beside the maze's world, by name."""
    return {_image_name(maze.floor): png_of(_padded(maze.floor))} if maze.floor else {}


def floor_text(maze: Maze, margin: float) -> str:
    left, bottom, right, top = maze.space.bounds
    x, y = (left + right) / 2, (bottom + top) / 2
    plane = f"DEF GROUND Plane {{ size {numbers(right - left + margin, top - bottom + margin)} }}"
    shapes = f"""Shape {{
      appearance PBRAppearance {{ baseColor 0.75 0.75 0.72 roughness 1 metalness 0 }}
      geometry {plane}
    }}"""
    if floor := maze.floor:
        size = floor.pixel * np.array(_padded(floor).shape[::-1])
        image = f"baseColorMap ImageTexture {{ url [ {quote(_image_name(floor))} ] }}"
        plain = f"baseColor {numbers(*[floor.beyond / WHITE] * 3)}"
        picture = _sheet(
            (*(floor.origin + size / 2 - (x, y)), 0), image, f"Plane {{ size {numbers(*size)} }}"
        )
        shapes = f"{_sheet((0, 0, -_UNDER), plain, plane)}\n    {picture}"
    return f"""Solid {{
  translation {numbers(x, y, 0)}
  name "floor"
  children [
    {shapes}
  ]
  boundingObject USE GROUND
  locked TRUE
}}
"""


def goal_text(goal: tuple[float, float], height: float, size: float) -> str:
    """Write a ball that floats over the goal from `height` up, where no sensor sees it."""
    return f"""DEF GOAL Solid {{
  translation {numbers(*goal, height + size)}
  name "goal"
  children [
    Shape {{
      appearance PBRAppearance {{ baseColor 0.1 0.7 0.2 transparency 0.3 roughness 1 metalness 0 }}
      geometry Sphere {{ radius {numbers(size)} subdivision 3 }}
    }}
  ]
}}
"""


def _sheet(place: tuple[float, ...], colour: str, plane: str) -> str:
    return f"""Pose {{
      translation {numbers(*place)}
      children [
        Shape {{
          appearance PBRAppearance {{ {colour} roughness 0 metalness 0 }}
          geometry {plane}
        }}
      ]
    }}"""


def _padded(floor: FloorPicture) -> np.ndarray:
    """Give the picture with sides that are powers of two, to which Webots would stretch it."""
    extra = [(0, (1 << (side - 1).bit_length()) - side) for side in floor.shape]
    return np.pad(floor.shades, extra, constant_values=floor.beyond)


def _image_name(floor: FloorPicture) -> str:
    return f"floor-{hashlib.sha256(floor.shades.tobytes()).hexdigest()[:8]}.png"
