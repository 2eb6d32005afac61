"""The player, in a real browser."""

from pathlib import Path

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

import pmbgnp
from pmbgnp.api.policy import arguments
from pmbgnp.evolution.runs.opening import task_of
from pmbgnp.reports import robot_view
from pmbgnp.reports.views import view_for
from pmbgnp.sim.mazes.maze import load_maze
from tests.browser import open_browser, set_screen
from tests.helpers import ROOT, blind_seeker

NAME = "</script><b id=mine>"
POLICY = pmbgnp.Policy(blind_seeker())
SETTINGS = {"mazes": [load_maze("cells-9", 1.5).document | {"name": NAME}]}


@pytest.fixture(scope="module")
def browser():
    with open_browser() as opened:
        yield opened


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path, policy = tmp_path_factory.mktemp("player") / "page.html", blind_seeker()
    task = task_of(policy, "test", [arguments(SETTINGS)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(robot_view, "REPORTED_TRIALS", 20)
        patch.setattr(robot_view, "WATCHED_TRIALS", 1)
        path.write_text(view_for(task)(task, policy).file("test", ".html"), "utf-8")
    return path


@pytest.fixture
def page(browser):
    """Opens a file, and gives a function that finds an element. No script may fail."""

    def find(selector):
        return browser.find_element("css selector", selector)

    def visit(path, width=1200):
        set_screen(browser, width, 800)
        browser.get(Path(path).resolve().as_uri())
        wait(browser, lambda: find("#player").get_attribute("aria-busy") == "false")
        return find

    yield visit
    assert browser.get_log("browser") == []


def wait(browser, condition):
    WebDriverWait(browser, 30, 0.02).until(lambda _: condition())


def step_of(find):
    return int(find("#scrub").get_attribute("value"))


def test_the_worst_trial_is_a_click_away_and_shows_each_steps_pose_and_rule(page, report):
    find, trace = page(report), POLICY.trace("worst", trials=20, **SETTINGS)
    assert len(trace["x"]) == 3000 and report.stat().st_size < 600_000
    find("#trials button:nth-child(2)").click()
    assert find("#caption").text == str(trace).splitlines()[-1] and NAME in find("#caption").text
    find("#touch").click()
    touch = trace["contact"].argmax() + 1
    assert step_of(find) == touch and "touching a wall" in find("#moment").text
    assert find("#rays").get_attribute("d")
    for key, step in (Keys.LEFT, touch - 1), (Keys.HOME, 0), (Keys.END + Keys.LEFT, 2999):
        find("#scrub").send_keys(key)
        place = find("#robot").get_attribute("transform").split("(")[1].split(")")[0].split()
        assert list(map(float, place)) == pytest.approx(
            [trace["x"][step], trace["y"][step]], abs=1e-4
        )
        rule = trace["rule"][step].split("; ")[-1]
        assert find("#rules [aria-current] span").text.removeprefix("else: ") == rule
        assert rule in find("#spoken").get_attribute("textContent")


def test_it_plays_pauses_and_steps_by_keyboard(browser, page, report):
    find = page(report)
    find("#scrub").send_keys(" ")
    wait(browser, lambda: step_of(find) > 2)
    find("#scrub").send_keys(" ", Keys.HOME, Keys.TAB * 3, Keys.ENTER * 2)
    assert browser.switch_to.active_element.accessible_name == "Step forward"
    find("#back").send_keys(" ")
    assert (step_of(find), find("#play").text) == (1, "Play")
    for each in browser.find_elements(
        "css selector", "#player :is(button, input, select, svg, ol)"
    ):
        assert each.accessible_name or not each.is_displayed()


def test_it_fits_a_phone_and_loads_nothing(browser, page, report):
    find = page(report, width=320)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 320
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    whole = find("#body").rect["width"]
    find("#close").click()
    assert find("#body").rect["width"] > 2 * whole and find("#scale").text == "10 cm"


@pytest.mark.parametrize(("name", "has_readings"), [("log.csv", True), ("result.json", False)])
def test_a_log_plays_to_its_end(cli, page, name, has_readings):
    logs = ROOT / "tests/stored/8ce877a/logs"
    cli("show", logs, "--log", logs / name)
    find = page("policy.html")
    find("#scrub").send_keys(Keys.END)
    assert find("#moment").text.endswith("the end") and find(".driven").get_attribute("d")
    assert bool(find("#sensed").get_attribute("d")) == has_readings
