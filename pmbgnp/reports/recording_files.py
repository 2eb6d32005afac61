"""The files that show single trials of a robot."""

from collections.abc import Sequence

from pmbgnp.figures.animation import animation
from pmbgnp.figures.canvas import IMAGE_FORMATS, render
from pmbgnp.figures.paths import paths_figure
from pmbgnp.machines.running import shares_of
from pmbgnp.recordings.recording import Recording
from pmbgnp.reports.listing import machine_as_text
from pmbgnp.reports.pages import page
from pmbgnp.reports.player import player_values
from pmbgnp.reports.spreadsheets import csv_text

FILE_TYPES = (".html", ".csv", ".gif", *IMAGE_FORMATS)


def recording_text(recording: Recording, raw: bool = False) -> str:
    """Give the rules with their shares in one trial, and how that went."""
    name = recording.name
    line = f"{name[0].upper()}{name[1:]}: {recording.outcome}."
    if not recording.decisions:
        return line
    machine, _, firings = recording.decisions
    return f"{machine_as_text(machine, shares_of(machine, firings), raw)}\n\n{line}"


def recording_file(recordings: Sequence[Recording], title: str, suffix: str) -> bytes | str:
    """Give a page or a picture with all these trials, or the table or animation of the first."""
    first = recordings[0]
    if suffix == ".html":
        player = player_values({each.name: each for each in recordings})
        return page("recordings.html", {}, title=title, player=player)
    if suffix == ".csv":
        columns = first.columns()
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return csv_text(list(columns), ([it if it == it else "" for it in row] for row in rows))
    if suffix == ".gif":
        return animation(first.maze, first.robot, first.frames, first.style)
    return render(paths_figure([each.tour for each in recordings], first.style), suffix)
