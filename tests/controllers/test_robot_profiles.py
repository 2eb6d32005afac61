"""Robot profiles of both versions, and readings carried from one curve to another."""

import math

import numpy as np
import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.controllers.gnp_controller.runtime.curves import distance_at, reading_at
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot, parse_robot, robot_names
from tests.helpers import KHEPERA, ring_robot

DRIVE = {"name": "mine", "radius": 0.05, "track": 0.09, "speed_unit": 0.01, "step_length": 0.064}
SENSOR = {"name": "ahead", "x": 0.04, "y": 0, "heading": 0}
SCOUT = {"version": 2, **DRIVE, "curve": [[0, 0], [0.03, 5000]], "sensors": [SENSOR]}


@pytest.mark.parametrize("robot", [*map(load_robot, robot_names()), ring_robot(32)])
def test_a_profile_survives_its_document(robot):
    assert parse_robot(robot.to_document()) == robot


def test_a_profile_of_version_1_is_a_kheperas():
    sensors = [{"x": each.x, "y": each.y, "heading": each.heading} for each in KHEPERA.sensors]
    robot = parse_robot({**DRIVE, "curve": [[0, 900], [0.05, 20]], "sensors": sensors})
    assert robot.sensor_names[1::3] == ["left diagonal", "right diagonal", "rear left"]
    assert robot.band is None and robot.has_wide_beams
    assert all(each.in_counts and each.strongest == 1023 for each in robot.sensors)


def test_a_robot_knows_its_sensors():
    e_puck, scout = load_robot("e-puck"), parse_robot(SCOUT)
    assert (e_puck.ahead, e_puck.front, KHEPERA.front) == ([0, 1, 6, 7], [0, 7], [2, 3])
    assert 10 * e_puck.speed_unit / e_puck.webots.wheel_radius == pytest.approx(6.28)
    ps0, (ahead,) = e_puck.sensors[0], scout.sensors
    assert (ps0.low, ps0.high, ps0.nothing, ps0.nearer_is_higher) == (0, 4095, 67.19, True)
    assert (ahead.nothing, ahead.strongest, ahead.nearer_is_higher) == (5000, 0, False)
    assert ps0.sees(90) and not ps0.sees(72) and ahead.sees(4000) and not ahead.sees(5000)
    assert scout.band == pytest.approx((0.0068, 0.02))  # it ends at the sensor's reach


@pytest.mark.parametrize(
    ("robot", "webots"), [(f"khepera{n}", f"webots-khepera{n}") for n in "1234"]
)
def test_a_real_kheperas_channels_are_the_devices_of_its_model(robot, webots):
    real, model = load_robot(robot), load_robot(webots)
    assert model.webots.stands_for == real.model
    for sensor in real.sensors:
        assert sensor.heading == pytest.approx(model.sensors[sensor.channel].heading, abs=0.25)


@pytest.mark.parametrize("sensor", [load_robot("thymio2").sensors[0], *ring_robot(4).sensors])
def test_a_reading_gives_back_its_distance_on_any_curve(sensor):
    for distance in np.linspace(0.021, sensor.curve[-1][0] - 0.001, 50):
        assert distance_at(sensor.curve, reading_at(sensor.curve, distance)) == pytest.approx(
            distance
        )
    beyond = sensor.nothing + (-1 if sensor.nearer_is_higher else 1)
    assert (
        distance_at(sensor.curve, sensor.nothing) == distance_at(sensor.curve, beyond) == math.inf
    )
    assert distance_at(sensor.curve, 2 * sensor.strongest - sensor.nothing) <= 0.02


def test_noise_about_the_reading_for_nothing_is_no_wall():
    source, target = load_robot("webots-khepera4").sensors[0], load_robot("khepera4").sensors[0]
    assert [source.converted(raw, target) for raw in (90, 150, 220)] == pytest.approx([0, 0, 103])
    assert source.converted(90, source) == 90


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 1}, 'without "version": 2, sensors must have 8'),
        ({"sensors": []}, "1 to 32"),
        ({"sensors": [SENSOR, SENSOR | {"name": "Ahead"}]}, "sensor 1: .* used twice"),
        ({"curve": [[0, 1], [0.1, 2, 0.1]]}, "a noise, or none"),
        ({"curve": [[0.1, 1], [0, 2]]}, "distances must rise"),
        ({"curve": [[0, 0], [1, 0]]}, "no range"),
        ({"kind": "laser"}, "unknown kind"),
        ({"band": None}, "0 to 1023"),
        ({"model": "khepera1"}, "0 to 1023"),
        ({"band": [0.06, 0.01]}, "less than the second"),
        (
            {"webots": {"motors": ["a", "b"], "wheel_radius": 0.02, "devices": []}},
            "webots: devices",
        ),
    ],
)
def test_an_impossible_profile_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        parse_robot(SCOUT | change)
