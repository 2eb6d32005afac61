"""The simulator as a Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

MAZES = {
    "wall-following": "room",
    "go-to-goal": "room",
    "exploration": "room",
    "line-following": "loops-0",
}


def make(task, **settings):
    return gymnasium.make("pmbgnp.gym:Khepera-v0", task=task, **{"mazes": MAZES[task]} | settings)


def play(environment, act):
    """Give what the last step of an episode returns, after its observation and reward."""
    (_, info), terminated, truncated = environment.reset(seed=0), False, False
    while not (terminated or truncated):
        _, _, terminated, truncated, info = environment.step(act(info))
    return terminated, truncated, info


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", MAZES)
def test_each_task_passes_gymnasiums_checker(task):
    check_env(make(task, render_mode="rgb_array").unwrapped)


def test_the_pose_and_goal_lead_to_an_arrival_which_terminates():
    def toward_goal(info):
        (x, y, heading), goal = info["pose"], complex(*info["goal"])
        turn = np.angle((goal - complex(x, y)) / np.exp(1j * heading))
        return [1 - 4 * turn, 1 + 4 * turn]

    hall = {"arena": [[5, 5], [7, 5], [7, 7], [5, 7]]}
    terminated, truncated, info = play(make("go-to-goal", mazes=[hall]), toward_goal)
    assert terminated and not truncated and info["is_success"]
    assert np.hypot(*info["pose"][:2] - info["goal"]) <= 0.05 and info["pose"][0] > 5


def test_a_lost_line_terminates_and_a_lack_of_time_truncates():
    terminated, truncated, info = play(make("line-following"), lambda _: [1, 1])
    assert terminated and not truncated and not info["is_success"] and "goal" not in info
    assert play(make("go-to-goal", steps=400), lambda _: [0, 0])[:2] == (False, True)
    assert play(make("wall-following", patience=5), lambda _: [0, 0])[:2] == (False, True)


def test_a_picture_is_the_same_however_often_it_is_asked_for():
    pictures = []
    for every in 1, 40:
        environment = make("exploration", render_mode="rgb_array")
        environment.reset(seed=0)
        first = environment.render()
        for step in range(1, 41):
            environment.step([1, 0.8])
            picture = environment.render() if step % every == 0 else None
        pictures.append(picture)
    assert (pictures[0] != pictures[1]).mean() < 1e-4 and (picture != first).mean() > 1e-3
