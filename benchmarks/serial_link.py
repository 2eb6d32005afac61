"""The serial path, on virtual robots: python -m benchmarks.serial_link OUT

First the host's own work, through real pyserial. Then, on a simulated wire and clock, the example
policy; and a robot with sensors like the Khepera II logs, calibrated and evolved for in OUT.

With --goals POLICY it measures only how often that policy ends at its goal, on odometry alone.
"""

import argparse
import contextlib
import io
import math
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pmbgnp.bundle import policy_path
from pmbgnp.controllers.gnp_controller.runtime.goals import goal_offset
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.link import RobotError
from pmbgnp.controllers.khepera_serial.session import run_policy
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.evolution.tasks.robots.trials import RobotTrials
from pmbgnp.khepera.calibration import calibrated, survey
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, load_maze
from pmbgnp.sim.mazes.places import mazes_of
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.jobs.goals import ReachGoal
from pmbgnp.sim.robot.live import WHEEL_SIZE_SPREAD
from pmbgnp.sim.robot.simulator import Programs, Simulator
from pmbgnp.sim.robot.virtual_khepera import placed
from tests.serial_rig import EXAMPLE, Wire, like_the_khepera_2_logs, on_wire, run_on_wire

PMBGNP = [sys.executable, "-m", "pmbgnp"]
SECONDS = 20
LOGGED_NOISE = 14  # counts; the logs vary by 11 to 18
GOAL_TRIAL = Conditions(steps=3000, open_share=1.0)
FARTHEST, FAR = 1.0, 0.5  # metres from start to goal
# Changes to the standard trial's robot, each of which shows what one cause of drift costs.
HARDWARE = {
    "as the standard trial has it": {},
    "at 9600 baud": {"baud": 9600},
    "with a quarter of the slip": {"slip_spread": GOAL_TRIAL.slip_spread / 4},
    "with no slip and equal wheels": {"slip_spread": 0, "wheel_size_spread": 0},
    "with wheels that differ by up to 1%": {"wheel_size_spread": 0.005},
    "with a track 2% wider than the profile's": {"track": 1.02},
}


def host_share(out, *flags):
    """This process's CPU time, all threads, as a share of the time driven."""
    command = [*PMBGNP, "khepera", "virtual", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as robot:
        try:
            port = robot.stdout.readline().split()[-1]
            began = time.process_time()
            with contextlib.redirect_stdout(io.StringIO()):
                run_policy(EXAMPLE, EXAMPLE.robot, port, None, SECONDS, 10, out)
            return (time.process_time() - began) / SECONDS
        finally:
            robot.terminate()


def over_the_wire(policy, truth, seeds, headings=(0,), noise=20):
    """From each maze's start. A seed fixes the sensors, so it stands for one robot."""
    mazes = [load_maze(name) for name in HELD_OUT_MAZES]
    turned = [replace(maze, start=(*maze.start[:2], at)) for maze in mazes for at in headings]
    robots = (placed(truth, maze, seed, noise) for maze in turned for seed in seeds)
    return np.mean([run_on_wire(Wire(robot.answer), policy).gauge.fitness for robot in robots])


def simulated(policy, mazes, conditions):
    trials = RobotTrials(policy.robot, [(maze,) for maze in mazes], conditions)
    return trials.estimate(Programs.of(policy), 1000, np.random.default_rng(0))[0].fitness


def ends_at_goal(policy, maze, frame, seed, baud=38400, track=1.0, **wheels):
    """Drive one virtual robot, and say whether it stopped within the arrival distance."""
    x, y, heading, *goal = frame[["x", "y", "heading", "goal_x", "goal_y"]].tolist()
    truth = replace(policy.robot, track=track * policy.robot.track)
    robot = placed(truth, replace(maze, start=(x, y, heading)), seed, **wheels)
    told = goal_offset(goal[0] - x, goal[1] - y, math.cos(heading), math.sin(heading))
    seconds = GOAL_TRIAL.steps * policy.robot.step_length
    try:
        tally = run_on_wire(Wire(robot.answer, baud), policy, None, seconds, goal=told)
        stopped = tally.gauge.arrived
    except RobotError:  # such as a stall
        stopped = False
    return stopped, stopped and math.dist(robot.body.pose[:2], goal) <= policy.arrival


def goals(policy, count, changes):
    """Starts and goals are anywhere on the floor, from twice the arrival distance to 1 m apart."""
    print("| place | robot | stops | at the goal | of goals over 0.5 m off | in the simulator |")
    print("|---|---|---|---|---|---|")
    for name in "unseen-clutter", "unseen-cells":
        mazes = mazes_of(name, policy.robot.maze_scale)
        job = ReachGoal(policy.arrival, 0.0, 1.0, WHEEL_SIZE_SPREAD)
        simulator = Simulator(policy.robot, mazes, GOAL_TRIAL, threads=1, job=job)
        seeds = np.arange(2 * count, dtype=np.uint64)
        starts = simulator.starts(seeds)
        apart = np.hypot(starts["goal_x"] - starts["x"], starts["goal_y"] - starts["y"])
        kept = np.flatnonzero(apart <= FARTHEST)[:count]
        direct = simulator.run(Programs.of(policy), seeds[kept], False).outcomes["succeeded"].mean()
        for words, change in list(HARDWARE.items())[: None if changes else 1]:
            trials = ((policy, mazes[at % len(mazes)], starts[at], at) for at in kept.tolist())
            stopped, there = np.transpose([ends_at_goal(*each, **change) for each in trials])
            error = math.sqrt(there.mean() * (1 - there.mean()) / len(there))
            shares = f"{there.mean():.1%} ± {error:.1%} | {there[apart[kept] > FAR].mean():.1%}"
            beside = "" if change else f"{direct:.1%}"
            print(f"| {name} | {words} | {stopped.mean():.1%} | {shares} | {beside} |", flush=True)


def wall_following(out):
    print(f"host's work, on a terminal: {host_share(out / 'terminal.csv'):.2%} of a step")
    print(f"host's work, on a socket: {host_share(out / 'socket.csv', '--socket=0'):.2%} of a step")
    mazes = [load_maze(name) for name in HELD_OUT_MAZES]
    direct = simulated(EXAMPLE, mazes, Conditions(start="fixed"))
    serial = over_the_wire(EXAMPLE, EXAMPLE.robot, range(25))
    print(f"example policy: {serial:.3f} over the wire, {direct:.3f} in the simulator")
    truth = like_the_khepera_2_logs()
    for seed in range(3):
        with on_wire(Wire(placed(truth, None, seed, LOGGED_NOISE).answer)) as robot:
            found = survey(robot, load_robot("khepera2"), StopRequest(), lambda _: None)
        calibration, run = out / f"robot{seed}.json", out / f"run{seed}"
        calibration.write_text(calibrated(load_robot("khepera2"), found, "mine", 1023).to_json())
        evolve = [*PMBGNP, "evolve", "--robot", calibration, f"--seed={seed}", "--out", run]
        subprocess.run(evolve, check=True, capture_output=True)
        policy = load_policy(run / "policy.json")
        standard = simulated(policy, mazes, Conditions())
        serial = over_the_wire(policy, truth, [seed], np.arange(16) * np.pi / 8, LOGGED_NOISE)
        print(
            f"Khepera II {seed}: {serial:.3f} over the wire, {standard:.3f} in the standard trial"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("out", nargs="?", type=Path)
    what.add_argument("--goals", type=Path, metavar="POLICY", help="one for a physical Khepera")
    parser.add_argument("--trials", type=int, default=200, help="with --goals, in each place")
    parser.add_argument("--causes", action="store_true", help="with --goals, change the robot too")
    options = parser.parse_args()
    if options.goals:
        goals(load_policy(policy_path(options.goals)), options.trials, options.causes)
    else:
        wall_following(options.out)


if __name__ == "__main__":
    main()
