import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import KHEPERA, follower, seeds

POLICY = parse_policy(follower())
PROGRAMS = Programs.of(POLICY)


def simulator():
    return Simulator(KHEPERA, [load_maze("room")], Conditions(steps=60))


def test_paths_hold_the_visits_and_rewards_of_the_same_trials():
    outcomes, visits = simulator().run(PROGRAMS, seeds(70))
    (passages, lengths), steps = simulator().paths(PROGRAMS, seeds(70))
    rows = [row[:length] for row, length in zip(passages, lengths, strict=True)]
    counted = np.bincount(np.concatenate(rows)["branch"], minlength=visits.size)
    assert counted.tolist() == visits.ravel().tolist() and steps == 70 * 60
    assert np.allclose([row["reward"].sum() for row in rows], outcomes["reward"][0], atol=1e-3)
    onward = PROGRAMS.nodes["next"].ravel()[rows[0]["branch"]]
    assert (onward[:-1] == rows[0]["branch"][1:] // 2).all()


def test_a_policy_that_drives_episodes_from_outside_earns_the_same():
    episodes, earned = simulator().episodes(seeds(70)), 0
    controllers = [POLICY.controller() for _ in range(70)]
    while episodes.running.any():
        wheels = [each(row) for each, row in zip(controllers, episodes.inputs, strict=True)]
        episodes.step(np.array(wheels, np.float32))
        earned += episodes.rewards
    expected = simulator().run(PROGRAMS, seeds(70)).outcomes["reward"][0]
    assert np.allclose(earned, expected, atol=1e-3) and episodes.steps == 70 * 60
