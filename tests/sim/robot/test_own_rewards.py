"""What a user's reward sees, what it may be written with, and how its mistakes are told."""

import inspect
import math
import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.robot.conditions import PRESETS
from pmbgnp.sim.robot.jobs.goals import ReachGoal
from pmbgnp.sim.robot.jobs.lines import FollowLine
from pmbgnp.sim.robot.jobs.own import OwnReward
from pmbgnp.sim.robot.jobs.walls import FOLLOW_WALLS
from pmbgnp.sim.robot.simulator import Programs, Simulator
from tests.helpers import KHEPERA, ROOT, box, follower, seeds, steady, trace

FAR_ROOM = parse_maze(
    {"arena": box(100, -7, 101, -6), "start": [100.2, -6.5, 0], "goal": [100.5, -6.5]}
)
BRIEF = structs.replace(PRESETS["thesis"], steps=90)
E_PUCK = load_robot("e-puck")
AHEAD = Programs.of(parse_policy(steady(10, 10)))
PLACES = [(100, -6.5), (100.5, -6)]
SETTINGS = {"weight": 2}
best = 0


def own(function, job=FOLLOW_WALLS):
    return OwnReward(job, function, KHEPERA)


def distance(step, x, y=0):
    return math.hypot(step.x - x, step.y - y)


def everything(step):
    step.memory[15] += step.left
    if step.contact:
        return -1, True
    near = distance(step, *PLACES[step.number % 2]) + distance(step, step.goal_x, step.goal_y)
    seen = np.max(step.readings) / 1000 + sum(each > 500 for each in step.readings)
    step.readings[0] = 0
    rest = np.clip(step.heading, -1, 1) + step.time + step.memory[15] / 100 + step.reward
    return (near + seen + rest, 1) if step.number == 60 else 0 if step.last else near + seen + rest


def test_a_reward_sees_its_step_in_the_mazes_coordinates_whatever_the_threads():
    job, noisy = own(everything), structs.replace(PRESETS["standard"], steps=90)
    frames, usual = (trace(steady(3, 3), FAR_ROOM, noisy, 150, job=j) for j in (job, FOLLOW_WALLS))
    played = frames["played"][:, 1:]
    assert (frames["readings"] == usual["readings"])[frames["played"]].all()
    now, number = usual[:, 1:], np.arange(90)
    places = now["x"] + 1j * now["y"]
    near = abs(places - np.resize([100 - 6.5j, 100.5 - 6j], 90)) + abs(places - (100.5 - 6.5j))
    seen = now["readings"].max(axis=2) / 1000 + (now["readings"] > 500).sum(axis=2)
    rest = now["heading"].clip(-1, 1) + number * KHEPERA.step_length + 0.03 * (number + 1)
    expected = np.where(now["contact"], -1, near + seen + rest + now["reward"])
    assert frames["reward"][:, 1:][played] == pytest.approx(expected[played], abs=1e-4)
    touched = np.where(now["contact"].any(axis=1), now["contact"].argmax(axis=1), 90)
    assert (played.sum(axis=1) == np.minimum(touched, 60) + 1).all() and touched.min() < 60
    simulator = Simulator(KHEPERA, [FAR_ROOM], noisy, job=job)
    replayed = np.zeros(usual.shape, usual.dtype)
    replayed[:] = usual
    totals = simulator.episodes(seeds(150)).replay(replayed)["reward"]
    assert totals == pytest.approx(frames["reward"].sum(axis=1), rel=1e-4)
    one, three = (
        Simulator(KHEPERA, [FAR_ROOM], noisy, threads=threads, job=job).run(AHEAD, seeds(300))
        for threads in (1, 3)
    )
    assert (one.outcomes == three.outcomes).all()


def test_the_task_pays_its_end_once_and_the_robot_stays_at_its_goal():
    job = ReachGoal(0.05, 0.1)
    lasting = own(lambda step: step.reward + 1000 * step.done * (step.left == 0), job)
    batch = seeds(8)
    usual, outcomes = (
        Simulator(KHEPERA, [FAR_ROOM], BRIEF, job=each).run(AHEAD, batch).outcomes[0]
        for each in (job, lasting)
    )
    frames = trace(steady(10, 10), FAR_ROOM, BRIEF, job=lasting)[0]
    standing = np.sum(np.diff(frames["x"]) == 0)
    assert usual["succeeded"].all() and outcomes["succeeded"].all() and standing > 10
    assert (usual["steps"] < 60).all() and (outcomes["steps"] == 90).all()
    assert frames["x"][-1] == pytest.approx(100.5, abs=0.01)
    assert lasting.fitness(outcomes, 90) == pytest.approx(usual["reward"] + 1000 * standing)


def test_the_task_goes_by_its_own_total_at_the_end_of_a_line():
    maze = parse_maze(
        {"arena": box(-1, -1, 2, 1), "floor": {"line": [[0, 0], [0.4, 0]], "closed": False}}
    )
    doubled = OwnReward(FollowLine(), lambda step: (2 * step.reward, step.done), E_PUCK)
    usual, outcomes = (
        Simulator(E_PUCK, [maze], BRIEF, job=each).run(AHEAD, seeds(1)).outcomes[0, 0]
        for each in (FollowLine(), doubled)
    )
    assert usual["succeeded"] and outcomes["steps"] == usual["steps"] < 60
    assert outcomes["reward"] == pytest.approx(2 * usual["reward"])


def forgets(step):  # noqa: RET503
    if step.x > 0:
        return 1


def misspells(step):
    return step.headng  # here


def looks_up(step):
    return SETTINGS["weight"]  # here


def remembers(step):
    global best
    best = step.x  # here
    return 0


def overwrites(step):
    PLACES[0] = step.x, step.y  # here
    return 0


def draws(step):
    return random.random()


def reads_a_ninth(left, right, readings, contact):
    return readings[8]  # here


def place_in(function):
    lines, first = inspect.getsourcelines(function)
    marked = [at for at, line in enumerate(lines) if "# here" in line]
    return f"test_own_rewards.py, line {first + sum(marked)}: "


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (forgets, "must return a number on every path"),
        (misspells, "no attribute 'headng'"),
        (looks_up, "Numba cannot compile this.*SETTINGS"),
        (remembers, "step.memory"),
        (overwrites, "step.memory"),
        (draws, "random numbers"),
        (reads_a_ninth, "IndexError"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place(function, cause):
    with pytest.raises(InputError, match=rf"^{place_in(function)}.*{cause}.*\Z"):
        own(function)


def overflows(step):
    step.memory[0] += 1
    step.memory[int(step.memory[0])] = 1  # here
    return 0


def test_a_mistake_within_a_trial_gets_its_line_and_step():
    simulator = Simulator(KHEPERA, [FAR_ROOM], BRIEF, job=own(overflows))
    told = rf"^{place_in(overflows)}IndexError: index 16 .* \(in step 15, at x = 100"
    with pytest.raises(InputError, match=told):
        simulator.run(AHEAD, seeds(200))
    with pytest.raises(InputError, match=told):
        simulator.episodes(seeds(1)).replay(trace(steady(1, 1), FAR_ROOM, BRIEF))
    episodes = simulator.episodes(seeds(2))
    with pytest.raises(InputError, match=told):
        while True:
            episodes.step(np.zeros((2, 2), np.float32))


def test_a_reward_that_reads_the_goal_needs_one():
    with pytest.raises(InputError, match="room: has no goal"):
        trace(follower(), load_maze("room"), job=own(lambda step: step.goal_x))


def test_a_file_that_was_edited_since_does_not_change_the_function(tmp_path):
    path = Path(tmp_path, "mine.py")
    path.write_text("def reward(step):\n    return 2 + step.last\n")
    function = runpy.run_path(str(path))["reward"]
    path.write_text("def reward(step):\n    return 2 - step.last\n")
    assert set(own(function).samples) == {2, 3}


def test_the_example_pays_for_getting_about_and_not_for_looping():
    job = own(runpy.run_path(str(ROOT / "examples/avoidance.py"))["reward"])
    hall = parse_maze({"arena": box(0, 0, 9, 9), "start": [1, 4, 0]})
    long = structs.replace(BRIEF, steps=1400)
    ahead, loop = (trace(steady(left, 10), hall, long, job=job)[0] for left in (10, 8))
    assert ahead["reward"].sum() > 20 and not loop["reward"][700:].any()
