"""The driver on a simulated wire and clock, where minutes of driving take moments."""

import json
import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, parse_robot
from pmbgnp.controllers.khepera_serial.khepera import STILL_MOVING
from pmbgnp.controllers.khepera_serial.link import RobotError
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from pmbgnp.evolution.tasks.robots.trials import RobotTrials
from pmbgnp.khepera.calibration import calibrated, survey
from pmbgnp.sim.mazes.maze import load_maze
from pmbgnp.sim.robot.conditions import Conditions
from pmbgnp.sim.robot.simulator import Programs
from tests.helpers import steady
from tests.serial_rig import (
    BANNER,
    EXAMPLE,
    Listener,
    Wire,
    alternating,
    in_open_floor,
    like_the_khepera_2_logs,
    on_wire,
    run_on_wire,
    virtual,
)


def once(letter, nth, change):
    """Tampers with the reply to the nth command that has this letter."""

    def tamper(listener, line, reply):
        count = sum(command[0] == letter for command in listener.commands)
        return change(reply) if line[0] == letter and count == nth else reply

    return tamper


def policy_for(robot, left, right):
    return parse_policy({**steady(left, right), "robot": robot})


def test_the_serial_path_scores_as_the_simulator_does():
    expected, _ = RobotTrials(
        EXAMPLE.robot, [(load_maze("office"),)], Conditions(start="fixed")
    ).estimate(Programs.of(EXAMPLE), 500, np.random.default_rng(0))
    tallies = [run_on_wire(Wire(virtual(maze="office", seed=seed).answer)) for seed in range(12)]
    assert np.mean([tally.gauge.fitness for tally in tallies]) == pytest.approx(
        expected.fitness, abs=0.05
    )
    assert {(tally.steps, tally.overruns, tally.faults) for tally in tallies} == {(500, 0, 0)}


@pytest.mark.parametrize(
    ("model", "version", "command", "stop"),
    [
        ("khepera1", None, "D,5,5", "D,0,0"),
        ("khepera3", None, "D,l17498,l17498", "D,l0,l0"),
        ("khepera3", "b,2,1\r\n", "D,l11521,l11521", "D,l0,l0"),
        ("khepera4", None, "D,118,118", "D,0,0"),
    ],
)
def test_each_dialect(model, version, command, stop):
    robot = Listener(
        in_open_floor(model), version and (lambda _, line, reply: version if line == "B" else reply)
    )
    robot.khepera.speeds = (7, 7)  # left driving by an earlier program
    run_on_wire(Wire(robot, 115200), policy_for(model, 5, 5), duration=1)
    assert robot.commands[:3] == ["B", "N", stop] and robot.commands[-1] == stop
    assert robot.moves[0] == command and robot.khepera.speeds == (0, 0)


@pytest.mark.parametrize(
    ("model", "bearings"),
    [
        # The direction of each value in the reply to N, in degrees to the left, as published.
        ("khepera1", [90, 45, 0, 0, -45, -90, -170, 167]),
        ("khepera2", [63, 34, 0, 0, -36, -68, -180, 180]),
        ("khepera3", [128, 75, 42, 13, -13, -42, -75, -128, 180]),
        ("khepera4", [135, 90, 45, 0, -45, -90, -135, 180]),
    ],
)
def test_each_channel_belongs_to_the_sensor_that_points_its_way(model, bearings):
    sensors = load_robot(model).sensors
    channels = {
        "khepera1": [0, 1, 2, 3, 4, 5, 6, 7],
        "khepera2": [0, 1, 2, 3, 4, 5, 6, 7],
        "khepera3": [1, 2, 3, 4, 5, 6, 7, 0],
        "khepera4": [1, 2, 3, 3, 4, 5, 6, 0],
    }
    assert [sensor.channel for sensor in sensors] == channels[model]
    for sensor in sensors:
        assert (
            abs(math.remainder(math.degrees(sensor.heading) - bearings[sensor.channel], 360)) < 14
        )
    assert np.sign([sensor.y for sensor in sensors]).tolist() in (
        [1, 1, 1, -1, -1, -1, -1, 1],
        [1, 1, 0, 0, -1, -1, -1, 1],  # the IV has one front sensor
    )


@pytest.mark.parametrize(
    ("lag", "speeds"),
    [
        ({}, [10, 10, 10]),
        ({"command_delay": 0.016}, [7.5, 10, 10]),
        ({"acceleration": 100}, [3.2, 8.9875, 10]),
        ({"acceleration": 100, "command_delay": 0.032}, [0.8, 6.4, 9.9875]),
    ],
)
def test_the_log_pays_for_the_mean_speed_of_each_step(lag, speeds):
    profile, steps = replace(EXAMPLE.robot, **lag), []
    wire = Wire(virtual(profile).answer)
    run_on_wire(wire, policy_for("khepera1", 10, 10), profile, 0.25, on_step=steps.append)
    assert [10 * step.figures[0] for step in steps] == pytest.approx([0, *speeds])


def test_ramping_wheels_earn_little_by_alternating_commands():
    profile, steps = replace(EXAMPLE.robot, acceleration=10), []
    wire = Wire(virtual(profile).answer)
    run_on_wire(wire, parse_policy(alternating()), profile, 3, on_step=steps.append)
    assert 0 < max(step.figures[0] for step in steps) < 0.17


def test_a_step_in_which_a_fault_stopped_the_wheels_earns_nothing():
    robot, steps = Listener(virtual()), []

    def lose_the_tenth_reading(step):
        steps.append(step)
        if len(steps) == 10:
            asked = robot.commands.count("N")
            robot.tamper = once("N", asked + 1, lambda _: "")

    run_on_wire(Wire(robot), policy_for("khepera1", 10, 10), None, 2, 10, lose_the_tenth_reading)
    assert [step.figures[0] for step in steps[9:12]] == [1, 0, 1]


def test_a_robot_of_another_model_is_not_driven():
    robot = Listener(virtual("khepera4"))
    with pytest.raises(InputError, match="is a Khepera IV, not a khepera1"):
        run_on_wire(Wire(robot))
    assert not robot.moves


@pytest.mark.parametrize(("cap", "means"), [(10, (9.3, -2.5)), (4, (3.72, -1))])
def test_speeds_are_whole_and_right_on_average(cap, means):
    steps = []
    policy = policy_for("khepera1", 9.3, -2.5)
    run_on_wire(Wire(virtual().answer), policy, duration=6.4, max_speed=cap, on_step=steps.append)
    sent = np.array([step.sent for step in steps])
    assert sent.dtype.kind == "i" and sent.max() == cap
    assert sent.mean(axis=0) == pytest.approx(means, abs=0.006)
    assert np.diff([step.time for step in steps]) == pytest.approx(0.064)


def test_a_slow_link_counts_overruns():
    tally = run_on_wire(Wire(virtual().answer, 4800), duration=5)
    assert tally.overruns == tally.steps < 70


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda reply: [(0.3, "n,1,1,1,1,1,1,1,1\r\n")], id="late"),
        pytest.param(lambda reply: "n,1,1,1,1,1,1,1,10", id="cut"),
        pytest.param(lambda reply: [(0, "n,1,1,1,1,1,1,1,10"), (0.2, "20\r\n")], id="cut and late"),
        pytest.param(lambda reply: "n,1,1,1,1,1,1,1,1024\r\n", id="out of range"),
        pytest.param(lambda reply: "n,1,1,1,1,1,1,1,-1\r\n", id="negative"),
        pytest.param(lambda reply: "n,1,1,1,1,1,1,1\r\n", id="short"),
        pytest.param(lambda reply: "o,1,1,1,1,1,1,1,1\r\n", id="another command"),
        pytest.param(lambda reply: reply + "n,1,1,1,1,1,1,1,1\r\n", id="one too many"),
        pytest.param(lambda reply: "z,Protocol error\r\n", id="error"),
        pytest.param(lambda reply: "", id="lost"),
    ],
)
def test_a_bad_reading_is_never_acted_on_and_the_run_goes_on(change):
    robot, steps = Listener(in_open_floor(), once("N", 20, change)), []
    tally = run_on_wire(Wire(robot), duration=4, on_step=steps.append)
    assert tally.faults == 1 and tally.steps > 50
    assert not any(list(step.raw[:7]) == [1] * 7 for step in steps)
    assert robot.commands.count("D,0,0") == 3  # on connecting, at the fault, and at the end


def test_a_banner_before_the_run_is_passed_over_and_one_during_it_ends_it():
    early = Listener(virtual(), once("B", 1, lambda _: BANNER))
    assert run_on_wire(Wire(early), duration=1).steps == 16
    late = Listener(virtual(), once("N", 20, lambda _: BANNER))
    with pytest.raises(RobotError, match="has reset") as caught:
        run_on_wire(Wire(late))
    assert late.khepera.speeds == (0, 0) and STILL_MOVING not in str(caught.value)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "no answer at 38400 baud. Likely causes"),
        ("\r\nkhepera4_1001 login: ", "login prompt"),
        ("\xf8\x80", "only garbage"),
        ("b,1,2\r\n", "could not be identified"),
    ],
)
def test_an_unknown_device_gets_only_b_n_and_the_stop(reply, cause):
    robot = Listener(virtual(), lambda *_: reply)
    robot.khepera.speeds = (7, 7)
    with pytest.raises(RobotError, match=f"{cause}.*{STILL_MOVING}"):
        run_on_wire(Wire(robot))
    assert set(robot.commands) <= {"B", "N", "D,0,0", "D,l0,l0"} and robot.khepera.speeds == (0, 0)


@pytest.mark.parametrize(
    ("trouble", "value"), [("babble", b"\xaa" * 16), ("babble", b"n,1\n"), ("unplugged", True)]
)
def test_a_ruined_link_ends_the_run_and_says_that_the_robot_may_be_moving(trouble, value):
    robot = Listener(virtual(), lambda _, line, reply: "" if wire.babble else reply)
    wire = Wire(robot)
    with pytest.raises(RobotError, match=STILL_MOVING):
        run_on_wire(wire, on_step=lambda step: step.time > 1 and setattr(wire, trouble, value))
    assert wire.now < 15 and (robot.khepera.speeds == (0, 0)) == (trouble == "babble")


def test_any_exception_stops_the_robot():
    robot = Listener(virtual())
    with pytest.raises(ZeroDivisionError):
        run_on_wire(Wire(robot), on_step=lambda _: 1 / 0)
    assert robot.moves and robot.khepera.speeds == (0, 0)


@pytest.mark.parametrize(
    ("speed", "tamper", "cause"),
    [
        (
            10,
            lambda _, line, reply: "e,10,10\r\n" if line == "E" else reply,
            "pushed against a wall",
        ),
        (10, lambda _, line, reply: "\r\n" if line == "E" else reply, "pushed against a wall"),
        (-10, None, "wheels have not turned"),
    ],
)
def test_a_lasting_stall_ends_the_run(speed, tamper, cause):
    robot = Listener(virtual(), tamper)
    wire = Wire(robot)
    with pytest.raises(RobotError, match=f"stalled.*{cause}"):
        run_on_wire(wire, policy_for("khepera1", speed, speed))
    assert wire.now < 16 and robot.khepera.speeds == (0, 0)


class Counting:
    """A robot whose readings are the number of the N that asked for them, with random faults."""

    def __init__(self, rng):
        self.rng, self.asked, self.speeds = rng, 0, "9,9"
        self.rate = rng.choice([0.02, 0.1, 0.3])
        self.faults_left = rng.randint(1, 12)

    def __call__(self, line, _now):
        rng = self.rng
        fault = None
        if line and self.faults_left and rng.random() < self.rate:
            self.faults_left -= 1
            fault = rng.choice(
                [
                    "unheard",
                    "lost",
                    "late",
                    "cut",
                    "split",
                    "twice",
                    "other",
                    "junk",
                    "banner",
                    "login",
                    "huge",
                ]
            )
        self.asked += line == "N"
        if fault == "unheard" or not line:
            return ""
        if "l" in line:
            return "z,Protocol error\r\n"
        self.speeds = line[2:] if line[0] == "D" else self.speeds
        numbers = f",{100 + self.asked}" * 7 + f",{900 + self.asked}"
        reply = {"B": "b,5.02,5.01", "N": f"n{numbers}", "D": "d", "E": f"e,{self.speeds}"}[
            line[0]
        ] + "\r\n"
        cut = rng.randrange(1, len(reply))
        return {
            None: reply,
            "lost": "",
            "late": [(rng.uniform(0.05, 1), reply)],
            "cut": reply[:cut],
            "split": [(0, reply[:cut]), (rng.uniform(0, 0.5), reply[cut:])],
            "twice": reply * 2,
            "other": rng.choice(["h,1,2\r\n", "d\r\n", "b,5.02,5.01\r\n"]),
            "junk": rng.randbytes(rng.randint(1, 900)).decode("latin-1") + reply,
            "banner": BANNER,
            "login": "\r\nlogin: ",
            "huge": reply.replace(",", ",99", 1),
        }[fault]


def test_a_thousand_random_fault_sequences():
    blind = [replace(each, raw_curve=((0, 1023), (1, 1023))) for each in EXAMPLE.robot.sensors]
    profile = replace(EXAMPLE.robot, calibrated=True, sensors=tuple(blind))
    finished = 0
    for seed in range(1000):
        robot = Counting(random.Random(seed))

        def fresh_and_whole(step, robot=robot, seed=seed):
            assert list(step.raw) == [100 + robot.asked] * 7 + [900 + robot.asked], seed

        with suppress(RobotError):
            run_on_wire(
                Wire(robot), policy_for("khepera1", 5, 5), profile, 1.5, on_step=fresh_and_whole
            )
            finished += 1
        assert robot.speeds == "0,0", seed
    assert 500 < finished < 1000


def test_high_idle_levels_all_round_are_not_driven_on_the_nominal_curve():
    robot = Listener(virtual(like_the_khepera_2_logs()))
    with pytest.raises(InputError, match="pmbgnp khepera calibrate"):
        run_on_wire(Wire(robot), policy_for("khepera1", 5, 5))
    assert not robot.moves


@pytest.mark.parametrize(
    "truth", [like_the_khepera_2_logs(), *map(load_robot, ["khepera3", "khepera4"])]
)
def test_calibration_recovers_each_sensors_curve(truth):
    khepera, nominal = virtual(truth, maze=None), load_robot(truth.model)
    with on_wire(Wire(khepera.answer, 115200)) as robot:
        found = survey(robot, nominal, StopRequest(), lambda _: None)
    x, _, heading = khepera.body.pose
    assert -x - truth.radius == pytest.approx(found.gaps[-1], rel=0.06) and abs(heading) < 0.3
    profile = calibrated(nominal, found, "mine", robot.dialect.most)
    assert found.noise == pytest.approx(20 * robot.dialect.most / 1023, rel=0.25)
    assert parse_robot(json.loads(profile.to_json())) == profile
    for measured, real in zip(profile.sensors, truth.sensors, strict=True):
        margin = 0.05 * robot.dialect.most
        assert (measured.curve[0][1], measured.curve[-1][1]) == (1023, 0)
        assert measured.raw_curve[-1][1] == pytest.approx(real.raw_curve[-1][1], abs=margin)
        for distance, raw in measured.raw_curve:  # each virtual sensor's range is off by up to 15%
            low, high = (reading_at(real.raw_curve, distance * scale) for scale in (1.3, 0.75))
            assert low - margin <= raw <= high + margin


def test_calibration_moves_nothing_without_a_wall_and_names_a_dead_sensor():
    robot = Listener(virtual())
    with pytest.raises(InputError, match="see no wall"), on_wire(Wire(robot)) as khepera:
        survey(khepera, EXAMPLE.robot, StopRequest(), print)
    assert not robot.moves
    with on_wire(Wire(virtual(maze=None).answer)) as khepera:
        found = survey(khepera, EXAMPLE.robot, StopRequest(), print)
    found.peaks[:, 4] = 12
    with pytest.raises(RobotError, match="sensor 4 hardly follows"):
        calibrated(EXAMPLE.robot, found, "mine", 1023)
