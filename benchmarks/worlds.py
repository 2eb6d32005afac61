"""Time to read a world, by its size: python -m benchmarks.worlds"""

import math
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from pmbgnp.sim.mazes.maze import load_maze


def world(walls):
    """A grid maze of 0.18 m cells, with walls as Webots saves them."""
    rng, side = np.random.default_rng(0), math.ceil(math.sqrt(walls))
    text = f"#VRML_SIM R2025a utf8\nRectangleArena {{ floorSize {side * 0.18} {side * 0.18} }}\n"
    for number in range(walls):
        turned = rng.integers(2)
        x, y = (np.array(divmod(number, side)) - side / 2 + [turned / 2, 0.5 - turned / 2]) * 0.18
        text += (
            f"Solid {{\n  translation {x} {y} 0.025\n  rotation 0 0 1 {turned * 1.5708}\n"
            "  children [\n    DEF WALL Shape {\n      appearance PBRAppearance {\n      }\n"
            "      geometry Box {\n        size 0.012 0.192 0.05\n      }\n    }\n  ]\n"
            f'  name "wall({number})"\n  boundingObject USE WALL\n}}\n'
        )
    return text


def main():
    print("| walls | seconds | time a wall, against the first row |\n|---|---|---|")
    first = None
    with tempfile.TemporaryDirectory() as folder:
        for walls in 200, 2000, 20_000:
            path = Path(folder, "maze.wbt")
            path.write_text(world(walls))
            seconds = min(timeit.repeat(partial(load_maze, str(path)), number=1, repeat=3))
            first = first or seconds / walls
            print(f"| {walls} | {seconds:.2f} | {seconds / walls / first:.2f} |")


if __name__ == "__main__":
    main()
