import warnings

import pytest
import shapely

from pmbgnp.sim.mazes.wbt.reader import read_world
from tests.sim.mazes.worlds import write


@pytest.fixture
def world(tmp_path):
    """Reads a world's text into a maze document, with `warnings` and obstacles' `bounds` added."""

    def read(body, release="R2025a"):
        with warnings.catch_warnings(record=True, action="always") as caught:
            document = read_world(write(tmp_path / "worlds/w.wbt", body, release))
        bounds = [shapely.Polygon(outline).bounds for outline in document["obstacles"]]
        return document | {"bounds": bounds, "warnings": [str(each.message) for each in caught]}

    return read
