"""Mazes, and the documents that describe them. Metres and radians."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from pmbgnp.common import documents
from pmbgnp.common.documents import items, number
from pmbgnp.common.errors import InputError, errors_from, one_line
from pmbgnp.sim.mazes.drawn_floors import parse_drawn_floor
from pmbgnp.sim.mazes.files import FloorReading, read_maze_file
from pmbgnp.sim.mazes.floors import FloorPicture
from pmbgnp.sim.mazes.generated import SETS, generated_document
from pmbgnp.sim.mazes.image_floors import parse_image_floor
from pmbgnp.sim.mazes.reflectivity import FULL, TEXTURED, parse_reflectivity, written_reflectivity
from pmbgnp.sim.mazes.regions import Surfaces, free_region, parse_coordinates, ring_edges
from pmbgnp.sim.mazes.unread import (
    EVERY_KIND,
    UnreadKind,
    parse_object_rules,
    parse_unread,
    placed_footprints,
)

FORMAT_VERSION = 2
MAX_CORNERS = 200_000
TRAINING_MAZES = ("room", "islands", "corridors", "angles", "rotunda", "alcoves")
HELD_OUT_MAZES = ("office", "spiral", "courtyard", "harbour")
SHIPPED_MAZES = TRAINING_MAZES + HELD_OUT_MAZES
THESIS_MAZE = "room"

_FLOOR_MARGIN = 0.25  # between a floor picture and the walls that it gets if it has none
_KEYS = (
    *("version", "name", "description", "arena", "obstacles", "start", "goal", "scale"),
    *("arena_reflectivity", "obstacle_reflectivity", "floor", "unread"),
)


@dataclass(frozen=True)
class Maze:
    name: str
    source: str  # what the user called it, for messages
    description: str
    start: tuple[float, float, float] | None
    goal: tuple[float, float] | None  # None too if the named goal is not on the robot's floor
    named_goal: tuple[float, float] | None  # the file's, wherever it lies
    floor: FloorPicture | None
    space: shapely.Polygon  # the connected free region in which the robot lives
    enclosed: bool  # if not, the outside of `space` is more floor and not a wall
    unread: tuple[UnreadKind, ...]
    # From this `parse_maze` makes the same maze, with no warning. It fits JSON and TOML.
    document: dict[str, Any] = field(compare=False, repr=False)
    _reflectivity: NDArray[np.float64] = field(compare=False, repr=False)

    def clearance(self, x: float, y: float) -> float:
        """The distance to the nearest wall."""
        walls = shapely.multilinestrings(self.walls().reshape(-1, 2, 2))
        return float(walls.distance(shapely.points(x, y)))

    def walls(self) -> NDArray[np.float64]:
        """Rows of (x0, y0, x1, y1), each with free space on its left."""
        return _walls(self.space, self.enclosed)

    def reflectivity(self) -> NDArray[np.float64]:
        """Rows of the lowest and highest likely infra-red factor, one for each of `walls()`."""
        return self._reflectivity.copy()


def is_maze_file(reference: str) -> bool:
    return bool(Path(reference).suffix) or Path(reference).name != reference


def load_maze(
    reference: str,
    scale: float = 1,
    objects: Sequence[str] = (),
    line: bool = False,
    goal: str | None = None,
) -> Maze:
    """Load a maze file; or a shipped or generated maze by name, at a robot's `maze_scale`.

    It is refused if it holds unread objects of a kind that no rule in `objects` covers.
    With `line` it is refused if its floor has none, and only then is a world's floor read.
    `goal` names the node of a world that is the goal and no obstacle; "" is any node called goal.
    """
    with errors_from(reference):
        document = document_of(reference, scale, objects, "need" if line else "skip", goal)
        if unread := warn_of_unread(document, reference):
            kinds = list(dict.fromkeys(each.kind for each in unread))
            raise InputError(
                f"the shape of {', '.join(kinds)} is unknown, and may block the robot. For each "
                f'kind give --object "{kinds[0]}=ignore", or a footprint in metres such as '
                f'--object "{kinds[0]}=0.3x0.2"; the setting is called objects'
            )
        maze = parse_maze(document, _name_of(reference), reference)
        if line and not (maze.floor and maze.floor.line):
            raise InputError("has no line on its floor")
        return maze


def preview_maze(reference: str, scale: float = 1, objects: Sequence[str] = ()) -> Maze:
    """Load a maze only to look at it, with a warning for each kind of unread object."""
    with errors_from(reference):
        document = document_of(reference, scale, objects, "try")
        if warn_of_unread(document, reference) and not (
            document.get("arena") or document.get("obstacles") or document.get("floor")
        ):  # nothing else is there, so the marks need a floor to be drawn on
            places = [at[:2] for each in document["unread"] for at in each["places"]]
            frame = shapely.multipoints(places).buffer(0.5).envelope
            document["arena"] = shapely.get_coordinates(frame).tolist()
        return parse_maze(document, _name_of(reference), reference)


def document_of(
    reference: str,
    scale: float = 1,
    objects: Sequence[str] = (),
    floor: FloorReading = "skip",
    goal: str | None = None,
) -> dict[str, Any]:
    """Give the document of a file, or that of a named maze for a robot with this `maze_scale`."""
    if generated := generated_document(reference, scale):
        return generated
    document = read_document(maze_path(reference), objects, floor, goal)
    return document if is_maze_file(reference) or scale == 1 else {**document, "scale": scale}


def _name_of(reference: str) -> str:
    return Path(reference).stem if is_maze_file(reference) else reference.strip().lower()


def warn_of_unread(document: dict[str, Any], source: str) -> tuple[UnreadKind, ...]:
    """Warn of each kind of unread object in one line, and give the kinds."""
    unread = parse_unread(document.get("unread", []))
    for each in unread:
        warnings.warn(f"{source}: {each}", stacklevel=3)
    return unread


def maze_path(reference: str) -> Path:
    if is_maze_file(reference):
        return Path(reference)
    name = documents.choice(reference, "maze", [*SHIPPED_MAZES, *SETS])
    if name in SETS:
        raise InputError(f"is a set of places; name one of them, such as {SETS[name][0]}")
    return Path(__file__).with_name("shipped") / f"{name}.json"


def read_document(
    path: Path, objects: Sequence[str] = (), floor: FloorReading = "skip", goal: str | None = None
) -> dict[str, Any]:
    """Read any kind of maze file as a maze document, with the rules in `objects` applied."""
    rules = parse_object_rules(objects)
    table = _table(read_maze_file(path, rules.keys(), floor, goal))
    left = []
    for unread in parse_unread(table.pop("unread", [])):
        key = next((key for key in (unread.kind.lower(), EVERY_KIND) if key in rules), None)
        if key is None:
            left.append(unread.to_document())
        elif footprint := rules[key]:
            added = placed_footprints(unread, footprint)
            finishes = [written_reflectivity(TEXTURED)] * len(added)
            table["obstacle_reflectivity"] = _obstacle_reflectivity(table) + finishes
            table["obstacles"] = _obstacles(table) + added
    return table | ({"unread": left} if left else {})


def parse_maze(document: Any, name: str = "maze", source: str = "maze") -> Maze:
    table = {"version": FORMAT_VERSION, "name": one_line(name), **_table(document)}
    scale = number(table.get("scale", 1), "scale", 0.1, 100)
    floor = _parse_floor(table["floor"], scale) if "floor" in table else None
    frame = floor and shapely.box(*np.divide(floor.bounds, scale)).buffer(_FLOOR_MARGIN).envelope
    usual = shapely.get_coordinates(frame).tolist() if frame and not _obstacles(table) else None
    arena, obstacles = _parse_outlines(table.get("arena", usual), _obstacles(table))
    outlines = obstacles if arena is None else [arena, *obstacles]
    finishes = _parse_finishes(table)[-len(outlines) :]
    points = {
        key: parse_coordinates(table[key], f"{key} ({what})", what.count(",") + 1)
        for key, what in (("start", "x, y, heading"), ("goal", "x, y"))
        if key in table
    }
    if "start" in points:
        number(points["start"][2], "the start's heading (radians)", -100, 100)
    region = free_region(arena, obstacles, points.get("start"), frame)
    if arena is not None and (strays := shapely.disjoint(arena, obstacles)).any():
        warnings.warn(f"{source}: {strays.sum()} obstacle(s) lie outside the arena", stacklevel=2)
        for key in {"obstacles", "obstacle_reflectivity"} & table.keys():
            table[key] = [each for each, stray in zip(table[key], strays, strict=True) if not stray]
    if "start" in points and not region.holds(*points["start"][:2]):
        warnings.warn(f"{source}: start is not on free floor, so it is ignored", stacklevel=2)
        del points["start"], table["start"]
    space, enclosed = region
    if (finishes == finishes[0]).all():
        reflectivity = np.tile(finishes[0], (len(_walls(space, enclosed)), 1))
    else:
        surfaces = Surfaces(outlines, finishes)
        space = surfaces.divide(space)
        reflectivity = surfaces.along(_walls(space, enclosed))
    start, goal = points.get("start"), points.get("goal")
    named_goal = (scale * goal[0], scale * goal[1]) if goal else None
    return Maze(
        name=documents.text(table["name"], "name"),
        source=source,
        description=documents.text(table.get("description", ""), "description"),
        start=(scale * start[0], scale * start[1], start[2]) if start else None,
        goal=named_goal if goal and region.holds(*goal) else None,
        named_goal=named_goal,
        floor=floor,
        space=shapely.transform(space, lambda xy: scale * xy),
        enclosed=enclosed,
        unread=parse_unread(table.get("unread", [])),
        document=table,
        _reflectivity=reflectivity,
    )


def _walls(space: shapely.Polygon, enclosed: bool) -> NDArray[np.float64]:
    return ring_edges(shapely.get_rings(shapely.orient_polygons(space))[0 if enclosed else 1 :])[0]


def _table(document: Any) -> dict[str, Any]:
    """Check the version and the keys, and leave out the version and whatever is null."""
    documents.check_version(document, FORMAT_VERSION)
    table = documents.fields(document, (), _KEYS)
    return {key: value for key, value in table.items() if value is not None and key != "version"}


def _obstacles(table: dict[str, Any]) -> list[Any]:
    return items(table.get("obstacles", []), "obstacles", 0, MAX_CORNERS // 4)


def _obstacle_reflectivity(table: dict[str, Any]) -> list[Any]:
    count, key = len(_obstacles(table)), "obstacle_reflectivity"
    return items(table.get(key, [FULL[0]] * count), f"{key}, one for each obstacle,", count, count)


def _parse_finishes(table: dict[str, Any]) -> NDArray[np.float64]:
    """Give the reflectivity of the arena, and then of each obstacle."""
    arena = parse_reflectivity(table.get("arena_reflectivity", FULL[0]), "arena_reflectivity")
    values = _obstacle_reflectivity(table)
    return np.array([arena, *(parse_reflectivity(each, "a reflectivity") for each in values)])


def _parse_floor(entry: Any, scale: float) -> FloorPicture:
    with errors_from("floor"):
        is_image = isinstance(entry, dict) and "image" in entry
        return parse_image_floor(entry, scale) if is_image else parse_drawn_floor(entry, scale)


def _parse_outlines(
    arena: Any, obstacles: list[Any]
) -> tuple[shapely.Polygon | None, list[shapely.Polygon]]:
    outlines = {f"obstacle {index + 1}": entry for index, entry in enumerate(obstacles)}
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
            polygon = shapely.polygons([parse_coordinates(point, "a corner", 2) for point in entry])
            if not polygon.is_valid:
                reason = shapely.is_valid_reason(polygon)
                raise InputError(f"the outline crosses itself or has no area: {reason}")
        polygons[what] = polygon
    return polygons.pop("arena", None), list(polygons.values())
