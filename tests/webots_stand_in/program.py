"""Stands in for the `webots` program: opens a world and starts its controller as Webots does.

STAND_IN may hold JSON: `track` (m), `lag` (s), `steps` (until Webots "quits"), `log` (a file for
the calls made and the motion), `hang`, `offline`, `unreadable`, `python` (its command), and
`linger` (to stay open after `steps`, as after a reset) or `status` (to exit with).
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import shapely
from pmbgnp.sim.mazes.wbt.reader import read_world
from pmbgnp.sim.mazes.wbt.syntax import parse_world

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


def run_on(last_words):
    """Webots stays open with no robot, and after its controller has gone."""
    print(last_words, flush=True)
    time.sleep(120)
    return 0


def main(*arguments):
    if arguments == ("--version",):
        print("Webots version: R2025a")
        return 0
    *flags, world = arguments
    assert all(flag in FLAGS or flag.startswith("--port=") for flag in flags), flags
    options = json.loads(os.environ.get("STAND_IN", "{}"))
    world = Path(world).resolve()
    if options.get("unreadable"):
        return run_on(f"ERROR: '{world}': Failed to load due to syntax error(s).")
    parsed = parse_world(world.read_text("utf-8"))
    nodes, (proto,) = parsed.nodes, parsed.protos
    (robot,) = (node for node in nodes if node.kind.startswith("Khepera"))
    if options.get("offline") if proto.startswith("https:") else not Path(proto).exists():
        return run_on(
            f"ERROR: Error downloading EXTERNPROTO '{robot.kind}': Cannot download '{proto}', "
            "error code: 3: Host raw.githubusercontent.com not found\n"
            f"ERROR: '{world}':28:11: error: Skipped unknown '{robot.kind}' node or PROTO."
        )
    maze = read_world(world)
    solid = shapely.union_all([shapely.Polygon(outline) for outline in maze["obstacles"]])
    rings = [ring.coords[:] for ring in shapely.get_rings(shapely.get_parts(solid.simplify(1e-6)))]
    name = robot.fields["controller"][0]
    home = world.parent.parent / "controllers" / name
    if name == "<none>":
        return 0
    if not home.exists():
        print(f"WARNING: {name}: Could not find the controller directory.")
        return 0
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
        command = [*python, f"{name}.py", *robot.fields.get("controllerArgs", [])]
        print(f"INFO: {name}: Starting controller: {' '.join(command)}", flush=True)
        if not shutil.which(python[0]):
            return run_on(f"WARNING: {name}: failed to start: {' '.join(command)}")
        signal.signal(signal.SIGTERM, lambda *_: None)  # it lives to see its controller killed
        status = subprocess.call(command, cwd=home, env=os.environ | {"PYTHONPATH": folder})
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if Path(scene["quit_file"]).exists():
            return int(Path(scene["quit_file"]).read_text())
    if status < 0:
        print(f"WARNING: '{name}' controller crashed.")
        return 0
    if status:
        return run_on(f"WARNING: '{name}' controller exited with status: {status}.")
    if "steps" not in options or options.get("linger"):
        return run_on(f"INFO: '{name}' controller exited successfully.")
    return options.get("status", 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
