"""Stands in for the `webots` program: opens a world and starts its controller as Webots does.

STAND_IN may hold JSON: `track` (m), `lag` (s), `steps` (until Webots "quits"), `log` (a file for
the calls made and the motion), `hang`, and `contact_points`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import shapely

from sim.wbt.reader import read_world
from sim.wbt.syntax import parse_world

FLAGS = [
    "--batch",
    "--mode=fast",
    "--mode=realtime",
    "--no-rendering",
    "--minimize",
    "--stdout",
    "--stderr",
]


def reflection(nodes):
    """The factor by which the walls' paint shortens a sensor's range."""
    (paint,) = {
        node.nodes("children")[0].nodes("appearance")[0]
        for node in nodes
        if node.kind == "Solid" and node.fields["name"] != ["floor"]
    }
    red = paint.numbers("baseColor", 1, 1, 1)[0]
    return 0.2 + 0.8 * red * (1 - paint.number("roughness", 0) / 2)


def main(*arguments):
    if arguments == ("--version",):
        print("Webots version: R2025a")
        return 0
    *flags, world = arguments
    assert all(flag in FLAGS or flag.startswith("--port=") for flag in flags), flags
    options = json.loads(os.environ.get("STAND_IN", "{}"))
    world = Path(world).resolve()
    nodes = parse_world(world.read_text("utf-8")).nodes
    (robot,) = (node for node in nodes if node.kind.startswith("Khepera"))
    maze = read_world(world)
    solid = shapely.union_all([shapely.Polygon(outline) for outline in maze["obstacles"]])
    rings = [ring.coords[:] for ring in shapely.get_rings(shapely.get_parts(solid.simplify(1e-6)))]
    name = robot.fields["controller"][0]
    with tempfile.TemporaryDirectory() as folder:
        scene = {
            "walls": [(*a, *b) for ring in rings for a, b in pairwise(ring)],
            "start": maze["start"],
            "proto": robot.kind,
            "kinematic": robot.kind == "Khepera2" or robot.fields.get("kinematic") == [True],
            "supervisor": robot.fields.get("supervisor") == [True],
            "basic_step": nodes[0].number("basicTimeStep", 32),
            "reflection": reflection(nodes),
            "quit_file": f"{folder}/quit",
            **options,
        }
        Path(folder, "scene.json").write_text(json.dumps(scene))
        shutil.copytree(Path(__file__).with_name("controller"), f"{folder}/controller")
        # With -S no installed package can be imported.
        python = [options.get("python", sys.executable), "-S", "-B", "-u"]
        status = subprocess.call(
            [*python, f"{name}.py", *robot.fields.get("controllerArgs", [])],
            cwd=world.parent.parent / "controllers" / name,
            env=os.environ | {"PYTHONPATH": folder},
        )
        if Path(scene["quit_file"]).exists():
            return int(Path(scene["quit_file"]).read_text())
    if status:
        print(f"WARNING: '{name}' controller exited with status: {status}.", flush=True)
    if "steps" not in options:
        time.sleep(120)  # Webots runs on after its controller has gone
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
