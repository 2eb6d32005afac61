"""Users' own worlds: what a copy holds, and the policy at work in it."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from pmbgnp.sim.mazes.wbt.profiles import robot_in_world
from tests.helpers import save, shared
from tests.pmbgnp.webots.helpers import PLAIN_TRIAL, RESULT, bouncer, needs_shell, read, replay

pytestmark = needs_shell
HEAD = """#VRML_SIM R2025a utf8
EXTERNPROTO "https://example.org/E-puck.proto"
"""
ROOM = "WorldInfo { basicTimeStep 10 }\nRectangleArena { floorSize 0.6 0.6 }\n"
FIELDS = 'controller "gnp_controller"', 'controllerArgs "--plan=plan.json"'
TURNED = "rotation 1 0 0 -1.5708"
WORLDS = {
    "z up": f"{HEAD}{ROOM}E-puck {{ rotation 0 0 -1 2 }}",
    "y up": f'{HEAD}WorldInfo {{ coordinateSystem "NUE" }}\n'
    f"RectangleArena {{ translation 1 0.5 2 {TURNED} floorSize 0.6 0.4 }}\n"
    f"E-puck {{ translation 1 0.5 2 {TURNED} synchronization FALSE }}",
    "built with y up": "#VRML_SIM R2019a utf8\nWorldInfo { }\n"
    "RectangleArena { translation 1 0 2 floorSize 0.6 0.4 }\n"
    "E-puck { translation 1 0 2 rotation 0 1 0 1 }",
}


def write(name, content=""):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode("latin-1"))
    return path


def export(cli, world, robot="e-puck"):
    result = cli("webots", "export", bouncer(robot), "--world", world, "--out", "p")
    assert result.status == 0, result.err
    return Path("p/worlds", Path(world).name).read_bytes().decode("latin-1")


def assert_alike(cli, policy, *flags):
    scores = replay(cli, policy, "--trials=12", *PLAIN_TRIAL, "--out=p", *flags)
    assert scores["webots"]["fitness"] == pytest.approx(scores["simulator"]["fitness"], abs=0.07)
    assert scores["webots"]["fitness"] > 0.1
    # What the controller recorded is where the stand-in had the robot.
    end = read(RESULT)["trials"][-1]["path"][-1][:2]
    assert end == pytest.approx(read("log.json")["path"][-2], abs=1e-4)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("E-puck {}", "E-puck {{ {} {} }}"),
        ("E-puck {\r\n}\r\n", "E-puck {{\r\n  {}\r\n  {}\r\n}}\r\n"),
        ('E-puck { # controller "\xe9" }\n}', 'E-puck {{ # controller "\xe9" }}\n  {}\n  {}\n}}'),
        (
            'E-puck { controllerArgs [\n"a" "]"\n]\tname "\xc3\xa9" controller "<extern>" }',
            'E-puck {{ {1}\tname "\xc3\xa9" {0} }}',
        ),
    ],
)
def test_only_the_controller_fields_change(cli, before, after):
    rest = f'\xef\xbb\xbf{HEAD}{ROOM}Robot {{ controller "boss" supervisor TRUE }}\n'
    assert export(cli, write("mine.wbt", rest + before)) == rest + after.format(*FIELDS)


def test_what_a_world_refers_to_is_copied_to_the_same_places(cli):
    proto = """#VRML_SIM R2025a utf8
PROTO Lamp [ ] { Solid { translation 0 0 2 children CadShape { url "meshes/lamp.obj" } } }"""
    kept = {
        "protos/Lamp.proto": proto,
        "protos/meshes/lamp.obj": "mtllib lamp.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        "protos/meshes/lamp.mtl": "map_Kd ../shade.png\n",
        "protos/shade.png": "\x89",
        "worlds/textures/my floor.JPG": "\xff",
        "controllers/boss/boss": "",
        "controllers/boss/data/laps.txt": "",
        "plugins/robot_windows/panel/panel.html": "",
    }
    for name, content in (kept | {"controllers/old/old.py": "", "worlds/unused.png": ""}).items():
        write(f"mine/{name}", content)
    Path("mine/controllers/boss/boss").chmod(0o755)
    world = f"""{HEAD}EXTERNPROTO "../protos/Lamp.proto"\n{ROOM}Lamp {{ }} # "unused.png"
Shape {{ appearance Appearance {{ texture ImageTexture {{
  url [ "textures/my floor.JPG" "gone.png" "https://example.org/a.png" ] }} }} }}
Robot {{ controller "boss" window "panel" }} E-puck {{ controller "old" }}"""
    with pytest.warns(UserWarning, match="gone.png is missing"):
        export(cli, write("mine/worlds/lab.wbt", world))
    files = [path for path in Path("p").rglob("*") if path.is_file()]
    copied = {
        path.relative_to("p").as_posix(): path.read_bytes().decode("latin-1")
        for path in files
        if "gnp_controller" not in path.parts and path.name != "lab.wbt"
    }
    assert copied == kept and os.access("p/controllers/boss/boss", os.X_OK)


@pytest.mark.parametrize(
    ("body", "flags", "message"),
    [
        ("Pioneer3dx { }", (), "another size than pioneer3dx; make a policy for it with: pmbgnp"),
        ("E-puck { kinematic TRUE }", (), "takes 0.63 s to reach full speed"),
        ("", (), "has no robot"),
        ("Create { }", (), "cannot be modelled"),
        ("E-puck { }", ("--maze", "room"), "leave out --maze"),
        ('E-puck { } Background { topUrl "../../sky.png" }', (), "outside its project"),
        ("Mine { }", (), "its PROTO offers no field controller"),
    ],
)
def test_a_world_that_cannot_take_the_policy_is_refused(refusal, body, flags, message):
    write("sky.png")
    write("mine/protos/Mine.proto", f"{HEAD}PROTO Mine [ ] {{ E-puck {{ }} }}")
    world = write("mine/worlds/lab.wbt", HEAD + ROOM + body)
    line = refusal("webots", "export", bouncer("e-puck"), "--world", world, "--out", "p", *flags)
    assert message in line and not Path("p").exists()


def test_the_users_own_project_is_not_overwritten(refusal):
    world = write("mine/worlds/lab.wbt", WORLDS["z up"])
    line = refusal("webots", "export", bouncer("e-puck"), "--world", world, "--out", "mine")
    assert "exists" in line and world.read_text() == WORLDS["z up"]


@pytest.mark.parametrize("name", ["y up", "built with y up"])
def test_a_policy_scores_in_a_world_as_in_the_simulator(cli, webots, name):
    assert_alike(cli, bouncer("e-puck"), "--world", write("mine.wbt", WORLDS[name]))
    assert "synchronization FALSE" not in Path("p/worlds/mine.wbt").read_text()


def test_a_robot_that_is_built_in_the_file(cli, refusal, webots):
    """Its profile is written as a Robot node, which is then read as a user's own."""
    document = robot_in_world(write("stock.wbt", WORLDS["z up"])).to_document()
    model = {"motors": ['port "1"', "starboard"], "directions": [1, -1], "wheel_radius": 0.015}
    save(Path("robot.json"), document | {"webots": model | {"origin_height": 0.02}})
    cli("webots", "export", bouncer("robot.json"), "--maze", "room", "--out", "mine")
    world = Path("mine/worlds/room.wbt")
    robot = robot_in_world(world)
    assert robot.webots.motors == ('port "1"', "starboard") and robot.webots.directions == (1, -1)
    assert (robot.radius, robot.track, robot.speed_unit) == pytest.approx((0.037, 0.055, 0.01256))
    assert_alike(cli, bouncer(robot), "--world", world)
    write("wide.wbt", re.sub(r"(0 -?0\.0)275 ", r"\g<1>33 ", world.read_text()))
    line = refusal("webots", "export", "mine.json", "--world", "wide.wbt", "--out", "q")
    assert "body or wheels differ" in line


def test_a_real_y_up_robot_that_is_built_in_the_file(cli, webots):
    world = shared("worlds/custom_robot_walls_nue_r2020a.wbt")
    assert_alike(cli, bouncer(robot_in_world(world)), "--world", world, "--set=steps=10")


def test_a_run_is_exported_into_the_world_that_it_was_evolved_in(cli, webots):
    world = write("mine.wbt", WORLDS["y up"])
    assert cli("evolve", "--maze", world, "--evaluations", 100, "--out", "run").status == 0
    world.unlink()
    assert "policy drives e-puck" in cli("webots", "export", "run", "--out", "p").out
    assert Path("p/worlds/mine.wbt").read_text().startswith(WORLDS["y up"][:-1])
    bouncer("e-puck", RESULT.with_name("policy.json"))
    webots(steps=100)("p/worlds/mine.wbt")  # with no supervisor
    path = np.array(read("log.json")["path"])
    assert np.ptp(path[:, 0]) > 0.2 and not RESULT.exists()
    shutil.copy("run/policy.json", "bare.json")
    assert cli("webots", "export", "bare.json", "--out", "q").status == 0
    assert "DEF ROBOT E-puck" in Path("q/worlds/mine.wbt").read_text()
