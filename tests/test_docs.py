"""The manual's links and generated parts. `make manual` runs its examples."""

import re
import tomllib

import pytest

from benchmarks.results import __main__ as results
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md"]


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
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
