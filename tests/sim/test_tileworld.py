import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pmbgnp.controllers.gnp_controller.runtime.policy_file import parse_policy, policy_text
from pmbgnp.evolution.algorithms.settings import LayoutSettings
from pmbgnp.evolution.programs.layout import Layout
from pmbgnp.evolution.tasks.tileworld import SIGNATURE
from pmbgnp.sim.tileworld import board
from pmbgnp.sim.tileworld.rules import ACTIONS
from tests import tile_reference as reference
from tests.helpers import ROOT, finish, new_search, seeds

WORLD_1 = (ROOT / "sim/tileworld/worlds/1.txt").read_text()
GRID = "A.T.H\n.#...\n>.TH.\n"


@given(st.integers(0, 2**32))
def test_the_kernel_plays_like_the_slow_reference(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(4, 7, 2)
    letters = list("A>v<^"[: 1 + seed % 5] + "TH" * (1 + seed % 3) + "H##")
    cells = rng.permutation(letters + ["."] * (rows * columns - len(letters)))
    text = "\n".join(map("".join, cells.reshape(rows, columns)))
    task = new_search(task="tileworld", worlds=[1]).task
    task.worlds = board.parse_board(text).reshape(1)
    layout = Layout(SIGNATURE, LayoutSettings(judgment_nodes=8, processing_nodes=5), None)
    for graph in layout.graphs(layout.random_links(6, rng)).reshape(-1, 1):
        document = json.loads(policy_text(task.policy_of(graph)))
        fitness, taken = reference.play(text, document)
        program = task.program_of(parse_policy(document))
        scores = task.score(program, seeds(1))
        assert scores.fitness.item() == fitness
        assert {at: n for at, n in np.ndenumerate(scores.visits[0]) if n} == Counter(taken)
        (passages, lengths), _ = task.paths(program, seeds(1))
        recorded = [row["branch"][:n] for row, n in zip(passages, lengths, strict=True)]
        assert Counter(divmod(int(at), 5) for at in np.concatenate(recorded)) == Counter(taken)


def test_the_top_score_of_world_1_is_635():
    world = reference.World(WORLD_1)
    distances = [
        min(reference.distance(tile, hole) for hole in world.holes) for tile in world.tiles
    ]
    assert distances == [5, 2, 3]
    assert reference.might_drop(world, world.tiles[0], 15)
    assert not reference.might_drop(world, world.tiles[0], 14)
    episodes = new_search(task="tileworld", worlds=[1]).task.episodes(seeds(1))
    plans, earned = ("lfffffrffffffff", "rfrff", "rrffrfff"), 0
    for step in range(15):
        for plan in plans:
            episodes.step(np.array([["flr".find(plan[step : step + 1] or "s") % 4]], np.float32))
            earned += episodes.rewards[0]
    assert not episodes.running[0] and episodes.steps == 15
    assert 100 * earned + 3 * (60 - 15) == pytest.approx(635)
    assert ACTIONS == ("forward", "turn left", "turn right", "stay")


def test_the_ten_worlds_differ_only_in_their_three_tiles():
    grids = np.array([board.grid(board.load_board(name)) for name in board.SHIPPED_WORLDS])
    assert grids.shape == (10, 12, 12) and len(np.unique(grids, axis=0)) == 10
    assert ((grids == board.TILE).sum(axis=(1, 2)) == 3).all()
    assert len(np.unique(np.where(grids == board.TILE, board.FLOOR, grids), axis=0)) == 1


@pytest.mark.parametrize(("scatter", "moved"), [("tiles", {2}), ("tiles-and-holes", {2, 3})])
def test_scattering_moves_only_what_it_names(scatter, moved):
    task = new_search(task="tileworld", worlds=[1], scatter=scatter).task
    dealt = task.boards(seeds(20))
    before, after = (each["cells"][:, : 14 * board.STRIDE] for each in (task.worlds, dealt))
    assert (np.nonzero(after == board.TILE)[1] == dealt["tile_cell"][:, :3].ravel()).all()
    assert {kind for kind in range(1, 5) if ((before == kind) != (after == kind)).any()} == moved
    assert (np.sort(after) == np.sort(before)).all()
    assert (task.boards(seeds(20)[5:])["cells"] == dealt["cells"][5:]).all()


def test_the_default_drops_every_tile_of_world_1():
    search = new_search(task="tileworld", worlds=[1], evaluations=40_000)
    assert finish(search).estimate.fitness > 500 and search.solved_at


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + GRID.replace("\n", "\r\n"),
        "\n\n" + GRID.lower().replace("\n", "  \n\n"),
        "\n".join(map(",".join, GRID.split())),
        "\n".join(map("\t".join, GRID.split())) + "\n\t\t\t\t",
    ],
)
def test_a_grid_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "w.txt").write_text(saved, "utf-8", newline="")
    assert board.load_board(str(tmp_path / "w.txt")) == board.parse_board(GRID)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no grid"),
        ("My world\n" + GRID, "line 1 has 'M'"),
        (GRID + "..", "line 4 has 2 cells"),
        ("TH", "agents"),
        ("ATTH", "a hole (H) for each"),
        ("ATH" + "." * 58, "limit of 60"),
        ("A,,T,H\n.,,.,.", "empty cell"),
    ],
)
def test_a_malformed_grid_gets_one_line(refusal, text, cause):
    Path("w.txt").write_text(text)
    line = refusal("evolve", "tileworld", "--world", "w.txt")
    assert "w.txt" in line and cause in line


def test_a_run_on_a_users_world_resumes_and_its_policy_can_be_measured_and_shown(cli, refusal):
    Path("w.txt").write_text(GRID)
    assert cli("evolve", "tileworld", "--world=w.txt", "--evaluations=2000", "--out=a").status == 0
    Path("w.txt").rename("moved.txt")
    assert cli("resume", "a", "--evaluations=4000").status == 0
    summary = json.loads(Path("a/summary.json").read_text())
    measured = json.loads(cli("evaluate", "a", "--world=moved.txt", "--json").out)
    assert measured["fitness"] == summary["fitness"] > 300 and measured["tiles_dropped"] == 1
    with Image.open("a/plots/animation.gif") as gif:
        assert gif.n_frames > 2
    assert "forward, go to" in cli("show", "a", "--world=3", "--out=a.svg").out
    assert "not for a robot" in refusal("webots", "export", "a", "--out=project")
