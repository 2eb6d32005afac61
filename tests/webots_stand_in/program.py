"""Stands in for the `webots` program: opens a world and starts its controller as Webots does.

STAND_IN may hold JSON: `track` (m), `lag` (s), `texture` (0 for the darkest likely walls, 1 for the
brightest), `reflection` (of every wall), `steps` (until Webots "quits"), `log` (a file for the
calls made and the motion), `hang`, `offline`, `unreadable`, `python` (its command), and `linger`
(to stay open after `steps`, as after a reset) or `status` (to exit with). With `any_proto`, a
missing local copy of a stock robot is taken for the stock one.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pmbgnp.sim.mazes.wbt.protos import load_world
from pmbgnp.sim.mazes.wbt.syntax import parse_world
from tests.webots_stand_in.robots import STOCK
from tests.webots_stand_in.scene import scene_of

FLAGS = [
    "--batch",
    "--mode=fast",
    "--mode=realtime",
    "--no-rendering",
    "--minimize",
    "--stdout",
    "--stderr",
]


def install(folder):
    """Write a `webots` program into a new folder that can serve as WEBOTS_HOME."""
    program, root = folder / "webots", shlex.quote(str(Path(__file__).parents[2]))
    folder.mkdir()
    python = f"PYTHONPATH={root} exec {shlex.quote(sys.executable)}"
    program.write_text(f'#!/bin/sh\n{python} -m tests.webots_stand_in.program "$@"\n')
    program.chmod(0o755)
    return program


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
    loaded = load_world(world)
    robots = [node for node in loaded.nodes if node.kind in (*STOCK, "Robot")]
    robot = max(robots, key=lambda node: node.fields.get("controller") == ["gnp_controller"])
    declared = parse_world(world.read_bytes()).protos
    proto = next((each for each in declared if Path(each).stem == robot.written.kind), None)
    extras = {each.kind for each in robot.nodes("groundSensorsSlot") if "-" in each.kind}
    assert extras <= {Path(each).stem for each in declared} or loaded.release < "R2022b"
    assert proto or robot.written.kind == "Robot" or loaded.release < "R2022b", "undeclared PROTO"
    missing = proto and not (options.get("any_proto") or (world.parent / proto).exists())
    if options.get("offline") if proto and "://" in proto else missing:
        return run_on(
            f"ERROR: Error downloading EXTERNPROTO '{robot.kind}': Cannot download '{proto}', "
            "error code: 3: Host raw.githubusercontent.com not found\n"
            f"ERROR: '{world}':28:11: error: Skipped unknown '{robot.kind}' node or PROTO."
        )
    name = robot.fields["controller"][0]
    home = world.parent.parent / "controllers" / name
    if name == "<none>":
        return 0
    if not home.exists():
        print(f"WARNING: {name}: Could not find the controller directory.")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        scene = scene_of(world, loaded, robot, options.get("texture", 0.5))
        scene |= {"quit_file": f"{folder}/quit", **options}
        Path(folder, "scene.json").write_text(json.dumps(scene, default=float))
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
