"""Policies in the stand-in for Webots, beside the simulator: python -m benchmarks.webots_replay

Each robot is evolved with the defaults and replayed in the unseen mazes. Each world is evolved in,
and replayed in a copy of itself. A run that is already in --runs is used as it is. The other
tasks are evolved for the e-puck, and replayed in mazes from their unseen sets.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES
from pmbgnp.sim.mazes.wbt.profiles import robot_in_world
from tests.webots_stand_in.program import install

ROBOTS = ["e-puck", "thymio2", "pioneer3dx", "webots-khepera3", "webots-khepera4"]
ROBOT_TARGET, WORLD_TARGET = 0.05, 0.1
TASKS = {
    "go-to-goal": ("clutter", "cells"),
    "exploration": ("clutter", "cells"),
    "line-following": ("loops", "tracks"),
}
MAZES_A_SET = 2
# Changes to the stand-in and to the simulator. One that closes a gap shows its cause.
SUSPECTS = {
    "with the darkest likely textures": ({"texture": 0}, []),
    "with the brightest likely textures": ({"texture": 1}, []),
    "with a basic step of 16 ms": ({"basic_step": 16}, []),
    "with the simulator's spreads off": (
        {},
        [f"--set={key}_spread=0" for key in ("scale", "gain", "slip")],
    ),
}


class CommandFailed(Exception):
    pass


def pmbgnp(*arguments, stand_in=None):
    command = [sys.executable, "-m", "pmbgnp", *map(str, arguments)]
    environment = os.environ | {"STAND_IN": json.dumps({"any_proto": True, **(stand_in or {})})}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if done.returncode:
        raise CommandFailed(done.stderr.strip().splitlines()[-1])
    return done.stdout


def evolved(name, flags, options):
    run = options.runs / name
    if not (run / "policy.json").exists():
        budget = ["--evaluations", options.evaluations] if options.evaluations else []
        pmbgnp("evolve", *flags, *budget, "--out", run)
    return run


def replayed(run, places, trials, stand_in=None, flags=()):
    """Give the mean fitness and share of contact in the stand-in, and then in the simulator."""
    results = []
    for place in places:
        with tempfile.TemporaryDirectory() as folder:
            pmbgnp("webots", "export", run, *place, "--out", Path(folder, "exported"))
            common = "--headless", "--json", "--trials", trials // len(places) or 1, "--out", folder
            output = pmbgnp("webots", "run", run, *place, *common, *flags, stand_in=stand_in)
            results.append(json.loads(output))
    sides, keys = ("webots", "simulator"), ("fitness", "contact_share")
    return [mean(each[side][key] for each in results) for side in sides for key in keys]


def row(name, evolving, places, target, options, *remarks):
    try:
        run = evolved(name, evolving, options)
        ours, touched, theirs, simulated = replayed(run, places, options.trials)
        verdict = f"within {target}"
        if abs(ours - theirs) > target:
            verdict = f"MISSES {target}; the gap is"
            for words, changes in SUSPECTS.items():
                changed = replayed(run, places, options.trials, *changes)
                verdict += f" {changed[0] - changed[2]:+.3f} {words},"
    except CommandFailed as error:
        return f"| {name} | | | | | {error} |"
    scores = f"{ours:.3f} | {theirs:.3f} | {ours - theirs:+.3f} | {touched:.0%}, {simulated:.0%}"
    return f"| {' '.join([name, *remarks])} | {scores} | {verdict.rstrip(',')} |"


def world_row(world, options):
    try:
        if robot_in_world(world) is None:
            raise InputError("it has no robot")
    except InputError as error:
        return f"| {world.stem} | | | | | not supported: {str(error).removeprefix(f'{world}: ')} |"
    evolving = "--maze", world, *(f"--object={rule}" for rule in options.object)
    return row(world.stem, evolving, [("--world", world)], WORLD_TARGET, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the rows whose names hold one")
    parser.add_argument("--runs", type=Path, default=Path("runs/webots-replay"))
    parser.add_argument("--worlds", type=Path, default=Path("../shared/worlds"))
    parser.add_argument("--evaluations", type=int, help="the budget of a run; default: the task's")
    parser.add_argument("--trials", type=int, default=100, help="for each robot or world")
    parser.add_argument("--object", action="append", default=[], help="as evolve takes it")
    options = parser.parse_args()

    def chosen(name):
        return any(part in name for part in options.names or [""])

    print("| robot, task or world | stand-in | simulator | gap | touched a wall | |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder, "home"))
        os.environ.update(WEBOTS_HOME=str(Path(folder, "home")), DISPLAY="none")
        unseen = [("--maze", maze) for maze in HELD_OUT_MAZES]
        for robot in filter(chosen, ROBOTS):
            print(row(robot, ("--robot", robot), unseen, ROBOT_TARGET, options), flush=True)
        for task in filter(chosen, TASKS):
            names = [f"{kind}-{at + 1}" for kind in TASKS[task] for at in range(MAZES_A_SET)]
            for flags in [(), ("--odometry",)] if task == "go-to-goal" else [()]:
                places = [("--maze", name, *flags) for name in names]
                evolving = task, "--robot", "e-puck"
                print(row(task, evolving, places, ROBOT_TARGET, options, *flags), flush=True)
        for world in sorted(options.worlds.glob("*.wbt")):
            if chosen(world.stem):
                print(world_row(world, options), flush=True)


if __name__ == "__main__":
    main()
