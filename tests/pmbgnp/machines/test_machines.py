import random
import re
from dataclasses import replace
from itertools import product

import pytest

import pmbgnp
from pmbgnp.controllers.gnp_controller.runtime.curves import reading_at
from pmbgnp.controllers.gnp_controller.runtime.derived import Derived
from pmbgnp.controllers.gnp_controller.runtime.policy import (
    WHEEL_SIGNALS,
    Node,
    Signal,
    StoredPolicy,
    sensor_signals,
)
from pmbgnp.controllers.gnp_controller.runtime.robot import load_robot
from pmbgnp.figures.graph import MAX_DRAWN_RULES, StateChart
from pmbgnp.machines.machine import machine_of
from pmbgnp.machines.running import replay, shares_of
from pmbgnp.machines.words import MachineWords
from pmbgnp.reports.listing import as_text
from tests.pmbgnp.random_graphs import GOAL, any_poses, any_rows, any_task, by_runtime, with_graph

INPUTS = (Signal("a", 0, 2), Signal("b", 0, 2), Signal("c", 0, 2, ("x", "y", "z")))
SMALL = StoredPolicy("t", INPUTS, (Derived("most", "max", (0, 1), (1, 1)),), WHEEL_SIGNALS)
POINTS = [(a, b, c, max(a, b)) for a, b, c in product(range(3), repeat=3)]


def test_a_machine_gives_its_graphs_outputs_and_says_by_which_rules():
    for seed in range(100, 120):
        rng = random.Random(seed)
        policy, given = any_task(rng, rng.randint(1, 40), seed % 2), (any_rows(rng), any_poses(rng))
        machine = machine_of(policy)
        firings, rules = replay(machine, *given, GOAL), MachineWords(machine).rules()
        assert [each.outputs for each in firings] == by_runtime(policy, *given), seed
        fired = [rules[number] for each in firings for number in each.rules]
        assert [rule.state for rule in fired] == [1, *(rule.next for rule in fired[:-1])]
        shares = zip(rules, shares_of(machine, firings), strict=True)
        assert sum(share for rule, share in shares if not rule.hands_over) == pytest.approx(1)


def ends(states, state, point):
    """Give the outputs that a step sets, and the next state."""
    for cases, (sets, onward, at_once) in states[state]:
        if not cases or any(all(c.holds(point[c.input]) for c in case) for case in cases):
            later, onward = ends(states, onward, point) if at_once else ((), onward)
            return frozenset(dict((*sets, *later)).items()), onward
    return None


def lessened(rules):
    """Give each list that lacks one rule, case or comparison."""
    for at, rule in enumerate(rules[:-1]):
        yield rules[:at] + rules[at + 1 :]
        for case in rule.cases:
            others = tuple(each for each in rule.cases if each != case)
            looser = [(*others, tuple(c for c in case if c != gone)) for gone in case]
            for cases in looser + [others] * bool(others):
                yield (*rules[:at], rule._replace(cases=cases), *rules[at + 1 :])


def test_every_rule_comparison_and_state_matters():
    def acts(states):
        return [tuple(ends(states, at, point) for point in POINTS) for at in range(len(states))]

    for seed in range(40):
        states = machine_of(with_graph(SMALL, random.Random(seed), 12, [1, 2], [0, 1])).states
        wanted = acts(states)
        assert len(set(wanted)) == len(states), seed
        for at, rules in enumerate(states):
            for fewer in lessened(rules):
                assert acts((*states[:at], fewer, *states[at + 1 :])) != wanted, seed


def test_the_text_does_what_the_graph_does():
    def holds(test, point):
        test = re.sub(r"(\w+)( >= \d) but", r"\1\2 and \1", test)
        test = re.sub(r"is( not)? ([xyz/]+)", r"\1 in '\2'", test)
        return eval(
            test,
            dict(zip(("a", "b", "most"), point[:2] + point[3:], strict=True))
            | {"c": "xyz"[point[2]]},
        )

    for seed in range(15):
        rng = random.Random(seed)
        policy, points = with_graph(SMALL, rng, 14, [1, 2], [0, 1]), rng.choices(POINTS, k=60)
        _, *parts = re.split(r"^(\d+):", as_text(policy), flags=re.MULTILINE)
        states, at, wheels = dict(zip(parts[::2], parts[1::2], strict=True)), "1", [0, 0]
        for point, wanted in zip(points, by_runtime(policy, [p[:3] for p in points]), strict=True):
            rule = ""
            while "go to" not in rule:
                for rule in re.split("[\n;]", states[at]):
                    if not (test := re.search("if (.*):", rule)) or holds(test[1], point):
                        break
                for wheel, speed in re.findall(r"(\w+) wheel = (\d)", rule):
                    wheels[wheel == "right"] = int(speed)
                at = rule.split()[-1]
            assert tuple(wheels) == wanted, seed


def test_the_example_is_short_and_each_line_is_a_whole_move():
    policy = pmbgnp.load("example")
    text, raw = str(policy), policy.text(raw=True)
    assert len(text.splitlines()) <= 16 and "wheel" not in text and "spin left, go to" in text
    assert re.search(r"within \d+ mm \[>= \d+\]", raw) and "(-10, 10)" in raw


def test_thresholds_are_in_units_that_people_use():
    robot = load_robot("e-puck")
    derived = (
        Derived("bearing", "goal_bearing"),
        Derived("distance", "goal_distance"),
        Derived("least", "lowest", (12,), (1,)),
        Derived("lost", "sum", (12, 13), (1, -1)),
    )
    bare = StoredPolicy("t", sensor_signals(robot, True), derived, WHEEL_SIGNALS, made_for=robot)
    moves = Node(1, 5, (0,), sets=((0, 2), (1, 10))), Node(2, 5, (0,), sets=((0, 10), (1, 10)))
    for input, threshold, yes, no in [
        (0, reading_at(robot.sensors[0].curve, 0.025), "ps0 within 25 mm", "ps0 beyond 25 mm"),
        (0, 10, "ps0 >= 10", "ps0 < 10"),
        (9, reading_at(robot.ground[1].curve, 0.4), "gs1 light (over 40%", "gs1 dark (under 40%"),
        (11, 20, "bearing over 20° left", "bearing not over 20° left"),
        (11, -20, "bearing not over 20° right", "bearing over 20° right"),
        (11, 0, "bearing to the left", "bearing to the right"),
        (14, 0.05, "lost at least 50 mm", "lost under 50 mm"),
    ]:
        policy = replace(bare, nodes=(Node(0, 0, (1, 2), input, threshold), *moves))
        first = MachineWords(machine_of(policy)).rules()[0]
        assert first.test.startswith({"forward": yes, "arc left (2, 10)": no}[first.move])


def test_a_large_machine_is_drawn_by_its_busiest_states():
    ring = [Node(at, 5, ((at + 1) % 200,), sets=((0, at / 20), (1, 0))) for at in range(200)]
    shares = [0.0] * 199 + [1.0]
    rules = MachineWords(machine_of(replace(SMALL, nodes=tuple(ring)))).rules(shares)
    axes = StateChart(rules).figure().axes[0]
    texts = {text.get_text() for text in axes.texts}
    assert {"State 200", "100%", f"{200 - MAX_DRAWN_RULES} more rules are not drawn"} <= texts
    widths = sorted(line.get_linewidth() for line in axes.lines)
    assert widths[-1] > 5 * widths[-2]
