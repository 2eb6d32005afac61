"""Default runs for every shipped robot, in the unseen mazes: python -m benchmarks.robots OUT

A run that is already in OUT is used as it is. Further flags go to `evolve`.
"""

import argparse
from pathlib import Path

import numpy as np

import pmbgnp
from benchmarks.quality import evolve
from pmbgnp.controllers.gnp_controller.runtime.robot import robot_names

COLUMNS = {
    "fitness": ".3f",
    "touched a wall": ".1%",
    "wall followed": ".0%",
    "open floor": ".3f",
    "touched, from there": ".1%",
}


def score(folder):
    policy = pmbgnp.load(folder)
    near, anywhere = (policy.evaluate(trials=5000, preset=p) for p in ("standard", "open-floor"))
    keys = "fitness", "contact_share", "wall_share"
    return *(near[key] for key in keys), *(anywhere[key] for key in keys[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("out", type=Path)
    parser.add_argument("--robots", nargs="+", default=robot_names())
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    options, flags = parser.parse_known_args()
    print("| robot |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for robot in options.robots:
        folders = {seed: options.out / str(seed) / robot for seed in options.seeds}
        for seed, folder in folders.items():
            if not (folder / "summary.json").exists():
                evolve(folder, seed, [f"--robot={robot}", *flags])
        means = np.mean(list(map(score, folders.values())), axis=0)
        print(f"| `{robot}` |", " | ".join(map(format, means, COLUMNS.values())), "|", flush=True)


if __name__ == "__main__":
    main()
