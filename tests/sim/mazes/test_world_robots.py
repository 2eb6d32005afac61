import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.wbt.built_robots import describe_robot
from pmbgnp.sim.mazes.wbt.profiles import robot_in_world
from pmbgnp.sim.mazes.wbt.robots import find_robot
from tests.sim.mazes.worlds import ARENA, QUARTER, shape, write

SENSORS = f"""
DistanceSensor {{ name "nose" translation .05 0 .01 type "sonar" lookupTable [0 9 0, 1 0 .1] }}
DistanceSensor {{ name "side" translation 0 .04 .01 rotation 0 0 1 {QUARTER} }}
DistanceSensor {{ name "ground" rotation 0 1 0 {QUARTER} }}"""


def wheel(name, y, x=-0.02, axis="0 1 0", radius=0.03):
    return f"""HingeJoint {{
      jointParameters HingeJointParameters {{ axis {axis} anchor {x} 0 0 }}
      device [ PositionSensor {{ }} RotationalMotor {{ name "{name}" maxVelocity 8 }} ]
      endPoint Solid {{ translation {x} {y} 0 rotation 1 0 0 {QUARTER}
        boundingObject Sphere {{ radius {radius} }} }} }}"""


BALL = f"Solid {{ translation 1 0 .25 {shape('Sphere { radius .25 }')} }}"
WHEELS = wheel("r", -0.05) + wheel("l", 0.05)


def robot(parts=WHEELS + SENSORS, fields="translation 1 .5 .03"):
    body = "boundingObject Box { size .12 .12 .04 } physics Physics { }"
    return f"Robot {{ {fields} children [ {parts} ] {body} }}"


@pytest.fixture
def find(tmp_path):
    return lambda body, release="R2025a": find_robot(write(tmp_path / "w.wbt", body, release))


@pytest.mark.parametrize(
    ("release", "fields"),
    [("R2025a", "rotation 0 0 1 2"), ("R2025a", ""), ("R2020a", f"rotation 1 0 0 {-QUARTER}")],
)
def test_a_built_robot_is_described_from_the_middle_of_its_axle(find, release, fields):
    built = describe_robot(find(robot(fields=fields), release))
    assert (built.left, built.right) == (("l", 1), ("r", 1))
    assert built[3:9] == (0.03, 0.1, 8, None, False, 0.1)
    nose, side = built.sensors
    assert nose[:7] == ("nose", "sonar", 0.07, 0, 0, 0.04, ((0, 9, 0), (1, 0, 0.1)))
    assert side[:6] == ("side", "generic", 0.02, 0.04, round(QUARTER, 6), 0.04)


def test_the_front_is_where_the_wheels_drive_it(world):
    backwards = wheel("a", -0.05, axis="0 -1 0") + wheel("b", 0.05, axis="0 -1 0")
    x, y, heading = world(ARENA + robot(backwards))["start"]
    assert (x, y, abs(heading)) == pytest.approx((0.98, 0.5, 2 * QUARTER))


def test_a_lookup_table_may_jump_at_one_distance(find):
    sensor = "DistanceSensor { lookupTable [ 0 9 0, .1 5 0, .1 2 0, .2 0 0 ] }"
    (built,) = describe_robot(find(robot(WHEELS + sensor))).sensors
    distances, values, _ = zip(*built.lookup_table, strict=True)
    assert distances == pytest.approx((0, 0.1, 0.10001, 0.2)) and values == (9, 5, 2, 0)


def test_a_pioneer3at_meets_a_ball_at_its_own_height(world):
    maze = world(ARENA.replace("}", "wallHeight 1 }") + BALL + "Pioneer3at { }")
    assert maze["bounds"] == [pytest.approx((0.75, -0.25, 1.25, 0.25), abs=0.002)]
    assert not maze["warnings"]


def test_a_pioneer3at_faced_x_before_other_robots_did(world):
    body = 'WorldInfo { coordinateSystem "NUE" } RectangleArena { wallHeight 1 } Pioneer3at { }'
    assert world(body, "R2021b")["start"] == [0, 0, 0]


def test_a_robot_of_unknown_size_draws_a_warning_only_if_its_height_matters(world):
    assert not world(ARENA + "Wall { translation 1 0 0 } Rosbot { }")["warnings"]
    (warning,) = world(ARENA + BALL + "Rosbot { }")["warnings"]
    assert "Rosbot: its size is not known" in warning


def test_omni_wheels_leave_the_front_to_the_sensors(find):
    corners = [(x, y) for x in (-0.05, 0.05) for y in (-0.05, 0.05)]
    wheels = "".join(
        wheel("w", y, x, f"{x} {y} 0").replace(f"{x} 0 0", f"{x} {y} 0") for x, y in corners
    )
    sensor = f"DistanceSensor {{ rotation 0 0 1 {QUARTER} }}"
    found = find(robot(wheels + sensor))
    assert len(found.wheels) == 4 and found.pose[2] == pytest.approx(QUARTER)


def test_a_mirrored_motor_runs_backwards(find):
    built = describe_robot(
        find(robot(wheel("r", -0.05, axis="0 -1 0") + wheel("l", 0.05) + SENSORS))
    )
    assert (built.left, built.right) == (("l", 1), ("r", -1))


def test_a_supervisor_with_a_body_is_an_obstacle_and_no_start(world):
    maze = world(ARENA + f"Robot {{ supervisor TRUE {shape('Box { size .2 .2 .2 }')} }}")
    assert "start" not in maze and maze["bounds"] == [(-0.1, -0.1, 0.1, 0.1)]


def test_a_world_is_read_at_the_height_of_a_built_robots_sensors(world):
    walls = "Wall { size .1 .1 .035 } Wall { translation -1 0 0 size .1 .1 .045 }"
    assert world(ARENA + walls + robot())["obstacle_reflectivity"] == [[0.3, 0.8], 0.01]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        (WHEELS, "no DistanceSensor"),
        (WHEELS + wheel("c", 0.05, 0.04) + wheel("d", -0.05, 0.04) + SENSORS, "has 4 wheels"),
        (wheel("r", -0.05) + wheel("l", 0.05, 0.04) + SENSORS, "not on one axle"),
        (wheel("r", -0.05) + wheel("l", 0.05, radius=0.025) + SENSORS, "differ in size"),
        (WHEELS + SENSORS * 2, "two of its devices are called 'nose'"),
        (WHEELS + "DistanceSensor { lookupTable [ 1 0 0, 0 1 0 ] }", "by rising distance"),
    ],
)
def test_a_robot_that_cannot_be_modelled_is_told_why(find, parts, cause):
    with pytest.raises(InputError, match=f"line 2: Robot cannot be modelled: .*{cause}"):
        describe_robot(find(robot(parts)))


def test_a_robot_in_a_local_proto_is_written_as_its_instance(find, tmp_path):
    body = robot(fields="controller IS controller")
    write(tmp_path / "Mine.proto", f'PROTO Mine [ field SFString controller "c" ] {{ {body} }}')
    found = find('EXTERNPROTO "Mine.proto"\nMine { }')
    assert found.node.written.kind == "Mine" and found.offered_fields == {"controller"}
    assert describe_robot(found).track == 0.1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_spans_count_the_bytes_of_the_file(tmp_path, line_end):
    node = 'DEF ME E-puck {\n name "é"\n controllerArgs [ "a"\n "b" ] # ü\n version "2" }'
    text = f"#VRML_SIM R2025a utf8\n# 机器人\n{node}\n{ARENA}"
    (tmp_path / "w.wbt").write_text(text, "utf-8-sig", newline=line_end)
    content, found = (tmp_path / "w.wbt").read_bytes(), find_robot(tmp_path / "w.wbt")

    def spanned(span):
        return content[slice(*span)].decode().replace(line_end, "\n")

    assert spanned(found.node.written.span) == node and found.node.fields["name"] == ["é"]
    fields = list(map(spanned, found.node.written.field_spans.values()))
    assert fields == ['name "é"', 'controllerArgs [ "a"\n "b" ]', 'version "2"']
    assert found.stock_kind == "E-puck" and found.node.line == 3


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("E-puck { }", "e-puck"),
        ("E-puck { kinematic TRUE }", "e-puck-kinematic"),
        ("Khepera1 { }", "webots-khepera1"),
        ("Khepera1 { kinematic TRUE }", "webots-khepera1-kinematic"),
        ("Khepera2 { }", "webots-khepera2"),
        ("Khepera3 { }", "webots-khepera3"),
        ("Khepera4 { }", "webots-khepera4"),
        ("Thymio2 { }", "thymio2"),
        ("Pioneer3dx { }", "pioneer3dx"),
    ],
)
def test_a_stock_robot_gets_its_profile_and_the_world_is_read_at_its_height(tmp_path, body, name):
    path = write(tmp_path / "w.wbt", body)
    profile = robot_in_world(path)
    assert profile.name == name and profile.sensors[0].height == find_robot(path).heights.sensors


def test_a_built_robot_gets_a_profile(tmp_path):
    profile = robot_in_world(write(tmp_path / "w.wbt", robot()))
    assert (profile.radius, profile.track, profile.speed_unit) == pytest.approx((0.1, 0.1, 0.024))
    assert [each.kind for each in profile.sensors] == ["sonar", "generic"]
    assert profile.webots.motors == ("l", "r") and profile.webots.devices == ("nose", "side")


def test_the_stock_sensor_of_an_e_puck_converted_to_base_nodes(tmp_path):
    turn = "rotation -0.9777965 0.14818 0.148178 -1.593259"
    body = robot(WHEELS + f'E-puckDistanceSensor {{ {turn} name "ps0" }}')
    (sensor,) = robot_in_world(write(tmp_path / "w.wbt", body)).sensors
    assert (sensor.heading, sensor.tilt) == pytest.approx((-0.3008, 0.16), abs=1e-3)
    assert (sensor.name, sensor.kind, sensor.nothing) == ("ps0", "infra-red", 67.19)


def test_no_other_robot_is_swapped_in(tmp_path):
    assert robot_in_world(write(tmp_path / "w.wbt", ARENA)) is None
    with pytest.raises(InputError, match="line 2: Create cannot be modelled: no profile"):
        robot_in_world(write(tmp_path / "w.wbt", "Create { }"))
