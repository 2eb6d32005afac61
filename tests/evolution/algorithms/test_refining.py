"""Each stage of refining does what the others cannot. The stages are made short."""

import io

import numpy as np
import pytest

import pmbgnp
from pmbgnp.api.policy import arguments
from pmbgnp.evolution.algorithms.refining import algorithm, editing, stage, tabling, tuning
from pmbgnp.evolution.algorithms.refining.edits import Editor
from pmbgnp.evolution.programs.sketches import Sketcher, size_of
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.definitions import signature_of
from tests.helpers import seeds, through_a_file

NUMBERS = [pmbgnp.Number(name, -1, 1) for name in "abc"]


@pytest.fixture(autouse=True)
def short_stages(monkeypatch):
    monkeypatch.setattr(algorithm, "_RACING_STEPS", 1)
    monkeypatch.setattr(editing, "_STAGE_STEPS", 1)
    monkeypatch.setattr(editing, "_ROUND_STEPS", (20, 20, 40))
    monkeypatch.setattr(stage, "_DUEL_STEPS", 1)
    monkeypatch.setattr(tabling, "_ROUND_STEPS", 300)
    monkeypatch.setattr(tuning, "_SAMPLE_STEPS", 1)


def drawn(output, pay, inputs=NUMBERS, **more):
    """A task that shows new random inputs in each step."""

    def act(state, outputs, rng):
        reward, state[:] = pay(outputs[0], *state), start(rng)
        return reward, False

    def start(rng):
        pairs = zip(inputs, rng.random(len(inputs)).tolist(), strict=True)
        return [
            int(u * len(each.options)) if hasattr(each, "options") else 2 * u - 1
            for each, u in pairs
        ]

    return pmbgnp.Task(
        "drawn", inputs=inputs, outputs=[output], start=start, sense=tuple, act=act, steps=8, **more
    )


def gain_task():
    return drawn(pmbgnp.Number("y", -3, 3), lambda y, a, b, c: -abs(y - 2 * a + b), pass_mark=-1)


def search_of(task, **settings):
    return Search(resolve([arguments({"task": task, **settings})]), 1)


def test_it_finds_a_short_sum_stops_by_itself_and_can_start_from_the_result(tmp_path):
    result = pmbgnp.evolve(gain_task(), patience_steps=8000, threads=1)
    (total,), (node,) = result.policy._stored.derived, result.policy._stored.nodes
    assert total.sources == (0, 1) and total.weights == pytest.approx((2, -1), abs=0.1)
    assert node.gains and result.fitness > -0.5 and "y = sum 1" in str(result.policy)
    result.policy.save(tmp_path / "p.json")
    search = search_of(gain_task(), from_policy=tmp_path / "p.json", algorithm="racing-pmbgnp")
    assert search.task.score(search.algorithm.ask().graphs[:1], seeds(20)).fitness.mean() > -0.5


def test_a_table_gives_each_of_many_cases_its_action():
    cases = [pmbgnp.Choice("case", list(map(str, range(60))))]
    task = drawn(
        pmbgnp.Choice("y", list("xyz")), lambda y, n: float(y == n**3 % 7 % 3), cases, pass_mark=8
    )
    result = pmbgnp.evolve(task, patience_steps=8000, threads=1)
    assert result.fitness == 8 and len(result.policy._stored.nodes) <= 4


def test_one_edit_can_add_memory():
    def act(state, outputs, rng):
        state[1] += 1
        return float(outputs[0] == state[0]), False

    flag = pmbgnp.Choice("flag", ["down", "up"])
    parts = {"start": lambda rng: [rng.integers(2), 0], "sense": lambda s: [s[0] * (s[1] == 0)]}
    search = search_of(
        pmbgnp.Task("recall", inputs=[flag], outputs=[flag], act=act, steps=6, **parts)
    )
    sketcher, rng = search.algorithm.sketcher, np.random.default_rng(0)
    edited = [Editor(sketcher, rng).edited([sketcher.action(1, 0, 0)]) for _ in range(40)]
    assert search.task.score(sketcher.graphs(edited), seeds(8)).fitness.min(axis=1).max() == 6


def test_any_edited_graph_does_as_a_stored_policy_what_it_did_in_training():
    inputs = [*NUMBERS, pmbgnp.Choice("sum 1", ["no", "yes"]), pmbgnp.Choice("e", list("xyz"))]
    search = search_of(drawn(pmbgnp.Number("y", 1, 3), lambda y, a, *_: y * a, inputs))
    task, sketcher = search.task, search.algorithm.sketcher
    editor, cells, sums = Editor(sketcher, np.random.default_rng(0)), [], 0
    for _ in range(150):
        cells = editor.edited(cells if 0 < size_of(cells) < 25 else [sketcher.action(5, 2, 0)])
        policy = through_a_file(task.policy_of(graph := sketcher.graphs([cells])))
        _, outputs, rewards = task.trace(policy, 0)
        for each in graph, task.program_of(policy), sketcher.graphs([sketcher.sketch(graph)]):
            assert task.score(each, np.zeros(1, np.uint64)).fitness == pytest.approx(rewards.sum())
        assert 1 <= outputs.min() <= outputs.max() <= 3
        sums += len(policy.derived)
    assert sums > 20


def test_a_search_restored_in_any_stage_goes_on_like_an_unbroken_one(monkeypatch):
    monkeypatch.setattr(tuning, "_WINDOW", 1)
    monkeypatch.setattr(tabling, "_ROUNDS", 2)
    flags = [pmbgnp.Choice(name, ["no", "yes"]) for name in "ab"]
    task = drawn(flags[0], lambda y, a, b: float(y == a ^ b), flags)
    unbroken, broken, stages = search_of(task), search_of(task), set()
    while unbroken.algorithm.state.turn < 8:
        assert unbroken.advance() and broken.advance()
        if (
            stage_now := type(unbroken.algorithm.stage)
        ) not in stages or broken.generations % 4 == 0:
            np.savez(file := io.BytesIO(), allow_pickle=False, **broken.save())
            broken = search_of(task)
            broken.restore(np.load(io.BytesIO(file.getvalue())))
        stages.add(stage_now)
    assert broken.history == unbroken.history and len(stages) == 8


def test_rounding_keeps_a_threshold_that_is_far_from_zero():
    sketcher = Sketcher(signature_of([pmbgnp.Number("pressure", 1013, 1014)], NUMBERS))
    cells = [sketcher.test(0, 2 * 1013.374, [1, 1]), sketcher.action(1, 0, 0)]
    cells[0].weights *= 2
    assert sketcher.graphs([cells])["value"][0, 0] == 1013.37
