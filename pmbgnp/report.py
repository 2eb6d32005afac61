"""Self-contained HTML pages about a policy and the run that made it."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from controllers.gnp_controller.runtime.documents import read_text
from controllers.gnp_controller.runtime.files import write_atomically
from controllers.gnp_controller.runtime.policy import Policy, load_policy
from evolution import run
from evolution.search import HISTORY_COLUMNS
from evolution.settings import Settings
from evolution.tasks.base import fresh_seeds
from pmbgnp.evaluation import combine, measure
from pmbgnp.figures import mazes as maze_figures
from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import IMAGE_FORMATS, render
from pmbgnp.figures.curve import learning_curve
from pmbgnp.figures.graph import FlowChart
from pmbgnp.listing import as_text
from sim.maze import HELD_OUT_MAZES, Maze, load_maze
from sim.presets import Conditions
from sim.simulator import Programs, Simulator

SHOW_FORMATS = (".html", ".gif", *IMAGE_FORMATS)
_TRIALS, _PATHS = 500, 2  # per maze: measured, and drawn

Groups = dict[str, Sequence[Maze]]  # mazes under a heading


def write_run_report(
    folder: Path, settings: Settings, summary: dict[str, Any], threads: int | None
) -> None:
    policy = load_policy(folder / run.POLICY)
    scale = policy.robot.maze_scale
    trained = [load_maze(reference, scale) for reference in settings.task.mazes]
    held_out = [load_maze(name, scale) for name in HELD_OUT_MAZES]
    unseen = [maze for maze in held_out if not any(maze.space == seen.space for seen in trained)]
    groups: Groups = {"unseen": unseen, "training": trained}
    conditions = settings.task.assessed()
    rows = read_text(folder / run.HISTORY).splitlines()[1:]
    history = np.array(
        [tuple(row.split(",")) for row in rows], [(name, float) for name in HISTORY_COLUMNS]
    )
    images = {
        "learning_curve.png": render(learning_curve(history, summary["fitness"])),
        **_images(policy, _tours(policy, groups, conditions, 0)),
    }
    for name, content in images.items():
        write_atomically(folder / run.PLOTS / name, content)
    facts = {
        "title": folder.resolve().name,
        "summary": summary,
        "settings": read_text(folder / run.SETTINGS),
    }
    page = _page(policy, groups, conditions, 0, threads, images, facts)
    write_atomically(folder / run.REPORT, page)


def show_policy(
    policy: Policy,
    title: str,
    mazes: Sequence[Maze],
    conditions: Conditions,
    seed: int,
    suffix: str,
) -> bytes | str:
    """The content of a file with one of the SHOW_FORMATS."""
    groups: Groups = {"": mazes}
    tours = _tours(policy, groups, conditions, seed)
    if suffix == ".gif":
        return animation(tours[0].maze, policy.robot, tours[0].trials[0])
    if suffix == ".html":
        return _page(
            policy, groups, conditions, seed, None, _images(policy, tours), {"title": title}
        )
    chart = FlowChart(policy)
    rows, columns = maze_figures.paths_size(tours, 2)
    widths = chart.size[0], 4.5 * columns
    figure = Figure(figsize=(sum(widths), max(chart.size[1], 4.9 * rows)))
    left, right = np.ravel(figure.subfigures(1, 2, width_ratios=widths))  # type: ignore[arg-type]
    chart.draw(left.add_axes((0, 0, 1, 1)))
    maze_figures.draw_paths(right, tours, rows, columns)
    return render(figure, suffix)


def _tours(
    policy: Policy, groups: Groups, conditions: Conditions, seed: int
) -> list[maze_figures.Tour]:
    rng = np.random.default_rng(seed)
    tours = []
    for group, mazes in groups.items():
        for maze in mazes:
            simulator = Simulator(policy.robot, [maze], conditions, threads=1)
            seeds = fresh_seeds(_PATHS if conditions.noisy else 1, rng)
            title = f"{maze.name} ({group})" if group else maze.name
            tours.append(
                maze_figures.Tour(maze, title, simulator.trace(Programs.of(policy), seeds)[0])
            )
    return tours


def _images(policy: Policy, tours: Sequence[maze_figures.Tour]) -> dict[str, bytes]:
    return {
        "paths.png": render(maze_figures.paths_figure(tours)),
        "graph.png": render(FlowChart(policy).figure()),
        "animation.gif": animation(tours[0].maze, policy.robot, tours[0].trials[0]),
    }


def _page(
    policy: Policy,
    groups: Groups,
    conditions: Conditions,
    seed: int,
    threads: int | None,
    images: dict[str, bytes],
    facts: dict[str, Any],
) -> str:
    trials = _TRIALS if conditions.noisy else 1
    rows = {
        group: measure(policy, mazes, conditions, trials, seed, threads)
        for group, mazes in groups.items()
        if mazes
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pmbgnp"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("report.html").render(
        **facts,
        robot=policy.robot.name,
        nodes=len(policy.reading_order()),
        rules=as_text(policy),
        trials=trials,
        steps=conditions.steps,
        rows=rows,
        totals={group: combine(measurements) for group, measurements in rows.items()},
        images={
            name: f"data:image/{Path(name).suffix[1:]};base64,{base64.b64encode(content).decode()}"
            for name, content in images.items()
        },
    )
