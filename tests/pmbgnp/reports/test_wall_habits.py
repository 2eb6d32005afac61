import numpy as np
import pytest

from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.reports.wall_habits import wall_habits
from pmbgnp.sim.mazes.maze import parse_maze
from pmbgnp.sim.robot.records import FRAME

ROBOT = load_robot("e-puck")
MAZE = parse_maze({"arena": [[0, 0], [2, 0], [2, 2], [0, 2]]})
ALONG = np.linspace(0, 1, 100)


def frames_of(places, headings, reward=0):
    frames = np.zeros(100, FRAME)
    frames["x"], frames["y"], frames["heading"] = np.real(places), np.imag(places), headings
    frames["reward"], frames["played"] = reward, True
    return frames


def following(heading):
    return frames_of(0.5 + ALONG + 1j * (ROBOT.radius + 0.02), heading, reward=1)


SCANS = frames_of(1 + 1j - 1.9 * (ALONG - 0.5).clip(0), 2 * np.pi * ALONG.clip(0, 0.5))
CIRCLES = frames_of(1 + 1j + 0.2j * np.exp(-6j * ALONG), np.angle(np.exp(-6j * ALONG)))


@pytest.mark.parametrize(
    ("trials", "words"),
    [
        ([following(0)], "on its right, about 20 mm from its body (mostly 20 to 20)."),
        ([following(np.pi)], "on its left, about"),
        ([following(0)] + [following(np.pi)] * 3, "left 75% of the time"),
        ([following(0)] + [SCANS] * 3, "it turns 180° left and then drives straight on."),
        ([following(0)] + [CIRCLES] * 3, "it curves right with a radius of 200 mm, and reaches"),
        ([following(0)] + [frames_of(1 + 1j, 0)] * 3, "stands still, and reaches one in 0%"),
        ([CIRCLES], "hardly ever"),
    ],
)
def test_the_sentence_says_what_the_frames_show(trials, words):
    assert words in wall_habits(ROBOT, [(MAZE, np.stack(trials))])
