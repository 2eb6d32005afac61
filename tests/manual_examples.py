"""Runs every example in the manual, as `make manual`. It is too slow to be part of `make test`.

A page's blocks run in order, in a folder that holds a user's `mine.wbt`, `track.png` and the
examples. Budgets are cut, Webots is the stand-in, and PORT is a virtual Khepera. A block of data
is saved as `mine.toml`, `mine.json` or `mine.txt`, and a `text` block is the last command's output.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import pmbgnp
from pmbgnp.khepera import calibration
from tests.helpers import ROOT
from tests.test_docs import PAGES
from tests.webots_stand_in.program import install

BUDGET = 2_000
# The last of two equal flags counts.
CUTS = {
    "evolve": f"--evaluations {BUDGET}",
    "evolve gym:": "--evaluations 200",
    "evaluate": "--trials 4",
    "study run": "--runs 2 --evaluations 400 --workers 1",
    "webots run": "--trials 1 --set steps=40",
    "khepera check": "--seconds 0",
    "khepera run": "--duration 0.5",
}
# What CI has already run, by the time that it comes here, does nothing.
MAKE = {"make demo": "pmbgnp evolve", "make test": "pmbgnp --version"}
# The command that reads a block of data, by the first of these that the block holds.
READERS = {
    "algorithms =": "study run {} --out study-{}",
    "algorithm =": "evolve --config {}",
    '"nodes"': "export {} --out policy-{}.py",
    '"sensors"': "evolve --robot {}",
    '"arena"': "maze show {}",
    '"floor"': "maze show {}",
    "o---o": "maze show {}",
    "T.H": "evolve tileworld --world {}",
}
MY_WORLD = """#VRML_SIM R2025a utf8
WorldInfo { basicTimeStep 16 }
RectangleArena { floorSize 1 1 }
SolidBox { translation 0 0.2 0.05 size 0.3 0.1 0.1 }
E-puck { translation -0.3 -0.44 0 }
"""


def blocks(page):
    return re.findall(
        r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


class Reader:
    """Someone who types in a page's examples."""

    def __init__(self, cli, stack):
        self.cli, self.stack, self.home = cli, stack, Path.cwd()
        self.names, self.port, self.output, self.files = {}, "", "", 0

    def follow(self, language, text):
        os.chdir(self.home)
        if language == "sh":
            for line in text.splitlines():
                self.enter(line)
        elif language == "python":
            exec(text, self.names)
        elif language == "text":
            assert " ".join(text.split()) in " ".join(self.output.split()), self.output
        else:
            assert language in ("toml", "json", "txt"), f"nothing runs a block of {language!r}"
            Path(f"mine.{language}").write_text(text, "utf-8")
            command = next(command for mark, command in READERS.items() if mark in text)
            self.files += 1
            self.enter("pmbgnp " + command.format(f"mine.{language}", self.files))

    def enter(self, line):
        line = MAKE.get(line.partition("#")[0].strip(), line).replace("PORT", self.port)
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*arguments)
            return
        assert program == "pmbgnp", f"nothing runs {line!r}"
        if arguments[:2] == ["khepera", "virtual"]:
            self.start_robot(arguments)
            return
        for start, flags in CUTS.items():
            if " ".join(arguments).startswith(start):
                arguments += flags.split()
        result = self.cli(*arguments)
        assert result.status == 0, f"{line}\n{result.err}"
        self.output = result.out

    def start_robot(self, arguments):
        command = [sys.executable, "-m", "pmbgnp", *arguments]
        robot = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.stack.enter_context(robot)
        self.stack.callback(robot.terminate)
        self.port = robot.stdout.readline().split()[-1]


@pytest.fixture
def reader(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    Path("mine.wbt").write_text(MY_WORLD)
    track = Image.new("L", (400, 300), 255)
    ImageDraw.Draw(track).ellipse((40, 40, 360, 260), outline=0, width=5)
    track.save("track.png")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("WEBOTS_HOME", str(install(tmp_path / "webots").parent))
    monkeypatch.setenv("DISPLAY", "none")

    # Calibration runs in real time, and takes two minutes in full.
    monkeypatch.setattr(calibration, "GAPS", (0.004, 0.04))
    monkeypatch.setattr(calibration, "_TURNING_SPEED", 20)
    monkeypatch.setattr(calibration, "_BACKING_SPEED", 10)
    evolve = pmbgnp.evolve
    monkeypatch.setattr(
        pmbgnp, "evolve", lambda *task, **more: evolve(*task, **{"evaluations": BUDGET, **more})
    )
    with ExitStack() as stack:
        yield Reader(cli, stack)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.stem)
def test_every_example_runs(page, reader):
    for language, text in blocks(page):
        reader.follow(language, text)
