"""Maze files, and the region that they leave to the robot. Metres and radians."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pmbgnp.common import documents
from pmbgnp.common.documents import items, number
from pmbgnp.common.errors import InputError, errors_from

FORMAT_VERSION = 1
MAX_SPAN = 50  # metres
MAX_CORNERS = 200_000
TRAINING_MAZES = ("room", "islands", "corridors", "angles", "rotunda", "alcoves")
HELD_OUT_MAZES = ("office", "spiral", "courtyard", "harbour")
SHIPPED_MAZES = TRAINING_MAZES + HELD_OUT_MAZES
THESIS_MAZE = "room"

_MAX_COORDINATE = 10**7
_CRACK = 0.0005  # a narrower gap is shut: it is the rounding error of two walls meant to touch
_OPEN_MARGIN = 0.5  # floor kept around the obstacles of an open world


@dataclass(frozen=True)
class Maze:
    name: str
    source: str  # what the user called it, for messages
    description: str
    start: tuple[float, float, float] | None
    space: shapely.Polygon  # the connected free region in which the robot lives
    enclosed: bool  # if not, the outside of `space` is more floor and not a wall

    def clearance(self, x: float, y: float) -> float:
        """The distance to the nearest wall."""
        walls = shapely.multilinestrings(self.walls().reshape(-1, 2, 2))
        return float(walls.distance(shapely.points(x, y)))

    def walls(self) -> NDArray[np.float64]:
        """Rows of (x0, y0, x1, y1), each with free space on its left."""
        rings = shapely.get_rings(shapely.orient_polygons(self.space))[0 if self.enclosed else 1 :]
        points, ring = shapely.get_coordinates(rings, return_index=True)
        return np.hstack([points[:-1], points[1:]]).compress(ring[:-1] == ring[1:], axis=0)


def is_maze_file(reference: str) -> bool:
    return bool(Path(reference).suffix) or Path(reference).name != reference


def load_maze(reference: str, scale: float = 1) -> Maze:
    """A maze file; or a shipped maze by name, enlarged by `scale` for a larger robot."""
    path = maze_path(reference)
    with errors_from(reference):
        maze = parse_maze(read_document(path), path.stem, reference)
    if is_maze_file(reference) or maze.start is None:
        return maze
    start = (scale * maze.start[0], scale * maze.start[1], maze.start[2])
    return replace(maze, start=start, space=shapely.transform(maze.space, lambda xy: scale * xy))


def maze_path(reference: str) -> Path:
    if is_maze_file(reference):
        return Path(reference)
    name = documents.choice(reference, "maze", SHIPPED_MAZES)
    return Path(__file__).with_name("shipped") / f"{name}.json"


def read_document(path: Path) -> Any:
    """What a .json maze holds, or would hold for a .wbt world."""
    if path.suffix.lower() == ".wbt":
        from pmbgnp.sim.mazes.wbt.reader import read_world

        return read_world(path)
    return documents.read_json(path)


def parse_maze(document: Any, name: str = "maze", source: str = "maze") -> Maze:
    documents.check_version(document, FORMAT_VERSION)
    keys = ("version", "name", "description", "arena", "obstacles", "start")
    table = documents.fields(document, (), keys)
    arena, obstacles = _parse_outlines(table.get("arena"), table.get("obstacles", []))
    start = None
    if table.get("start") is not None:
        x, y, heading = _coordinates(table["start"], "start (x, y, heading)", 3)
        start = (x, y, number(heading, "the start's heading (radians)", -100, 100))
    space, enclosed = _robot_space(arena, obstacles, start)
    if arena is not None and (strays := np.sum(shapely.disjoint(arena, obstacles))):
        warnings.warn(f"{source}: {strays} obstacle(s) lie outside the arena", stacklevel=2)
    if start and not _is_free(space, enclosed, *start[:2]):
        warnings.warn(f"{source}: start is not on free floor, so it is ignored", stacklevel=2)
        start = None
    return Maze(
        name=documents.text(table.get("name", name), "name"),
        source=source,
        description=documents.text(table.get("description", ""), "description"),
        start=start,
        space=space,
        enclosed=enclosed,
    )


def _coordinates(value: Any, what: str, count: int) -> list[float]:
    values = items(value, what, count, count)
    return [number(value, "a coordinate", -_MAX_COORDINATE, _MAX_COORDINATE) for value in values]


def _parse_outlines(
    arena: Any, obstacles: Any
) -> tuple[shapely.Polygon | None, list[shapely.Polygon]]:
    entries = items(obstacles, "obstacles", 0, MAX_CORNERS // 4)
    outlines = {f"obstacle {index + 1}": entry for index, entry in enumerate(entries)}
    if arena is not None:
        outlines["arena"] = arena
    if not outlines:
        raise InputError("has no walls: give an arena or obstacles")
    corners = sum(len(items(entry, what, 3, MAX_CORNERS)) for what, entry in outlines.items())
    if corners > MAX_CORNERS:
        raise InputError(f"has {corners} corners; the limit is {MAX_CORNERS}")
    polygons = {}
    for what, entry in outlines.items():
        with errors_from(what):
            polygon = shapely.polygons([_coordinates(point, "a corner", 2) for point in entry])
            if not polygon.is_valid:
                reason = shapely.is_valid_reason(polygon)
                raise InputError(f"the outline crosses itself or has no area: {reason}")
        polygons[what] = polygon
    return polygons.pop("arena", None), list(polygons.values())


def _is_free(region: shapely.Polygon, enclosed: bool, x: float, y: float) -> bool:
    beyond = not enclosed and not shapely.contains_xy(region.envelope, x, y)
    return beyond or bool(shapely.contains_xy(region, x, y))


def _robot_space(
    arena: shapely.Polygon | None, obstacles: list[shapely.Polygon], start: tuple[float, ...] | None
) -> tuple[shapely.Polygon, bool]:
    """The free region that holds `start`, else the largest enclosed one; and if it is enclosed."""
    bounds = shapely.total_bounds(obstacles if arena is None else arena)
    strays = [] if arena is None else [each for each in obstacles if each.disjoint(arena)]
    extents = np.vstack([bounds, shapely.bounds(strays).reshape(-1, 4)])
    span = (extents[:, 2:] - extents[:, :2]).max()
    if span > MAX_SPAN:
        raise InputError(
            f"is {span:g} m across and the limit is {MAX_SPAN} m; give metres, not millimetres"
        )
    floor = arena or shapely.box(*(bounds[:2] - _OPEN_MARGIN), *(bounds[2:] + _OPEN_MARGIN))
    free = shapely.difference(floor, shapely.disjoint_subset_union_all(obstacles))
    regions = shapely.get_parts(shapely.buffer(free, -_CRACK / 2, join_style="mitre"))
    if shapely.is_empty(regions).all():
        raise InputError("no room for the robot: there is no free floor")

    def rank(region: shapely.Polygon) -> tuple[bool, bool, float]:
        enclosed = arena is not None or region.bounds[0] > floor.bounds[0] + _CRACK
        return start is not None and _is_free(region, enclosed, *start[:2]), enclosed, region.area

    region = max(regions, key=rank)
    space = max(shapely.get_parts(region.buffer(_CRACK / 2, join_style="mitre")), key=shapely.area)
    return shapely.simplify(space, 1e-6), rank(region)[1]
