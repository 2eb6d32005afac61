import shutil

import pytest

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.files import companion_files
from pmbgnp.sim.mazes.maze import load_maze
from tests.sim.mazes.worlds import ARENA, write

PANEL = """PROTO Panel [
  field SFVec3f translation 0 0 0.05
  field SFVec3f size 0.4 0.02 0.1
  field SFString{"a", "b"} name "a"
  field SFNode{PBRAppearance{}, Appearance{}} paint PBRAppearance { baseColor 0 0 1 }
] {
  Solid {
    translation IS translation
    children [ DEF S Shape { appearance IS paint geometry Box { size IS size } } ]
    boundingObject USE S
  }
}"""
PAIR = """EXTERNPROTO "parts/Panel.proto"
PROTO Pair [ field SFVec3f first 0.2 0.02 0.1  field MFNode extra [] ] {
  Pose { translation 1 0 0 children [
    Panel { size IS first } Panel { translation 0 0.5 0.05 } Group { children IS extra } ] }
}"""
DECLARED = 'EXTERNPROTO "../protos/Pair.proto"\n'


@pytest.fixture
def protos(tmp_path):
    write(tmp_path / "protos/parts/Panel.proto", PANEL)
    write(tmp_path / "protos/Pair.proto", PAIR)
    return tmp_path / "protos"


@pytest.mark.parametrize("declared", [DECLARED, ""])
def test_protos_nest_and_keep_their_defaults(world, protos, declared):
    maze = world(declared + ARENA + "Pair { extra [ Pair { first 0.1 0.1 0.1 } ] }")
    expected = [(0.9, -0.01), (0.8, 0.49), (1.95, -0.05), (1.8, 0.49)]
    assert [bounds[:2] for bounds in maze["bounds"]] == expected
    assert maze["obstacle_reflectivity"] == [0.2] * 4 and not maze["warnings"]


def test_a_copy_beside_its_companions_is_the_same_maze(tmp_path, protos):
    write(protos / "Unused.proto", PANEL)
    path = write(tmp_path / "worlds/w.wbt", DECLARED + ARENA + "Pair { }")
    files = companion_files(path)
    assert [file.name for file in files] == ["Pair.proto", "Panel.proto"]
    (copy := tmp_path / "run/inputs/1").mkdir(parents=True)
    for file in path, *files:
        shutil.copy(file, copy)
    assert load_maze(str(copy / "w.wbt")).space == load_maze(str(path)).space


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("PROTO Odd [ ] { Solid { translation %<= 1 >% 0 0 } }", "Odd.proto holds a script"),
        ("PROTO Odd [ ] { %{ local a = '\"' }% Solid { } }", "Odd.proto holds a script"),
        ("PROTO Odd [ ] { Box { size %<= fields.a.value * 2 >% 1 1 } }", "holds a script"),
        ("PROTO Odd [ ] { Solid {", "Odd.proto: line 2: the file ends too soon"),
        (None, "Odd.proto is missing"),
    ],
)
def test_a_proto_that_cannot_be_filled_in_is_unread(world, protos, text, reason):
    if text:
        write(protos / "Odd.proto", text)
    maze = world(f'EXTERNPROTO "../protos/Odd.proto" {ARENA} Odd {{ translation 9 0 3 }}')
    (unread,) = maze["unread"]
    assert reason in unread["reason"] and unread["places"] == [[9, 0, 0]]


def test_a_rule_names_a_local_proto_as_the_world_does(tmp_path, protos):
    path = write(tmp_path / "worlds/w.wbt", ARENA + "Pair { }")
    assert len(load_maze(str(path), objects=["Pair=ignore"]).walls()) == 4


def test_an_address_is_not_taken_for_a_local_file_of_its_name(world, protos):
    maze = world(f'EXTERNPROTO "https://example.org/Pair.proto" {ARENA} Pair {{ }}')
    assert not maze["obstacles"] and maze["unread"][0]["kind"] == "Pair"


@pytest.mark.parametrize("insert", ["%<= fields.{} >%", "%{{=fields.{}}}%"])
def test_a_template_that_only_inserts_fields_is_filled_in(world, protos, insert):
    size = f".1 {insert.format('length.value')} {insert.format('other.value.y')}"
    fields = "field SFFloat length 1 field SFVec3f other 0 2 0"
    write(
        protos / "Bar.proto",
        f"PROTO Bar [ {fields} ] {{ Shape {{ geometry Box {{ size {size} }} }} }}",
    )
    assert world("Bar { length .4 }")["bounds"] == [(-0.05, -0.2, 0.05, 0.2)]
    with pytest.raises(InputError, match="only stand in the body of a PROTO"):
        world(f"Wall {{ size {size} }}")


def test_a_scripted_copy_of_a_stock_proto_keeps_its_own_defaults(world, protos):
    write(protos / "Wall.proto", "PROTO Wall [ field SFVec3f size .2 .4 .1 ] { %< >% }")
    assert world("Wall { }")["bounds"] == [(-0.1, -0.2, 0.1, 0.2)]


@pytest.mark.parametrize(
    ("count", "copies", "last", "cause"),
    [
        (2, 1, "P0 { }", "P0.proto is built from itself"),
        (21, 1, "", "deeper than the limit of 20"),
        (12, 9, "", "more nodes than the limit"),
    ],
)
def test_protos_past_the_limits_are_refused(world, protos, monkeypatch, count, copies, last, cause):
    monkeypatch.setattr("pmbgnp.sim.mazes.wbt.protos.MAX_NODES", 5000)
    for number in range(count):
        inner = f"P{number + 1} {{ }} " * copies if number < count - 1 else last
        body = f"PROTO P{number} [ ] {{ Group {{ children [ {inner} ] }} }}"
        write(protos / f"P{number}.proto", body)
    with pytest.raises(InputError, match=cause):
        world("P0 { }")
