import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageOps

from pmbgnp.common.errors import InputError
from pmbgnp.sim.mazes.files import companion_files
from pmbgnp.sim.mazes.maze import load_maze, parse_maze
from pmbgnp.sim.mazes.tracing.finder import find_line

TURN = np.linspace(0, math.tau, 193)
OVAL = np.column_stack([200 + 140 * np.cos(TURN), 150 + 100 * np.sin(TURN)])
EIGHT = np.column_stack([200 + 160 * np.cos(TURN), 150 + 70 * np.sin(2 * TURN)])
ZIGZAG = np.array([[30, 260], [90, 260], [130, 40], [200, 220], [200, 40], [360, 40]])
EDGE = np.array([[8, 8], [392, 8], [392, 292], [8, 292], [8, 8]])
ELL = np.array([[40, 40], [40, 260], [200, 260]])


def drawing(*lines, extra=lambda pen: None, width=8):
    image = Image.new("L", (400, 300), 255)
    pen = ImageDraw.Draw(image)
    for line in lines:
        pen.line(np.ravel(line).tolist(), 0, width, "curve")
    extra(pen)
    return image


def clutter(pen):
    pen.rectangle((2, 2, 397, 297), outline=0, width=8)
    pen.text((110, 120), "ROBO CUP", 0, font_size=38)
    pen.ellipse((20, 20, 70, 70), 0)
    pen.rectangle((183, 33, 217, 67), 0)


def squared_paper(pen):
    for at in range(25, 400, 25):
        pen.line((at, 0, at, 300), 0)
        pen.line((0, at, 400, at), 0)


def as_jpeg(image):
    image.save(file := io.BytesIO(), "JPEG", quality=10)
    return Image.open(file)


def speckled(image):
    flipped = np.random.default_rng(0).random((300, 400)) < 0.02
    return Image.fromarray(np.where(flipped, ~np.asarray(image), image))


PICTURES = {
    "light on dark": (ImageOps.invert(drawing(OVAL)), OVAL),
    "a poor JPEG": (as_jpeg(drawing(EIGHT)), EIGHT),
    "specks": (speckled(drawing(OVAL, width=12)), OVAL),
    "a frame, words, a logo and a start square": (drawing(OVAL, extra=clutter), OVAL),
    "a dark surround": (
        drawing(OVAL, extra=lambda p: p.rectangle((0, 0, 399, 299), None, 0, 30)),
        OVAL,
    ),
    "squared paper": (drawing(OVAL, extra=squared_paper), OVAL),
    "dashes": (drawing(*(OVAL[at : at + 9] for at in range(0, 192, 12))), OVAL),
    "branches": (drawing(OVAL, [200, 50, 380, 50], [200, 250, 200, 170], [40, 150, 80, 150]), OVAL),
    "a short cut": (drawing(OVAL, [200, 50, 200, 250]), OVAL),
    "hairpins": (drawing(ZIGZAG), ZIGZAG),
    "a track along the edge": (drawing(EDGE), EDGE),
}


@pytest.mark.parametrize("name", PICTURES)
def test_the_line_is_found(name):
    image, points = PICTURES[name]
    line, truth = find_line(np.asarray(image)), shapely.linestrings(points)
    assert line.closed == (points is not ZIGZAG)
    assert line.length == pytest.approx(
        truth.length, rel=0.03 if line.closed else 0.12
    )  # tips are cut
    assert shapely.distance(shapely.points(line.points), truth).max() < 5
    assert line.width == pytest.approx(12 if name == "specks" else 8, abs=1)
    assert (line.shade > line.floor_shade) == (name == "light on dark")


def test_the_line_goes_straight_on_at_a_crossing():
    steps = np.diff(find_line(np.asarray(drawing(EIGHT))).points[::4] @ [1, 1j])
    assert abs(np.angle(steps[1:] / steps[:-1]).sum()) < 1  # a loop that does not cross turns 6.28


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (drawing(), "all of about one shade"),
        (ImageOps.colorize(drawing(OVAL), "red", "white"), "see only the red"),
        (drawing(extra=lambda pen: pen.ellipse((100, 50, 300, 250), 0)), "has no line"),
        (drawing(extra=lambda pen: pen.text((30, 90), "Sample", 0, font_size=60)), "has no line"),
        (Image.effect_noise((300, 300), 90), "has no line"),
        (Image.new("1", (1, 1)), "has no line"),
        (Image.new("1", (9000, 9000)), "more pixels than the limit"),
    ],
)
def test_an_image_with_no_line_gets_one_line(refusal, image, cause):
    image.save("track.png")
    line = refusal("maze", "show", "track.png")
    assert "track.png" in line and cause in line


def ink_on_nothing(image, colour):
    sheet = Image.new("RGBA", image.size, colour)
    sheet.putalpha(ImageOps.invert(image))
    return sheet


def test_an_image_is_the_same_place_however_it_was_saved(tmp_path):
    image, turned = drawing(ELL), Image.Exif()
    turned[0x0112] = 6
    image.convert("P").save(tmp_path / "palette.BMP")
    image.convert("CMYK").save(tmp_path / "print.jpeg")
    image.rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=turned)
    Image.fromarray(np.asarray(image).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    image.resize((1200, 900)).save(tmp_path / "large.png")
    for colour in "black", "white":
        ink_on_nothing(image, colour).save(tmp_path / f"{colour}.png")
    for path in tmp_path.iterdir():
        line = load_maze(str(path), line=True).floor.line
        ends = np.array(sorted(line.points[[0, -1]].tolist()))
        assert ends == pytest.approx(np.array([[0.1, 0.65], [0.5, 0.1]]), abs=0.02), path
        assert line.width == pytest.approx(0.02, rel=0.02)


def test_a_maze_file_sets_an_images_size_and_its_document_needs_no_file(cli):
    drawing(OVAL).save("track.png")
    floor = {"image": "C:\\pictures\\track.png", "size": [2, 3], "origin": [-1, 0]}
    Path("lab.json").write_text(json.dumps({"floor": floor, "goal": [0, 1]}))
    assert companion_files(Path("lab.json")) == [Path("track.png")]
    assert "Line: closed" in cli("maze", "show", "lab.json").out
    maze = load_maze("lab.json")
    Path("track.png").unlink()
    assert parse_maze(json.loads(json.dumps(maze.document)), source="lab.json") == maze
    assert maze.floor.bounds == pytest.approx((-1, 0, 1, 3))
    doubled = parse_maze(maze.document | {"scale": 2}).floor.line.points
    assert shapely.multipoints(doubled).bounds == pytest.approx((-1.4, 1, 1.4, 5), abs=0.03)
    with pytest.raises(InputError, match=r"track\.png is missing"):
        load_maze("lab.json")
    with pytest.raises(InputError, match="only a maze file may name an image"):
        parse_maze({"floor": {"image": "track.png", "size": 1}})
