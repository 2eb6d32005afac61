"""The `khepera` commands, through real pyserial and in real time."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import serial

from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.controllers.khepera_serial.khepera import STILL_MOVING
from pmbgnp.figures.hardware import run_figure
from pmbgnp.khepera import calibration
from tests.first_policies import saved_first_policy
from tests.helpers import COMMAND, follower, save, steady
from tests.serial_rig import (
    EXAMPLE,
    Listener,
    in_open_floor,
    like_the_khepera_2_logs,
    served,
    virtual,
)

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="needs pseudo-terminals and signals"
)


@pytest.fixture
def host(cli):
    """Starts the exported controller, in a Python that has pyserial and nothing else."""
    assert cli("khepera", "export", "example", "--out", "host").status == 0
    shutil.copytree(Path(serial.__file__).parent, "host/serial")

    def start(port, *flags, **options):
        command = [sys.executable, "-S", "-B", "host/run.py", "--port", port, *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, **pipes | options)

    return start


@pytest.mark.parametrize("socket", [False, True])
def test_a_run_leaves_a_log_and_a_plot(cli, refusal, socket):
    robot = Listener(virtual())
    with served(robot, socket) as port:
        result = cli(
            "khepera",
            "run",
            "example",
            "--port",
            port,
            "--duration",
            1,
            "--max-speed",
            7,
            "--out",
            "r",
        )
        assert "exists" in refusal("khepera", "run", "example", "--port", port, "--out", "r")
    assert result.status == 0 and "Fitness" in result.out and "overruns" in result.out
    log = np.genfromtxt("r/log.csv", delimiter=",", names=True)
    assert len(log) > 5 and log["raw5"].max() > 100 and log["left"].max() == 7
    assert Path("r/run.png").exists() and robot.khepera.speeds == (0, 0)


@pytest.mark.parametrize(
    ("model", "baud", "words"),
    [
        ("khepera2", 9600, ["Khepera I or II at 9600 baud", "CANNOT be kept"]),
        ("khepera3", 115200, ["Khepera III at 115200 baud", "can be kept"]),
    ],
)
def test_check_finds_the_rate_and_model_and_moves_nothing(cli, model, baud, words):
    robot = Listener(virtual(model))
    with served(robot, baud=baud) as port:
        result = cli("khepera", "check", "--port", port, "--seconds", 0)
    assert result.status == 0 and all(word in result.out for word in words)
    headings, readings = re.search(r"^(.*[a-z].*)\n([ \d]+)$", result.out, re.MULTILINE).groups()
    assert "left" in headings and len(headings.split()) == len(readings.split())
    assert not robot.moves and {command[0] for command in robot.commands} == set("BND")


def test_the_stand_alone_driver_takes_a_goal_behind_the_robot(host, refusal):
    policy, robot = saved_first_policy("go-to-goal", "khepera1"), Listener(in_open_floor())
    assert "give --goal X,Y" in refusal("khepera", "run", policy, "--port", "./no-such-port")
    with served(robot) as port, host(port, policy, "--goal", "-0.01,0") as process:
        output, errors = process.communicate(timeout=20)
    assert "Arrived: " in output and not errors and robot.commands[-1] == "D,0,0"
    log = np.genfromtxt("khepera.csv", delimiter=",", names=True, ndmin=1)
    assert (log["x"][0], log["goal_distance"][0]) == (0, 0.01) and "reward" not in log.dtype.names
    assert len(run_figure(Path("khepera.csv"), robot.khepera.profile).axes) == 5


def test_a_port_in_use_or_missing(cli):
    robot = Listener(virtual())
    with served(robot) as port, serial.Serial(port, exclusive=True):
        result = cli("khepera", "check", "--port", port)
    assert result.status == 1 and "in use" in result.err and not robot.commands
    result = cli("khepera", "run", "example", "--port", "./no-such-port")
    assert result.status == 1 and "no-such-port" in result.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--robot", "khepera2"], "made for khepera1, not for a khepera2"),
        (["--robot", "webots-khepera1"], "no physical robot"),
        (["--goal", "1,1"], "--goal is for a policy that seeks one"),
        (["--goal", "1;nan"], "--goal must be X,Y"),
        (["--duration", "nan"], "--duration"),
        (["--max-speed", "0"], "--max-speed"),
    ],
)
def test_refusals_come_before_the_port_is_opened(refusal, flags, cause):
    assert cause in refusal("khepera", "run", "example", "--port", "./no-such-port", *flags)


@pytest.mark.parametrize(
    "names", ["SIGINT", "SIGINT " * 30, "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP"]
)
def test_a_signal_brings_a_confirmed_stop(host, names):
    robot = Listener(in_open_floor())
    with served(robot) as port, host(port) as process:
        robot.wait_until_driving(process)
        for name in names.split():
            if robot.khepera.speeds != (0, 0):
                process.send_signal(getattr(signal, name))
                time.sleep(0.002)
        output, errors = process.communicate(timeout=20)
    assert robot.commands[-1] == "D,0,0" and process.returncode == 128 + getattr(signal, name)
    assert "Fitness" in output and not errors
    assert len(Path("khepera.csv").read_text().splitlines()) == len(robot.moves) + 1


def test_a_signal_during_the_sensor_check_brings_a_stop(host):
    robot = Listener(virtual())
    with served(robot) as port, host(port, "--max-speed=1") as process:
        robot.wait_until_driving(process)
        process.terminate()
        errors = process.communicate(timeout=20)[1]
    assert set(robot.moves) == {"D,-1,1"} and robot.commands[-1] == "D,0,0"
    assert process.returncode == 128 + signal.SIGTERM and not errors


def test_a_closed_output_pipe_brings_a_stop(host):
    robot = Listener(virtual())
    with served(robot) as port, host(port) as process:
        robot.wait_until_driving(process)
        process.stdout.close()
        assert process.wait(20) and "Broken pipe" in process.stderr.read()
    assert robot.commands[-1] == "D,0,0"


def test_a_blocked_output_pipe_does_not_hold_up_the_stop(host):
    robot = Listener(virtual())
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, b"x")
    os.set_blocking(writer, True)
    with served(robot) as port, host(port, "--duration=0.5", stdout=writer) as process:
        robot.wait_until_driving(process)
        deadline = time.monotonic() + 20
        while robot.khepera.speeds != (0, 0) and time.monotonic() < deadline:
            time.sleep(0.05)
        stopped_while_blocked = robot.khepera.speeds == (0, 0) and process.poll() is None
        os.close(reader)
    os.close(writer)
    assert stopped_while_blocked


def test_a_full_disk_brings_a_stop(host):
    import resource

    robot = Listener(virtual())
    with served(robot) as port:
        process = host(
            port, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))
        )
        errors = process.communicate(timeout=20)[1]
    assert process.returncode == 1 and "khepera.csv" in errors and len(errors.splitlines()) == 1
    assert robot.moves and robot.commands[-1] == "D,0,0"


@pytest.mark.parametrize("socket", [False, True])
def test_an_unplugged_adapter_says_that_the_robot_may_be_moving(host, socket):
    robot = Listener(virtual())
    with served(robot, socket) as port:
        process = host(port)
        robot.wait_until_driving(process)
    errors = process.communicate(timeout=20)[1]
    assert process.returncode == 1 and "link was lost" in errors and STILL_MOVING in errors


def test_users_can_start_a_virtual_robot(cli):
    command = [*COMMAND, "khepera", "virtual", "--robot", "khepera4", "--socket", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            result = cli(
                "khepera", "check", "--port", server.stdout.readline().split()[-1], "--seconds", 0
            )
        finally:
            server.terminate()
    assert "Found a Khepera IV" in result.out


def test_calibrating_then_adapting_a_policy_then_running_it(cli, refusal, monkeypatch):
    monkeypatch.setattr(calibration, "GAPS", (0.004, 0.04))
    monkeypatch.setattr(calibration, "_TURNING_SPEED", 20)
    monkeypatch.setattr(calibration, "_BACKING_SPEED", 10)
    robot = Listener(virtual(like_the_khepera_2_logs(), maze=None))
    with served(robot) as port:
        assert "--yes" in refusal("khepera", "calibrate", "--port", port)
        assert "--robot khepera2" in refusal("khepera", "calibrate", "--port", port, "--yes")
        assert not robot.moves
        assert (
            cli("khepera", "calibrate", "--port", port, "--yes", "--robot", "khepera2").status == 0
        )
        mine = ["--robot", "calibration.json"]
        assert "evolve --from" in refusal("khepera", "run", "example", "--port", port, *mine)
        assert (
            cli("evolve", "--from", "example", *mine, "--evaluations", 3000, "--out", "a").status
            == 0
        )
        assert cli("khepera", "run", "a", "--port", port, "--duration", 0.3).status == 0
    profile = load_robot("calibration.json")
    assert profile.sensors[7].raw_curve[-1][1] == pytest.approx(154, abs=25)
    assert load_policy(Path("a/policy.json")).robot == profile and Path("calibration.png").exists()


@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "gnp", "pmbgnp"])
def test_a_run_from_a_policy_keeps_its_robot_and_loses_no_fitness(cli, algorithm):
    document = follower() | {"robot": json.loads(replace(EXAMPLE.robot, name="mine").to_json())}
    document["nodes"].reverse()
    save(Path("p.json"), document)
    assert (
        cli(
            "evolve", "--from=p.json", "--algorithm", algorithm, "--evaluations=20000", "--out=a"
        ).status
        == 0
    )
    before, after = (
        json.loads(cli("evaluate", each, "--json").out)["fitness"] for each in ("p.json", "a")
    )
    assert after > before - 0.02 > 0.4 and load_policy(Path("a/policy.json")).robot.name == "mine"


def test_shipped_mazes_grow_for_a_large_robot(cli):
    save(Path("p.json"), steady(0, 0) | {"robot": "khepera4"})
    assert "2.50 x 2.50 m" in cli("maze", "show", "room", "--robot", "khepera4").out
    assert cli("evaluate", "p.json", "--preset", "thesis").status == 0
