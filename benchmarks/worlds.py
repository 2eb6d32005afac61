"""Time to read a maze, by its size: python -m benchmarks.worlds"""

import math
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from pmbgnp.sim.mazes.maze import load_maze, parse_maze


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


def crossing_walls(count):
    """A maze of long, thin walls thrown down at random, and how many pairs of them cross."""
    ends = np.random.default_rng(0).uniform(0, 20, (count, 2, 2))
    walls = shapely.buffer(shapely.linestrings(ends), 0.004, cap_style="flat")
    pairs = (shapely.STRtree(walls).query(walls, "intersects").shape[1] - count) // 2
    return {"obstacles": [shapely.get_coordinates(wall).tolist() for wall in walls]}, pairs


def seconds(read):
    return min(timeit.repeat(read, timer=time.process_time, number=1, repeat=2))


def main():
    print("| maze | seconds | microseconds a wall or crossing |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for walls in 200, 2000, 20_000:
            path = Path(folder, "maze.wbt")
            path.write_text(world(walls))
            taken = seconds(partial(load_maze, str(path)))
            print(f"| a world of {walls:,} walls | {taken:.2f} | {1e6 * taken / walls:.0f} |")
    for walls in 100, 300, 900:
        document, pairs = crossing_walls(walls)
        taken = seconds(partial(parse_maze, document))
        print(f"| {walls} walls, {pairs:,} crossings | {taken:.2f} | {1e6 * taken / pairs:.0f} |")


if __name__ == "__main__":
    main()
