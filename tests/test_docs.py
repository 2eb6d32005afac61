"""The manual's examples. Those of the tutorial run from the wheel, in .ci/wheel."""

import re
import shlex
import tomllib

import pytest
import typer

from benchmarks.results import __main__ as results
from pmbgnp.cli import app
from pmbgnp.evolution.runs.layers import read_layer
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.studies.plan import read_plan
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(
        f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@each_page
def test_commands_settings_and_links_exist(page, tmp_path):
    for line in re.findall("^pmbgnp .*", "\n".join(blocks(page, "sh")), re.MULTILINE):
        command, arguments = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context("pmbgnp", arguments)
    for text in blocks(page, "toml"):
        path = tmp_path / "example.toml"
        path.write_text(text)
        read_plan(str(path)) if "algorithms" in text else resolve([read_layer(path)])
    for name, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_results_page_is_made_from_the_stored_summaries():
    assert results.PAGE.read_text("utf-8") == results.page()


def test_every_setting_that_a_default_changes_is_among_the_departures():
    def settings(table):
        for key, value in table.items():
            yield from settings(value) if isinstance(value, dict) else [key]

    defaults = tomllib.loads((ROOT / "evolution/presets/default.toml").read_text("utf-8"))
    del defaults["racing-pmbgnp"], defaults["racing-pmbgnp refining-pmbgnp"]  # in no paper
    named = re.findall(r"`(\w+)", (ROOT / "docs/departures.md").read_text("utf-8"))
    assert set(settings(defaults)) - set(named) == set()
