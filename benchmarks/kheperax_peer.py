"""Kheperax at its best, run by `speed.py` in an environment of its own.

One `lax.scan` over its own `laser_measures` and `move`, with eight rays, a linear controller and no
noise or bumpers. For each line on standard input it times one batch and prints steps a second.
"""

import json
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
from kheperax.simu.geoms import Pos, Segment
from kheperax.simu.maze import Maze
from kheperax.simu.posture import Posture
from kheperax.simu.robot import Robot

jax.tree_leaves = jax.tree_util.tree_leaves  # Kheperax 0.2.0 uses a name that JAX has dropped
BATCH, STEPS = 2000, 500

layout = json.loads(Path(sys.argv[1]).read_text())
outlines = [zip(each, each[1:] + each[:1], strict=True) for each in layout["obstacles"]]
maze = Maze.create([Segment(Pos(*a), Pos(*b)) for outline in outlines for a, b in outline])
angles = jnp.radians(jnp.array([85.0, 45, 0, 0, -45, -85, 180, -180]))
key = jax.random.PRNGKey(0)


def trial(weights, posture):
    def step(posture, _):
        robot = Robot(posture, 0.0285, 0.08, angles)
        wheels = jnp.clip(weights @ robot.laser_measures(maze, key), -0.00512, 0.00512)
        return robot.move(wheels[0], wheels[1], maze)[0].posture, None

    return jax.lax.scan(step, posture, None, STEPS)[0]


run = jax.jit(jax.vmap(trial))
weights = 0.01 * jax.random.normal(key, (BATCH, 2, 8))
postures = Posture(*(jnp.full(BATCH, float(value)) for value in layout["start"]))
jax.block_until_ready(run(weights, postures))
for _ in sys.stdin:
    began = time.perf_counter()
    jax.block_until_ready(run(weights, postures))
    print(BATCH * STEPS / (time.perf_counter() - began), flush=True)
