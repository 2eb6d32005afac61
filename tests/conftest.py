import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

from pmbgnp.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pmbgnp", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture
def refusal(cli):
    """Runs a command that must be refused in one line, and returns that line."""

    def run(*arguments):
        result = cli(*arguments)
        assert (result.status, result.out) == (2, "")
        (line,) = result.err.splitlines()
        return line

    return run
