"""The serial path, on virtual robots: python -m benchmarks.serial_link OUT

First the host's own work, through real pyserial. Then, on a simulated wire and clock, the example
policy; and a robot with sensors like the Khepera II logs, calibrated and evolved for in OUT.
"""

import contextlib
import io
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.session import run_policy
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.evolution.tasks.robots.trials import RobotTrials
from pmbgnp.khepera.calibration import calibrated, survey
from pmbgnp.sim.mazes.maze import HELD_OUT_MAZES, load_maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.simulator import Programs
from pmbgnp.sim.robot.virtual_khepera import placed
from tests.serial_rig import EXAMPLE, Wire, like_the_khepera_2_logs, on_wire, run_on_wire

PMBGNP = [sys.executable, "-m", "pmbgnp"]
SECONDS = 20
LOGGED_NOISE = 14  # counts; the logs vary by 11 to 18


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


def main():
    out = Path(sys.argv[1])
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


if __name__ == "__main__":
    main()
