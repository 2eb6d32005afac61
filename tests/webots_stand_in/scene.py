"""What the stand-in takes from a world. Walls come from our reader, but the robot does not."""

import base64
import math
import runpy
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from pmbgnp.sim.mazes.maze import preview_maze
from pmbgnp.sim.mazes.wbt.syntax import WorldNode
from tests.webots_stand_in.robots import EPUCK_2, GROUND, STOCK

# Its package can be imported only by a controller, which has a scene.
matrix = runpy.run_path(Path(__file__).with_name("controller") / "space.py")["matrix"]


def scene_of(path, world, node, texture):
    """`texture` places each wall's finish within its likely range, from 0 to 1."""
    (info,) = (each for each in world.nodes if each.kind == "WorldInfo")
    system = info.string("coordinateSystem", "NUE" if world.release < "R2020b" else "ENU")
    with warnings.catch_warnings(action="ignore"):
        maze = preview_maze(str(path))
    finishes = maze.reflectivity() @ [1 - texture, texture]
    rotation = node.numbers("rotation", 0, 0, 1, 0)
    up = np.array(matrix(rotation))[2 if system == "ENU" else 1].round()  # in the robot's frame
    old = world.release < "R2022a"
    return {
        "walls": np.column_stack([maze.walls(), finishes]).tolist(),
        "sheets": sheets(path, world, system),
        "mounted": mounted(node),
        "system": system,
        "basic_step": info.number("basicTimeStep", 32),
        "translation": node.numbers("translation", 0, 0, 0),
        "rotation": rotation,
        "supervisor": node.flag("supervisor", False),
        **(built_robot(node, up, old) if node.kind == "Robot" else stock_robot(node, old)),
    }


def stock_robot(node, old):
    switch = node.kind in ("Khepera1", "E-puck")
    fitted = "E-puckGroundSensors" in (each.kind for each in node.nodes("groundSensorsSlot"))
    ground = GROUND.get(node.kind, {}) if fitted or node.kind != "E-puck" else {}
    return {
        "kinematic": switch and node.flag("kinematic", False),
        "fields": ["translation", "rotation"] + ["kinematic"] * switch,
        "forward": [0, 0, -1] if old else [1, 0, 0],
        "axle": [0, 0, 0],
        **STOCK[node.kind],
        "sensors": STOCK[node.kind]["sensors"] | ground,
        **(EPUCK_2 if node.fields.get("version") == ["2"] else {}),
    }


def parts(node, fields, axes, origin):
    """Every node under these fields, with its frame."""
    for child in (each for name in fields for each in node.fields.get(name, [])):
        inner = axes @ matrix(child.numbers("rotation", 0, 0, 1, 0))
        at = origin + axes @ child.numbers("translation", 0, 0, 0)
        yield child, inner, at
        yield from parts(child, ("children", "endPoint", "geometry"), inner, at)


def mounted(node):
    """Each GPS and compass, with its frame in the robot's. Slots are taken to have that frame."""
    fields = [name for name in node.fields if name == "children" or name.endswith("Slot")]
    return [
        {"kind": part.kind, "axes": axes.tolist(), "at": at.tolist()}
        for part, axes, at in parts(node, fields, np.eye(3), np.zeros(3))
        if part.kind in ("GPS", "Compass")
    ]


def sheets(path, world, system):
    """The level Planes that are drawn, highest first. Each has its red, by row from the top."""
    found, top = [], WorldNode("Group", 0, {"children": world.nodes})
    level = np.eye(3) if system == "ENU" else np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    for shape, axes, at in parts(top, ["children"], level, np.zeros(3)):
        planes = [each for each in shape.nodes("geometry") if each.kind == "Plane"]
        if planes and axes[2, 2] > 0.99:
            (paint,), red = shape.nodes("appearance"), np.full((1, 1), 255, np.uint8)
            for texture in paint.nodes("baseColorMap"):
                with Image.open(path.parent / texture.fields["url"][0]) as image:
                    red = np.asarray(image.convert("RGB"))[..., 0]
            gain = paint.numbers("baseColor", 1, 1, 1)[0] * (1 - paint.number("roughness", 0) / 2)
            place = {"at": at.tolist(), "x": axes[:2, 0].tolist(), "gain": gain}
            pixels = {"shape": red.shape, "red": base64.b64encode(red.tobytes()).decode()}
            found.append(place | pixels | {"size": planes[0].numbers("size", 1, 1)})
    return sorted(found, key=lambda sheet: -sheet["at"][2])


def built_robot(node, up, old):
    """A robot of cylinders and boxes. It faces as its release has robots face."""
    forward = np.array([0, 0, -1] if old else [1, 0, 0])
    left, here = np.cross(up, forward), (np.eye(3), np.zeros(3))
    inside = list(parts(node, ["children"], *here))
    wheels = [wheel(*part) for part in inside if part[0].kind == "HingeJoint"]
    port, starboard = sorted(wheels, key=lambda each: -left @ each["centre"])
    axle = (port["centre"] + starboard["centre"]) / 2

    def sensor(part, axes, at):
        ray = axes[:, 0]
        table = part.numbers("lookupTable") or [0, 0, 0, 0.1, 1000, 0]
        return {
            "x": forward @ (at - axle),
            "y": left @ (at - axle),
            "heading": math.atan2(left @ ray, forward @ ray),
            "tilt": math.asin(max(up @ ray, -1)),
            "down": (up @ ray < -0.99) * (up @ (at - axle) + port["radius"]),
            "kind": part.string("type", "generic"),
            "table": np.reshape(table, (-1, 3)).tolist(),
        }

    def disc(part, _, at):
        corner = np.hypot(*np.array([forward, left]) @ part.numbers("size", 0, 0, 0)) / 2
        return [forward @ (at - axle), left @ (at - axle), part.number("radius", corner)]

    shapes = parts(node, ["boundingObject"], *here)
    acceleration = port["motor"].number("acceleration", -1)
    return {
        "model": node.string("model", ""),
        "kinematic": "physics" not in node.fields,
        "fields": ["translation", "rotation"],
        "forward": forward.tolist(),
        "axle": axle.tolist(),
        "discs": [disc(*part) for part in shapes if part[0].kind in ("Cylinder", "Box")],
        "wheel_radius": port["radius"],
        "track": left @ (port["centre"] - starboard["centre"]) + 0.75 * port["tread"],
        "kinematic_track": sum(np.linalg.norm(each["centre"]) for each in wheels),
        "motors": {
            each["motor"].string("name", ""): round(left @ each["axis"])
            for each in (port, starboard)
        },
        "encoder_resolution": 0 if port["encoder"] and starboard["encoder"] else None,
        "max_velocity": port["motor"].number("maxVelocity", 10),
        "acceleration": acceleration if acceleration > 0 else None,
        "sensors": {
            part[0].string("name", ""): sensor(*part)
            for part in inside
            if part[0].kind == "DistanceSensor"
        },
    }


def wheel(hinge, axes, origin):
    (solid, *frame), *_ = parts(hinge, ["endPoint"], axes, origin)
    (tyre,) = (p for p, _, _ in parts(solid, ["boundingObject"], *frame) if p.kind == "Cylinder")
    return {
        "motor": next(each for each in hinge.nodes("device") if each.kind == "RotationalMotor"),
        "encoder": any(each.kind == "PositionSensor" for each in hinge.nodes("device")),
        "axis": axes @ hinge.nodes("jointParameters")[0].numbers("axis", 1, 0, 0),
        "centre": frame[1],
        "radius": tyre.number("radius", 1),
        "tread": tyre.number("height", 2),
    }
