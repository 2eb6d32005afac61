import json
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium import spaces
from PIL import Image

import pmbgnp
from pmbgnp.api.policy import arguments
from pmbgnp.common import workers
from pmbgnp.evolution.runs.layers import Layer
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.tasks.gym_spaces import FlatSpace
from tests.helpers import ROOT, new_search, seeds

pytestmark = pytest.mark.filterwarnings("ignore:This run learned nothing")
NESTED = spaces.Dict(
    arm=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.Box(-1, 1, (2, 2))]),
    count=spaces.Discrete(40, start=5),
    dials=spaces.MultiDiscrete([2, 9], start=[1, 3]),
    lamps=spaces.MultiBinary(2),
)


class Echo(gymnasium.Env):
    """Pays for repeating a part of what it shows. It checks every action."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    observation_space = NESTED
    action_space = spaces.Dict(say=spaces.Discrete(3, start=-1), turn=spaces.Box(-3, 4, (1,), int))

    def __init__(self, pay=1):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.shown = 0, int(self.np_random.integers(-1, 2))
        arm = self.shown, self.np_random.random((2, 2), np.float32)
        return {"arm": arm, "count": 7, "dials": np.array([2, 3]), "lamps": np.ones(2, "i1")}, {}

    def step(self, action):
        assert action["turn"].dtype == int and -3 <= action["turn"][0] <= 4
        time, reward = self.time + 1, self.pay * (action["say"] == self.shown)
        observation, self.time = self.reset()[0], time
        return observation, reward, False, time == 4, {}

    def render(self):
        assert self.render_mode == "rgb_array"
        return np.full((8, 8, 3), 50 * self.time, np.uint8)


def returns(policy, environment, count):
    totals = np.zeros(count)
    for seed in range(count):
        agent, (observation, _), over = policy.agent(environment), environment.reset(seed=seed), 0
        while not over:
            action = agent(observation)
            assert action in environment.action_space
            observation, reward, *ends, _ = environment.step(action)
            totals[seed], over = totals[seed] + reward, any(ends)
    return totals


def test_any_nesting_of_spaces_is_flattened_and_put_together_again():
    flat = FlatSpace(NESTED, "observation", 4)
    assert [slot.name for slot in flat.slots[:3]] == ["arm 0", "arm 1 0", "arm 1 1"]
    assert [len(slot.choices) for slot in flat.slots] == [3, 0, 0, 0, 0, 0, 2, 0, 2, 2]
    NESTED.seed(0)
    for sample in (NESTED.sample() for _ in range(20)):
        values = flat.flattened(sample)
        assert values[0] == sample["arm"][0] + 1 and values[5] == sample["count"]
        assert (again := flat.sample_of(values)) in NESTED
        assert np.array_equal(spaces.flatten(NESTED, again), spaces.flatten(NESTED, sample))


@pytest.mark.parametrize(("task", "keywords"), [(Echo(3), {}), (Echo, {"pay": 3})])
def test_an_object_or_its_maker_is_a_task_and_an_agent_plays_it(task, keywords):
    result = pmbgnp.evolve(task, keywords=keywords, evaluations=1200, threads=1)
    assert result.fitness == returns(result.policy, Echo(3), 10).mean() == 12
    assert result.policy.evaluate(task, trials=5)["fitness"] == 12
    with pytest.raises(pmbgnp.InputError, match="does not fit the observations"):
        result.policy.agent(gymnasium.make("CartPole-v1"))


def test_a_module_in_this_folder_takes_keywords_and_names(cli, refusal, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    shutil.copy(ROOT / "examples/t_maze.py", "a_maze.py")
    task, sets = "gym:a_maze:TMaze-v0", ["--set=keywords={length=0}", "--set=input_names=end,cue"]
    assert cli("evolve", task, *sets, "--evaluations=600", "--out=a", "--threads=1").status == 0
    assert json.loads(cli("evaluate", "a", "--task", task, "--json").out)["fitness"] == 1
    assert "if cue is" in str(pmbgnp.load("a")) and Path("a/plots/trial.png").exists()
    assert "no render mode" in refusal("show", "a", "--task", task, "--out=a.gif")
    assert "needs 2 names" in refusal("evolve", task, "--set=input_names=one")
    assert "'size'" in refusal("evolve", task, "--set=keywords={size=2}")


def test_show_films_every_step_of_a_short_episode(cli):
    gymnasium.register("Echo-v0", Echo)
    search = new_search(task="gym:Echo-v0")
    pmbgnp.Policy(search.task.policy_of(search.task.constant_programs())).save("p.json")
    assert cli("show", "p.json", "--out=p.gif").status == 0
    with Image.open("p.gif") as film:
        assert film.n_frames == 5


def test_other_processes_play_the_same_trials_and_end_with_the_task(monkeypatch):
    monkeypatch.setattr(workers, "SOLO_SECONDS", 0)
    settings = resolve([Layer("test", {"task": "gym:CartPole-v1"})])
    alone, shared = Search(settings, 1), Search(settings, 2)
    graphs = alone.algorithm.ask().graphs
    shared.task.score(graphs[:1], seeds(1))
    (worker,) = shared.task._crew._workers
    assert worker.ready.wait(60)
    wanted, scores = (each.task.score(graphs, seeds(3)) for each in (alone, shared))
    assert all(map(np.array_equal, wanted, scores)) and worker.process.poll() is None
    shared.task.close()
    assert not psutil.pid_exists(worker.process.pid)


class Camera(Echo):
    observation_space = spaces.Box(0, 255, (96, 96, 3), np.uint8)


class Reader(Echo):
    observation_space = spaces.Text(5)


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("gym:CartPol-v1", {}, "CartPole"),
        ("gym:Hopper-v3", {}, "mujoco"),
        (Camera, {}, "up to 250 numbers"),
        (Reader, {}, "not of Text"),
        (dict, {}, "not a dict"),
        (Echo(), {"keywords": {"pay": 2}}, "this one is made"),
        (Echo, {"keywords": {"pay": None}}, "only numbers, text"),
        (Echo, {"evaluations": 0, "algorithm": "gnp"}, "at least 1"),
    ],
)
def test_what_does_not_fit_is_named(task, settings, cause):
    with pytest.raises(pmbgnp.InputError, match=cause):
        pmbgnp.evolve(task, **settings)


def test_whole_number_actions_evolve_as_whole_numbers():
    gymnasium.register("Whole-v0", Echo)
    graphs = new_search(task="gym:Whole-v0").algorithm.ask().graphs
    assert (graphs["value"][graphs["function"] == 11] % 1 == 0).all()


def test_a_function_that_always_gives_the_same_environment_gets_copies():
    echo = Echo()
    task = resolve([arguments({"task": lambda: echo})]).build_task(1)
    assert task.environments.make() is not echo
