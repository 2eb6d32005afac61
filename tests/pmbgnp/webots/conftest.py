import json
import subprocess

import pytest

from tests.webots_stand_in.program import install


@pytest.fixture
def webots(cli, tmp_path, monkeypatch):
    """Installs the stand-in. Call it with options to get a function that plays a world."""
    program = install(tmp_path / "Webots home")
    monkeypatch.setenv("WEBOTS_HOME", str(program.parent))
    monkeypatch.setenv("DISPLAY", "none")

    def configure(**options):
        monkeypatch.setenv("STAND_IN", json.dumps({"log": str(tmp_path / "log.json"), **options}))
        return lambda world: subprocess.run(
            [program, world], capture_output=True, text=True, check=True
        )

    configure()
    return configure
