"""A maze as a Webots R2025a world, with a robot in it."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import shapely

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.controllers.gnp_controller.runtime.sensors import INFRA_RED
from pmbgnp.controllers.gnp_controller.runtime.webots_fitting import model_of
from pmbgnp.controllers.gnp_controller.runtime.webots_model import WebotsModel
from pmbgnp.sim.mazes.maze import Maze
from pmbgnp.sim.mazes.reflectivity import UNSEEN
from pmbgnp.sim.mazes.wbt.appearances import BLACK_FACTOR
from pmbgnp.sim.mazes.wbt.floor_writer import floor_text, goal_text
from pmbgnp.sim.mazes.wbt.robot_writer import SLIDING, built_robot_fields, numbers, quote

PROTOS = "https://raw.githubusercontent.com/cyberbotics/webots/R2025a/projects/robots"
_LOWEST_WALL = 0.05
_HEADROOM = 1.5  # of walls over the highest ray, since robots rock
_THICKNESSES = (0.01, 0.004, 0.002)
_SKIN = 0.0004  # the thickness at sharp tips, where nothing thicker fits
_SHORTEST = 0.008


def world_text(
    maze: Maze,
    robot: Robot,
    start: tuple[float, float, float],
    step_length: float,
    arguments: Sequence[str] = (),
    protos: Path | None = None,
    controller: str = "gnp_controller",
) -> str:
    """Write a world for a robot whose profile has a `webots` part.

    `protos` is a folder that holds the robot's PROTO, which Webots otherwise downloads. If the maze
    has a floor picture, the robot gets its ground sensors, and the world needs `floor_files(maze)`.
    """
    model = model_of(robot)
    left, bottom, right, top = maze.space.bounds
    x, y, span = (left + right) / 2, (bottom + top) / 2, max(right - left, top - bottom)
    milliseconds, margin = round(1000 * step_length), 0.1 * robot.maze_scale
    basic_step = max(ms for ms in range(1, model.basic_step + 1) if milliseconds % ms == 0)
    fields = [*model.fields] if model.proto else built_robot_fields(robot, bool(maze.floor))
    addresses = [_proto_address(model.proto, model.path, protos)] if model.proto else []
    if maze.floor and model.proto and model.ground_slot:
        fields.append(f"{model.ground_slot} [ {model.ground_proto} {{ }} ]")
        addresses.append(_proto_address(model.ground_proto, model.ground_path, protos))
    declaration = "".join(f"\nEXTERNPROTO {quote(each)}" for each in addresses) + "\n" * bool(
        addresses
    )
    above = max(_wall_height(robot), 2 * robot.radius)
    goal = goal_text(maze.goal, above, 0.6 * robot.radius) if maze.goal else ""
    own_fields = "".join(f"  {line}\n" for line in fields)
    return f"""#VRML_SIM R2025a utf8
{declaration}
WorldInfo {{
  title {quote(maze.name)}
  info [ {quote(maze.description)} ]
  basicTimeStep {basic_step}
{_contact_properties(model)}}}
Viewpoint {{
  orientation -0.57735 0.57735 0.57735 2.0944
  position {numbers(x, y, 2.3 * span)}
}}
Background {{ skyColor [ 0.6 0.7 0.8 ] }}
DirectionalLight {{ direction 0.3 0.4 -1 intensity 2 ambientIntensity 1 }}
{floor_text(maze, margin)}{goal}DEF ROBOT {model.proto or "Robot"} {{
  translation {numbers(*start[:2], model.origin_height)}
  rotation 0 0 1 {numbers(start[2])}
  controller {quote(controller)}
  controllerArgs [ {" ".join(map(quote, arguments))} ]
  supervisor TRUE
{own_fields}}}
# Infra-red sensors see a wall at their full range only if its red is 1 and its roughness 0.
{"".join(_walls(maze, robot))}"""


def _proto_address(proto: str, path: str, folder: Path | None) -> str:
    if folder is None:
        if not path:
            raise InputError(f"the profile has no path for {proto}.proto; give --protos")
        return f"{PROTOS}/{path}"
    found = next(folder.rglob(f"{proto}.proto"), None)
    if found is None:
        raise InputError(
            f"{folder}: no {proto}.proto is in or under this folder; the file is at {PROTOS}/{path}"
        )
    return found.resolve().as_posix()


def _contact_properties(model: WebotsModel) -> str:
    entries = "".join(
        f"    ContactProperties {{ material1 {quote(name)} coulombFriction [ {friction:g} ] }}\n"
        for name, friction in (model.frictions if model.proto else [(SLIDING, 0)])
    )
    return entries and f"  contactProperties [\n{entries}  ]\n"


def _wall_height(robot: Robot) -> float:
    rays = (each.height + each.reach * max(math.tan(each.tilt), 0) for each in robot.sensors)
    return round(max(_LOWEST_WALL, _HEADROOM * max(rays)), 3)


def _walls(maze: Maze, robot: Robot) -> Iterator[str]:
    """Write each wall's boxes, in a paint that gives the middle of its range of reflectivity."""
    shapely.prepare(maze.space)
    tall = _wall_height(robot)
    # Other kinds of sensor meet bounding objects, so for them an unseen wall lies below the rays.
    kerb = min(
        (0.8 * each.height for each in robot.sensors if each.kind != INFRA_RED), default=tall
    )
    thickest = _THICKNESSES[0] * robot.maze_scale
    paints: dict[float, str] = {}
    number = 0
    for wall, reflectivity in zip(maze.walls(), maze.reflectivity().mean(axis=1), strict=True):
        unseen = reflectivity <= UNSEEN[1]
        height = kerb if unseen else tall
        for a, b, thickness in _boxes(complex(*wall[:2]), complex(*wall[2:]), maze, thickest):
            along, number = (b - a) / abs(b - a), number + 1
            centre = (a + b) / 2 - 1j * along * thickness / 2
            box = f"Box {{ size {numbers(abs(b - a), thickness, height)} }}"
            yield f"""Solid {{
  translation {numbers(centre.real, centre.imag, height / 2)}
  rotation 0 0 1 {math.atan2(along.imag, along.real):.10g}
  name "wall {number}"
  children [ {"" if unseen else _shape(box, reflectivity, paints)} ]
  boundingObject {box}
}}
"""


def _shape(box: str, reflectivity: float, paints: dict[float, str]) -> str:
    """Write what infra-red sees of a wall. `paints` holds the name of each red used so far."""
    red = round(max(reflectivity - BLACK_FACTOR, 0) / (1 - BLACK_FACTOR), 4)
    if red in paints:
        return f"Shape {{ appearance USE {paints[red]} geometry {box} }}"
    paints[red] = f"PAINT{len(paints) or ''}"
    paint = f"PBRAppearance {{ baseColor {red:g} 0.45 0.2 roughness 0 metalness 0 }}"
    return f"Shape {{ appearance DEF {paints[red]} {paint} geometry {box} }}"


def _boxes(
    a: complex, b: complex, maze: Maze, thickest: float
) -> Iterator[tuple[complex, complex, float]]:
    """Give boxes that line the face from a to b from behind, as thick as fits."""
    along = (b - a) / abs(b - a)
    thickness = next((each for each in (thickest, *_THICKNESSES) if _fits(a, b, each, maze)), _SKIN)
    behind = -1j * along * _THICKNESSES[-1]
    if (
        thickness == _SKIN
        and abs(b - a) > _SHORTEST
        and not maze.space.covers(_hull(a + behind, b + behind))
    ):
        # Most often a sharp tip is in the way: halve the face until only the tip is left.
        yield from _boxes(a, (a + b) / 2, maze, thickest)
        yield from _boxes((a + b) / 2, b, maze, thickest)
        return

    def overlap(fits: Callable[[complex], bool]) -> complex:
        """Give how far a box can run on into the solid, so that two leave no seam."""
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
