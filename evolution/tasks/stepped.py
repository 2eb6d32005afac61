"""A task that is given as three functions: a user's own, or a Gymnasium environment."""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from pmbgnp.common.cores import available_cores
from pmbgnp.common.workers import Crew
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy
from pmbgnp.evolution.programs.conversion import table_of
from pmbgnp.evolution.programs.graphs import Floats, Graphs
from pmbgnp.evolution.tasks import definitions
from pmbgnp.evolution.tasks.base import Context, Estimate, GraphTask, Scores, Seeds, fresh_seeds
from pmbgnp.evolution.tasks.playing import Played, Player, new_state
from pmbgnp.evolution.tasks.settings import TaskSettings
from pmbgnp.sim.paths import PASSAGES_A_STEP, Episodes, Paths

# An assessment plays batches until its error is this share of its mean, or it has cost too much.
_BATCH, _PRECISION, _MOST_TRIALS, _MOST_STEPS = 200, 0.01, 20_000, 300_000
_STEPS_HELD = 1_000_000  # at most, of trials that are played before they are summed up


class SteppedTask(GraphTask):
    distinct_trials, has_success, score_unit = None, False, None

    def __init__(
        self, settings: TaskSettings, context: Context, definition: definitions.Task
    ) -> None:
        super().__init__(settings, context)
        self._definition = definition
        self.signature = definitions.signature_of(definition.inputs, definition.outputs)
        self.path_capacity = definition.steps * PASSAGES_A_STEP
        self.most_steps, self.pass_mark = definition.steps, definition.pass_mark
        self._compiled = is_jitted(definition.sense) and is_jitted(definition.act)
        first = [float(each.signal.first_value) for each in self.signature.actions]
        cores = 1 if self._compiled else context.threads or available_cores()
        self._crew = Crew(Player(definition, first, self._compiled), cores)

    def close(self) -> None:
        self._crew.close()

    def _trials(self, graphs: Graphs, seeds: Seeds) -> Iterator[tuple[int, int, Played]]:
        """Yield each graph's number, each seed's, and what happens in their trial."""
        tables = [table_of(graph, self.signature, not self._compiled) for graph in graphs]
        # Each seed's trials begin at another graph, so that no process gets all of one graph's.
        turns = product(range(len(seeds)), range(len(graphs)))
        pairs = ((trial, (trial + turn) % len(graphs)) for trial, turn in turns)
        while batch := list(islice(pairs, min(5_000, max(64, _STEPS_HELD // self.most_steps)))):
            played = self._crew.map([(tables[index], int(seeds[trial])) for trial, index in batch])
            for (trial, index), each in zip(batch, played, strict=True):
                yield index, trial, each

    def trace(self, policy: StoredPolicy, seed: int) -> tuple[Floats, Floats, Floats]:
        """Play one trial, and give its inputs, outputs and rewards, with a row for each step."""
        task, rng, control = self._definition, np.random.default_rng(seed), policy.controller()
        state, rows = new_state(task, rng), []
        for _ in range(task.steps):
            outputs = list(map(float, control(inputs := list(task.sense(state)))))
            reward, done = task.act(state, np.array(outputs) if self._compiled else outputs, rng)
            rows.append((inputs, outputs, reward))
            if done:
                break
        seen, chosen, rewards = (np.array(column, float) for column in zip(*rows, strict=True))
        return seen, chosen, rewards

    def score(self, graphs: Graphs, seeds: Seeds, counting: bool = True) -> Scores:
        fitness, steps = np.empty((len(graphs), len(seeds))), 0
        visits = np.zeros(graphs["links"].shape, np.int64)
        for index, trial, (passed, _, rewards) in self._trials(graphs, seeds):
            fitness[index, trial] = rewards.sum()
            if counting:
                np.add.at(visits[index].reshape(-1), passed, 1)
            steps += len(rewards)
        return Scores(fitness, visits, steps)

    def paths(self, graphs: Graphs, seeds: Seeds) -> tuple[Paths, int]:
        paths, steps = Paths.blank(len(graphs) * len(seeds), self._definition.steps), 0
        for index, trial, (passed, ends, rewards) in self._trials(graphs, seeds):
            episode = index * len(seeds) + trial
            row = paths.passages[episode, : len(passed)]
            row["branch"] = passed[: len(row)] + index * graphs["links"][0].size
            row["reward"] = np.bincount(ends - 1, rewards)[: len(row)]
            paths.lengths[episode], steps = len(passed), steps + len(rewards)
        return paths, steps

    def episodes(self, seeds: Seeds) -> Episodes:
        return _Episodes(self._definition, seeds, self._compiled)

    def estimate_fitness(self, graph: Graphs, rng: np.random.Generator) -> Estimate:
        returns, steps = np.zeros(0), 0
        while True:
            scores = self.score(graph, fresh_seeds(_BATCH, rng), counting=False)
            returns, steps = np.append(returns, scores.fitness), steps + scores.steps
            estimate = Estimate.of(returns)
            precise = estimate.standard_error <= _PRECISION * abs(estimate.fitness)
            if precise or len(returns) >= _MOST_TRIALS or steps >= _MOST_STEPS:
                return estimate


class _Episodes:
    agents = 1

    def __init__(self, task: definitions.Task, seeds: Seeds, compiled: bool) -> None:
        self._task, self._compiled = task, compiled
        self._rngs = list(map(np.random.default_rng, seeds))
        self._states = [new_state(task, rng) for rng in self._rngs]
        self.inputs = np.array(list(map(task.sense, self._states)), np.float32)
        self.rewards = np.zeros(len(seeds), np.float32)
        self.running = np.ones(len(seeds), np.bool_)
        self.steps = self._time = 0

    def step(self, outputs: NDArray[np.float32]) -> None:
        self._time += 1
        self.rewards[:] = 0
        chosen = outputs.astype(float) if self._compiled else outputs.tolist()
        for row in np.flatnonzero(self.running):
            self.rewards[row], done = self._task.act(
                self._states[row], chosen[row], self._rngs[row]
            )
            self.running[row] = not done and self._time < self._task.steps
            if self.running[row]:
                self.inputs[row] = self._task.sense(self._states[row])
            self.steps += 1
