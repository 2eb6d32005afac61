"""Kheperax's side of `kheperax_mazes.py`, which runs it in the peers' environment.

Each line on standard input is a JSON list of a function's name and arguments, and gets a line back.
"""

import json
import sys
import time
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
from kheperax.envs.maze_maps import KHEPERAX_MAZES
from kheperax.tasks.target import TargetKheperaxConfig, TargetKheperaxTask

from controllers.gnp_controller.runtime.policy_file import parse_policy

jax.tree_leaves = jax.tree_util.tree_leaves  # Kheperax 0.2.0 uses a name that JAX has dropped
KEY = jax.random.PRNGKey(0)  # its default task has no noise
CONFIGS = {name: TargetKheperaxConfig.get_default_for_map(name) for name in KHEPERAX_MAZES}
INPUTS, HIDDEN = 6, 8  # three rays, two bumpers and a bias; and its default network
WEIGHTS = INPUTS * HIDDEN + (HIDDEN + 1) * 2


def describe():
    """Give each target maze, with its robot."""

    def described(config):
        walls, robot = config.maze.inside_walls, config.robot
        ends = [[walls.p1.x, walls.p1.y], [walls.p2.x, walls.p2.y]]
        return {
            "walls": np.transpose(ends, (2, 0, 1)).tolist(),
            "limits": config.limits,
            "start": [robot.posture.x, robot.posture.y, robot.posture.angle],
            "goal": config.target_pos,
            "arrival": config.target_radius,
            "steps": config.episode_length,
            "travel": config.action_scale,
            "radius": robot.radius,
            "rays": robot.laser_angles.tolist(),
            "reach": robot.laser_ranges,
        }

    return {name: described(config) for name, config in CONFIGS.items()}


@cache
def stepper(maze):
    task = TargetKheperaxTask(CONFIGS[maze])
    return task.reset(KEY), jax.jit(task.step)


def drive(maze, document):
    """Give the steps in which one of our policies reaches the target in Kheperax's task, or 0."""
    config, policy, (state, step) = CONFIGS[maze], parse_policy(document), stepper(maze)
    control = policy.controller(config.target_pos)
    action_a_speed = policy.robot.speed_unit * policy.robot.step_length / config.action_scale
    for steps in range(1, config.episode_length + 1):
        posture = state.robot.posture
        pose = [float(each) for each in (posture.x, posture.y, posture.angle)]
        speeds = control(state.obs.tolist()[: len(policy.inputs)], pose)
        state = step(state, np.float32(speeds) * action_a_speed)
        if state.done:
            return steps
    return 0


@cache
def player(maze, batch):
    """Compile a batch of trials, which give their last places and whether they reached the target.

    They use Kheperax's rays and motion, and leave out its records of every step. The bumpers stay
    at rest, since a robot that touches a wall there never moves again.
    """
    config = CONFIGS[maze]
    target = jnp.array(config.target_pos)

    def trial(weights, nothing, speed):
        first = weights[: INPUTS * HIDDEN].reshape(HIDDEN, INPUTS)
        second = weights[INPUTS * HIDDEN :].reshape(2, HIDDEN + 1)

        def step(carry, _):
            posture, done = carry
            robot = config.robot.replace(posture=posture)
            rays = robot.laser_measures(config.maze, KEY)
            rays = jnp.where(rays < robot.laser_ranges, rays, nothing[0]) * nothing[1]
            hidden = jax.nn.relu(first @ jnp.append(rays, jnp.array([-1.0, -1, 1])))
            wheels = speed * config.action_scale * jnp.tanh(second @ jnp.append(hidden, 1))
            posture = robot.move(*wheels, config.maze)[0].posture
            return (posture, done | (posture.dist_to_xy(*target) < config.target_radius)), None

        start = jax.tree.map(jnp.float32, config.robot.posture), False
        (posture, done), _ = jax.lax.scan(step, start, None, config.episode_length)
        return jnp.array([posture.x, posture.y]), done

    began = time.process_time()
    shapes = np.zeros((batch, WEIGHTS), np.float32), np.zeros(2, np.float32), np.float32(0)
    compiled = jax.jit(jax.vmap(trial, (0, None, None))).lower(*shapes).compile()
    return compiled, time.process_time() - began


def evolve(maze, seed, cap, method):
    """Run MAP-Elites over the last place, until a network reaches the target or `cap` seconds pass.

    Give the seconds, whether it was solved, and the seconds of compiling.
    """
    (play, compiling), rng = player(maze, method["batch"]), np.random.default_rng(seed)
    target, elites = np.array(CONFIGS[maze].target_pos), {}
    sensing, speed = (
        np.float32([method["nothing"], method["ray_gain"]]),
        np.float32(method["speed"]),
    )
    began = time.process_time()
    networks = rng.normal(0, method["first_sigma"], (method["batch"], WEIGHTS))
    while time.process_time() - began < cap:
        places, done = map(np.asarray, play(np.float32(networks), sensing, speed))
        if done.any():
            return time.process_time() - began, True, compiling
        gaps = np.linalg.norm(places - target, axis=1)
        for cell, gap, network in zip(places * method["grid"] // 1, gaps, networks, strict=True):
            if gap <= elites.get(cell := tuple(cell), [np.inf])[0]:
                elites[cell] = gap, network
        kept = list(elites.values())
        parents = [kept[at][1] for at in rng.integers(len(kept), size=len(networks))]
        networks = rng.normal(parents, method["sigma"])
    return cap, False, compiling


if __name__ == "__main__":
    functions = {each.__name__: each for each in (describe, drive, evolve)}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(functions[name](*arguments)), flush=True)
