import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import pmbgnp
from pmbgnp.evolution.runs.registry import ALGORITHMS
from pmbgnp.evolution.studies import jobs
from pmbgnp.evolution.studies.plan import read_plan
from tests.helpers import ROOT, new_search, seeds

INPUTS = [pmbgnp.Number("x", -1, 1), pmbgnp.Choice("light", ["red", "amber", "green"])]
OUTPUTS = [pmbgnp.Choice("pedal", ["brake", "go"])]


def right_pedal(x, light):
    return int(light == 2 or (light == 1 and x >= 0))


def act(state, outputs, rng):
    reward = float(outputs[0] == right_pedal(*state))
    state[:] = rng.uniform(-1, 1), rng.integers(3)
    return reward, False


def crossing(**changes):
    parts = {"start": lambda rng: [0.0, 0], "sense": tuple, "act": act, "steps": 12}
    return pmbgnp.Task("crossing", **{"inputs": INPUTS, "outputs": OUTPUTS} | parts | changes)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_learns_a_task_in_plain_python(algorithm):
    result = pmbgnp.evolve(crossing(), algorithm=algorithm, evaluations=4000)
    assert result.fitness > 9  # of 12, where one fixed pedal gets 6.5


@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "gnp"])
def test_the_last_of_many_inputs_and_outputs_can_be_used(algorithm):
    inputs, outputs = ([pmbgnp.Number(f"{name}{n}", 0, 1) for n in range(60)] for name in "xy")
    graphs = pmbgnp.Optimizer(inputs, outputs, algorithm=algorithm)._algorithm.ask().graphs
    assert set(graphs["function"][0]) == set(range(120))


def test_a_policy_can_be_saved_loaded_run_and_drawn_without_its_task(tmp_path):
    result = pmbgnp.evolve(crossing(), evaluations=np.int64(6000), algorithm="gp")
    result.policy.save(tmp_path / "p.json")
    policy = pmbgnp.load(tmp_path / "p.json")
    cases = [(x, light) for x in (-0.5, 0.5) for light in range(3)]
    assert [policy.controller()(case) for case in cases] == [(right_pedal(*c),) for c in cases]
    assert "light is" in str(policy) == str(result.policy)
    assert policy.draw()._repr_png_().startswith(b"\x89PNG")  # what a notebook shows
    assert policy.evaluate(crossing(), trials=50)["fitness"] == result.fitness == 12
    assert result.history["evaluations"][-1] <= result.evaluations <= 6000
    with pytest.raises(pmbgnp.InputError, match="pass that object again"):
        policy.evaluate()
    with pytest.raises(ValueError, match="number of one"):
        policy.controller()((0, 3))


def test_the_example_wall_follower_is_the_same_through_python(cli):
    policy = pmbgnp.load("example")
    printed = json.loads(cli("evaluate", "example", "--maze=room", "--trials=20", "--json").out)
    assert policy.evaluate(mazes="room", trials=20)["fitness"] == printed["fitness"]
    environment, control = gymnasium.make("pmbgnp.gym:Khepera-v0", steps=300), policy.controller()
    (readings, _), rewards, over = environment.reset(seed=1), [], False
    while not over:
        readings, reward, _, over, _ = environment.step(np.divide(control(1023 * readings), 10))
        rewards.append(reward)
    assert len(rewards) == 300 and np.mean(rewards[150:]) > 0.5


def test_a_callback_can_stop_a_run_which_then_resumes_to_the_unbroken_result(tmp_path):
    seen = []

    def watch(progress):
        seen.append(progress)
        return progress.generation == 2 and progress.policy.task == "python:crossing"

    stopped = pmbgnp.evolve(crossing(), evaluations=1500, out=tmp_path, callback=watch)
    assert [each.generation for each in seen] == [1, 2] and stopped.evaluations < 500
    resumed, unbroken = (
        pmbgnp.resume(tmp_path, crossing()),
        pmbgnp.evolve(crossing(), evaluations=1500),
    )
    assert (str(resumed.policy), resumed.fitness) == (str(unbroken.policy), unbroken.fitness)


def test_a_reward_may_be_a_function_which_resuming_needs_again(tmp_path):
    def backwards(left, right, readings, contact):
        return -(left + right) / 20

    values = {"reward": backwards, "mazes": "room", "preset": "standard", "steps": 20}
    result = pmbgnp.evolve(evaluations=6000, out=tmp_path, **values)
    assert result.policy.evaluate(**values)["fitness"] > 0.8
    with pytest.raises(pmbgnp.InputError, match="pass that object again"):
        pmbgnp.resume(tmp_path, evaluations=7000)
    assert pmbgnp.resume(tmp_path, reward=backwards, evaluations=7000).fitness > 0.8


@pytest.mark.parametrize("algorithm", ["racing-pmbgnp", "gnp", "edp"])
def test_ask_and_tell(algorithm):
    optimizer = pmbgnp.Optimizer(INPUTS, OUTPUTS, algorithm=algorithm)
    cases = [(x, light) for light in (0, 2, 1) for x in (-0.5, 0.5)]

    def score(control, seed):
        order = np.random.default_rng(seed).permutation(cases)
        return sum(control(case) == (right_pedal(*case),) for case in order)

    while optimizer.evaluations < 5000:
        optimizer.tell([score(*trial) for trial in optimizer.ask()])
    assert np.mean([score(optimizer.best.controller(), seed) for seed in range(20)]) > 5.5
    optimizer.ask()
    with pytest.raises(pmbgnp.InputError, match="finite scores"):
        optimizer.tell([1])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"inputs": []}, "1 to 250 inputs"),
        ({"inputs": ["x"]}, "pmbgnp.Number"),
        ({"inputs": INPUTS[:1] * 2}, "a name of its own"),
        ({"outputs": [pmbgnp.Number("y", 1, 1)]}, "low must be under high"),
        ({"outputs": [pmbgnp.Choice("y", "ab")]}, "a list of 2"),
        ({"act": lambda *_: (np.nan, True)}, "not a finite number"),
    ],
)
def test_a_mistake_in_a_task_is_named(changes, cause):
    with pytest.raises(pmbgnp.InputError, match=cause):
        pmbgnp.evolve(crossing(**changes))


@pytest.mark.filterwarnings("ignore:(?s).*reflected list")
def test_a_compiled_task_by_name_works_in_runs_and_studies(cli, refusal, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    shutil.copy(ROOT / "examples/parking.py", "parking.py")
    assert "nothing named 'tusk'" in refusal("evolve", "parking:tusk")
    assert "no module 'barking'" in refusal("evolve", "barking:task")
    assert "not a pmbgnp.Task" in refusal("evolve", "parking:np")
    compiled = new_search(task="parking:task")
    graphs = compiled.algorithm.ask().graphs
    expected = compiled.task.score(graphs, seeds(2))
    compiled.task._crew._work = replace(compiled.task._crew._work, compiled=False)
    assert np.allclose(compiled.task.score(graphs, seeds(2)).fitness, expected.fitness)
    assert cli("evolve", "parking:task", "--evaluations=1000", "--out=a").status == 0
    assert "--task parking:task" in refusal("evaluate", "a")
    assert json.loads(cli("evaluate", "a", "--task=parking:task", "--json").out)["fitness"] > 50
    assert "no module 'barking'" in refusal("evolve", "barking:task", "--config=a/settings.toml")
    Path("s.toml").write_text('algorithms = ["gp"]\ntasks = ["parking:task"]\nevaluations = 500')
    planned = read_plan("s.toml")
    Path("parking.py").unlink()
    assert cli("resume", "a", "--evaluations=1500", "--task=parking:task").status == 0
    (cell,) = planned.study.cells
    job = jobs.Job(cell.key, 0, cell.settings, planned.files[cell.key], jobs.release())
    assert jobs.perform(job)[0].fitness > 30


def test_sarsa_takes_as_many_thresholds_as_fit():
    search = new_search(task="gym:Acrobot-v1", algorithm="sarsa")
    assert search.algorithm.state.q.shape == (4**6, 3)


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_a_gymnasium_policy_earns_in_the_environment_what_was_reported(name):
    result = pmbgnp.evolve(f"GYM:{name}", evaluations=150)
    environment, returns = gymnasium.make(name), np.zeros(30)
    for seed in range(30):
        (observation, _), over = environment.reset(seed=seed), False
        agent = result.policy.agent(environment)
        while not over:
            observation, reward, *ends, _ = environment.step(agent(observation))
            returns[seed], over = returns[seed] + reward, any(ends)
    assert result.fitness == pytest.approx(returns.mean(), abs=0.8 * returns.std() + 1)


TEMPLATE = {"cart": {"trail": []}}


class Shallow:
    def __init__(self, trail):
        self.trail = trail

    def copy(self):
        return Shallow(self.trail)


@pytest.mark.parametrize(
    ("start", "trail"),
    [
        (lambda rng: [[]], lambda state: state[0]),
        (lambda rng: TEMPLATE, lambda state: state["cart"]["trail"]),
        (lambda rng: Shallow([]), lambda state: state.trail),
        (lambda rng: SimpleNamespace(trail=[]), lambda state: state.trail),
    ],
)
def test_every_trial_starts_afresh_however_its_state_is_nested(start, trail):
    def count(state, outputs, rng):
        trail(state).append(0)
        return len(trail(state)), False

    task = crossing(start=start, sense=lambda state: (0, 0), act=count, steps=3)
    for algorithm in "gnp", "sarsa":
        with pytest.warns(UserWarning, match="learned nothing"):
            result = pmbgnp.evolve(task, algorithm=algorithm, evaluations=400)
        assert {result.fitness, *result.history["best"], *result.history["mean"]} == {1 + 2 + 3}


def test_a_noisy_result_is_measured_closely_and_only_real_learning_counts():
    def gamble(state, outputs, rng):
        return (1 if rng.random() < 0.47 else -1), True

    with pytest.warns(UserWarning, match="learned nothing.*try more evaluations"):
        result = pmbgnp.evolve(crossing(act=gamble), evaluations=500)
    assert result.standard_error == pytest.approx(0.007, abs=0.001)
    assert result.fitness == pytest.approx(-0.06, abs=0.025)
    assert pmbgnp.evolve(crossing(), evaluations=2000).remark == ""
