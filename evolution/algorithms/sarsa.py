"""Tabular Sarsa with an ε-greedy policy (Eq. 4.2), the baseline of thesis 5.4.3.

A generation is a batch of episodes that share the table and advance together, since the simulators
run trials side by side. The greedy policy is scored before each batch, and the best ones are kept.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms import base
from pmbgnp.evolution.algorithms.base import Algorithm, Generation
from pmbgnp.evolution.algorithms.problems import EpisodeProblem
from pmbgnp.evolution.algorithms.settings import ActionSettings, Count, Share, Trials
from pmbgnp.evolution.models.q_table import NO_STATE, QTable, learn_and_choose
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.programs.layout import levels_of
from pmbgnp.evolution.programs.trees import action_graph, actions_of
from pmbgnp.evolution.tasks.base import Scores, fresh_seeds

MAX_JUDGMENTS = 8_000  # in the tree of all states, so that any policy fits a policy file


class SarsaSettings(ActionSettings, frozen=True, kw_only=True):
    inputs: tuple[Annotated[int, Meta(ge=0)], ...] = ()  # those that make the state; empty: usual
    sarsa_rate: Share = 0.1  # α
    discount: Share = 0.9  # γ
    exploration: Share = 0.1  # ε
    first_value: Annotated[float, Meta(ge=-1e6, le=1e6)] = 0.0  # of Q
    episodes: Count = 256  # in a batch
    trials: Trials = 32  # of the greedy policy, where trials differ


@dataclass
class SarsaState:
    q: Floats
    leaders: Ints  # greedy policies, best first: an action for each state
    leader_scores: Floats


class Sarsa(Algorithm[SarsaSettings, SarsaState]):
    task: EpisodeProblem
    settings_type = SarsaSettings
    needs = ("episodes",)

    def _start(self) -> SarsaState:
        settings, signature = self.settings, self.task.signature
        self.own_trials = settings.episodes
        inputs = sorted(set(settings.inputs or signature.key_inputs)) or range(
            len(signature.inputs)
        )
        if inputs[-1] >= len(signature.inputs):
            raise InputError(f"inputs must be from 0 to {len(signature.inputs) - 1}")
        levels = levels_of(signature.inputs, settings.thresholds, "thresholds")
        # Of the task's own levels, which come most useful first, take as many as fit.
        for kept in [None] if settings.thresholds else range(max(map(len, levels)), 0, -1):
            states = self._cut_inputs({index: levels[index] for index in inputs}, kept)
            if self._judgments <= MAX_JUDGMENTS:
                break
        else:
            raise InputError(f"{states:,} states are too many; set fewer inputs or thresholds")
        self._actions = actions_of(signature, settings.action_levels, whole=True)
        ties = 1e-9 * self.rng.random((states, len(self._actions)))
        return SarsaState(settings.first_value + ties, np.zeros((0, states), int), np.zeros(0))

    def _cut_inputs(self, levels: dict[int, tuple[float, ...]], kept: int | None) -> int:
        """Set where each input is cut, and count the judgments. Returns the number of states."""
        states, self._judgments = 1, 1  # node 0 is kept for the root
        self._cuts: dict[int, list[float]] = {}
        for index, values in levels.items():
            named = bool(self.task.signature.inputs[index].choices)
            cuts = self._cuts[index] = sorted(set(values[1:] if named else values[:kept]))
            self._judgments += states * (1 if named else len(cuts))
            states *= len(cuts) + 1
        return states

    def candidates(self) -> Graphs:
        return self._graphs(self.state.leaders) if len(self.state.leaders) else self._ask()[0]

    def _ask(self) -> tuple[Graphs, int]:
        return self._graphs(self.state.q.argmax(axis=1)[None]), self.settings.trials

    def _tell(self, scores: Scores) -> Generation:
        state, fitness = self.state, float(scores.fitness.mean())
        candidate_scores = np.append(state.leader_scores, fitness)
        kept = base.best_first(candidate_scores)[: base.CANDIDATES]
        state.leaders = np.vstack([state.leaders, state.q.argmax(axis=1)])[kept]
        state.leader_scores = candidate_scores[kept]
        self._play()
        return Generation(fitness, fitness)

    def _table(self) -> QTable:
        sizes = [len(cuts) + 1 for cuts in self._cuts.values()]
        tests = [
            (index, cut, math.prod(sizes[place + 1 :]))
            for place, (index, cuts) in enumerate(self._cuts.items())
            for cut in cuts
        ]
        inputs, cuts, steps = np.array(tests).T
        actions = np.array(self._actions, np.float32)[..., 1].copy()
        q, inputs, cuts = self.state.q, inputs.astype(np.uint32), cuts.astype(np.float32)
        return QTable(q, q.argmax(axis=1), inputs, cuts, steps.astype(int), actions)

    def _play(self) -> None:
        settings, table = self.settings, self._table()
        episodes = self.task.episodes(fresh_seeds(settings.episodes, self.rng))
        rows, agents = len(episodes.running), episodes.agents
        last, rewards = np.full((agents, rows, 2), NO_STATE), np.zeros((agents, rows), np.float32)
        outputs = np.zeros((rows, table.actions.shape[1]), np.float32)
        rates = settings.sarsa_rate, settings.discount, settings.exploration
        agent, idle = 0, 0
        while idle < agents:  # at the end, each agent learns from its last move
            seen = episodes.inputs, episodes.running, last[agent], rewards[agent]
            learn_and_choose(table, *seen, self.rng.random(rows), rates, outputs)
            if episodes.running.any():
                episodes.step(outputs)
                rewards[agent] = episodes.rewards
            else:
                idle += 1
            agent = (agent + 1) % agents
        self.own_steps += episodes.steps

    def _graphs(self, policies: Ints) -> Graphs:
        """Give decision trees, with equal subtrees merged and needless judgments left out."""
        blank, entries = action_graph(self.task.signature, self._actions, self._judgments)
        graphs = np.repeat(blank, len(policies))
        for graph, policy in zip(graphs, policies, strict=True):
            self._next_node, targets = 1, entries[policy]
            for index, cuts in reversed(self._cuts.items()):
                by_answer = targets.reshape(-1, len(cuts) + 1)
                if self.task.signature.inputs[index].choices:
                    targets = self._judge(graph, index, 0, by_answer)
                    continue
                targets = by_answer[:, -1]
                for below, cut in reversed(list(enumerate(cuts))):
                    sides = np.stack([by_answer[:, below], targets], 1)
                    targets = self._judge(graph, index, cut, sides)
            for field in ("function", "value", "time", "links"):
                graph[field][0] = graph[field][targets[0]]
        return graphs

    def _judge(self, graph: Any, function: int, value: float, targets: Ints) -> Ints:
        """Give for each row of targets a node that chooses among them, or their one target."""
        differ = (targets != targets[:, :1]).any(axis=1)
        rows = np.ascontiguousarray(targets[differ])
        keys = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        new = slice(self._next_node, self._next_node + len(firsts))
        graph["function"][new], graph["value"][new] = function, value
        graph["links"][new, : rows.shape[1]] = rows[firsts]
        nodes = targets[:, 0].copy()
        nodes[differ], self._next_node = self._next_node + inverse, new.stop
        return nodes
