"""What commands do when the disk fills, or when something that they read ends early."""

import errno
import io
import os
import pickle
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from pmbgnp.cli import khepera
from pmbgnp.rules import models

TABLE = "a,b\n" + "".join(f"{row % 3},{row // 2 % 3}\n" for row in range(60))


@pytest.mark.parametrize("out", ["mined", "mined.json"])
@pytest.mark.parametrize(
    "command",
    ["rules mine t.csv --target b --folds 0", "traffic mine t.csv --steps 1"],
    ids=["rules", "traffic"],
)
def test_mining_can_be_tried_again_after_a_full_disk(cli, refusal, monkeypatch, command, out):
    def room_for_one_file(descriptor):
        if list(Path().rglob("*.json")):
            raise OSError(errno.ENOSPC, "No space left on device")

    def files():
        return sorted(path.suffix for path in Path().rglob("*") if path.is_file())

    Path("t.csv").write_text(TABLE)
    arguments = *command.split(), "--out", out
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", room_for_one_file)
        failed = cli(*arguments)
    assert failed.status == 1 and "No space" in failed.err
    assert files() == [".csv"]
    assert cli(*arguments).status == 0
    assert "would be overwritten" in refusal(*arguments)
    assert files() == [".csv", ".html", ".json"]


def test_an_unanswered_prompt_is_the_input_ending(cli, monkeypatch):
    robot = SimpleNamespace(dialect=SimpleNamespace(models=["khepera1"], readings=8))
    monkeypatch.setattr(khepera, "connected", lambda *_: nullcontext(robot))
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    result = cli("khepera", "calibrate", "--port", "unused")
    assert (result.status, result.err.strip()) == (1, "error: the input ended")


def test_a_file_that_ends_early_is_not_the_input_ending(cli, monkeypatch):
    monkeypatch.setattr(models, "load", lambda *_: pickle.loads(b""))
    with pytest.raises(EOFError):
        cli("rules", "predict", "model.json", "t.csv")
