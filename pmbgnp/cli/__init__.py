"""The `pmbgnp` command. Commands import what they need when they run, to keep start-up short."""

import os
import sys
import traceback
import warnings
from typing import Annotated, NoReturn

import typer

from pmbgnp.cli import (
    catalogue,
    export,
    khepera,
    mazes,
    policies,
    rules,
    runs,
    studies,
    traffic,
    webots,
)
from pmbgnp.common.errors import InputError, one_line

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
maze_app = typer.Typer(help="Work with mazes.", rich_markup_mode=None)
webots_app = typer.Typer(help="Replay policies in Webots.", rich_markup_mode=None)
khepera_app = typer.Typer(help="Drive a physical Khepera.", rich_markup_mode=None)
study_app = typer.Typer(help="Compare algorithms over many runs.", rich_markup_mode=None)
rules_app = typer.Typer(help="Mine rules from a table, and predict.", rich_markup_mode=None)
traffic_app = typer.Typer(help="Simulate and predict road traffic.", rich_markup_mode=None)

app.command()(runs.evolve)
app.command()(runs.resume)
app.command()(policies.evaluate)
app.command()(policies.show)
app.command()(export.export)
app.command("list")(catalogue.list_names)
app.add_typer(maze_app, name="maze")
maze_app.command()(mazes.show)
maze_app.command()(mazes.convert)
app.add_typer(webots_app, name="webots")
webots_app.command()(webots.export)
webots_app.command()(webots.run)
webots_app.command()(webots.check)
app.add_typer(khepera_app, name="khepera")
khepera_app.command()(khepera.check)
khepera_app.command()(khepera.calibrate)
khepera_app.command()(khepera.run)
khepera_app.command()(khepera.export)
khepera_app.command()(khepera.virtual)
app.add_typer(study_app, name="study")
study_app.command()(studies.run)
study_app.command()(studies.report)
app.add_typer(rules_app, name="rules")
rules_app.command()(rules.mine)
rules_app.command()(rules.validate)
rules_app.command()(rules.predict)
app.add_typer(traffic_app, name="traffic")
traffic_app.command()(traffic.simulate)
traffic_app.command()(traffic.mine)
traffic_app.command()(traffic.predict)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Evolve small, readable robot controllers. Start with: pmbgnp evolve"""
    if version:
        from importlib import metadata

        print(f"pmbgnp {metadata.version('pmbgnp')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs its idle threads
    warnings.formatwarning = lambda message, *_, **__: f"warning: {one_line(message)}\n"
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="pmbgnp", standalone_mode=False))
    except InputError as error:
        _fail(error, 2)
    except typer.TyperException as error:
        _fail(error.format_message(), 2)
    except typer.Abort as abort:  # Typer turns every EOFError into this
        if abort.__cause__ and not _came_from_a_prompt(abort.__cause__):
            raise abort.__cause__ from None
        _fail("the input ended", 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 1)


def _came_from_a_prompt(error: BaseException) -> bool:
    """Tell whether a command raised the error itself.

    Commands call `input`, and leave files to others.
    """
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return bool(frame.f_globals.get("__package__") == __package__)


def _fail(cause: object, status: int) -> NoReturn:
    print(f"error: {one_line(cause)}", file=sys.stderr)
    sys.exit(status)
