"""A stage for tasks with few states: it counts what each action leads to, and plans on that."""

from itertools import product

import numpy as np

from pmbgnp.evolution.algorithms.refining.regret_tree import RegretTree
from pmbgnp.evolution.algorithms.refining.stage import START_STEPS, Stage
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints
from pmbgnp.evolution.tasks.base import Scores, fresh_seeds

_MOST_STATES, _MOST_ACTIONS = 3_000, 64
_SIDE_BY_SIDE, _ROUND_STEPS, _ROUNDS = 10, 20_000, 15  # trials; and the length of the stage
_DISCOUNT, _SWEEPS, _EXPLORATION = 0.99, 400, 0.25
_DOUBT = 1.5  # standard errors of a loss, that may be luck
_END = -1  # stands for the next state of a step that ends the trial


class Tabling(Stage):
    """Its counts last from one turn to the next. It gives up for good if states are not few."""

    saved = ("states", "moves", "sums", "graph", "rounds", "fits", "own_trials")
    states = np.zeros((0, 0))  # the inputs of each
    moves: Ints = np.zeros((0, 3), int)  # a state, an action, and the state that followed
    sums = np.zeros((0, 3))  # for each move: its count, its rewards and their squares
    rounds, fits = 0, True

    def start(self) -> bool:
        outputs = self.sketcher.outputs.values()
        few = np.prod([len(each.levels) for each in outputs], dtype=float) <= _MOST_ACTIONS
        self.graph, self.own_trials = self.state.champion, _SIDE_BY_SIDE
        return bool(self.fits and few and all(each.choices or each.is_whole for each in outputs))

    @property
    def _actions(self) -> Floats:
        return np.array(list(product(*(each.levels for each in self.sketcher.outputs.values()))))

    def ask(self) -> tuple[Graphs, int]:
        return self.graph, _SIDE_BY_SIDE

    def best(self) -> Graphs:
        return self.graph

    def tell(self, scores: Scores) -> bool:
        self._play()
        if not self.fits:
            self.states, self.moves, self.sums = Tabling.states, Tabling.moves, Tabling.sums
            return True
        tree = RegretTree(self.sketcher, self.states, self._actions, self._regrets())
        self.graph = self.sketcher.graphs([tree.sketch()])
        batches = _ROUND_STEPS / (self.own_steps + START_STEPS * self.own_trials)
        self.own_trials = _SIDE_BY_SIDE * max(1, round(batches * self.own_trials / _SIDE_BY_SIDE))
        self.rounds += 1
        return self.rounds % _ROUNDS == 0

    def _play(self) -> None:
        """Play mostly the best actions known. Now and then, take one that leads to the unknown."""
        actions, self.own_steps = self._actions.astype(np.float32), 0
        places = {tuple(row): at for at, row in enumerate(self.states.tolist())}
        counts = self._by_action(self.sums[:, 0])
        plans = self._values(self.sums[:, 1]).argmax(axis=1), self._curious(counts)
        tried = dict(enumerate(counts.tolist()))
        moves: list[tuple[int, int, int, float]] = []
        for _ in range(self.own_trials // _SIDE_BY_SIDE):
            episodes = self.task.episodes(fresh_seeds(_SIDE_BY_SIDE, self.rng))
            chosen, rows = np.zeros(_SIDE_BY_SIDE, int), list(range(_SIDE_BY_SIDE))
            now = [places.setdefault(tuple(row), len(places)) for row in episodes.inputs.tolist()]
            for time in range(1, self.task.most_steps + 1):
                if len(places) > _MOST_STATES or (episodes.inputs % 1).any():
                    self.fits, self.own_steps = False, self.own_steps + episodes.steps
                    return
                for row, luck in zip(rows, self.rng.random(len(rows)).tolist(), strict=True):
                    tries = tried.setdefault(now[row], [0] * len(actions))
                    if now[row] >= len(counts) or not min(tries):
                        chosen[row] = tries.index(min(tries))
                    elif luck < _EXPLORATION * row / _SIDE_BY_SIDE:
                        chosen[row] = self.rng.integers(len(actions))
                    else:
                        chosen[row] = plans[row % 3 == 2][now[row]]
                    tries[chosen[row]] += 1
                episodes.step(actions[chosen])
                inputs, running = episodes.inputs.tolist(), episodes.running.tolist()
                for row in rows if time < self.task.most_steps or time == 1 else ():
                    after = (
                        places.setdefault(tuple(inputs[row]), len(places)) if running[row] else _END
                    )
                    moves.append((now[row], chosen[row], after, episodes.rewards[row]))
                    now[row] = after
                if not (rows := [row for row in rows if running[row]]):
                    break
            self.own_steps += episodes.steps
        self.states, new = np.array(list(places)), np.array(moves)
        self.moves, index = np.unique(
            np.vstack([self.moves, new[:, :3].astype(int)]), axis=0, return_inverse=True
        )
        sums = np.vstack([self.sums, new[:, 3:] ** np.arange(3)])
        self.sums = np.column_stack([np.bincount(index.ravel(), column) for column in sums.T])

    def _by_action(self, amounts: Floats) -> Floats:
        """Add up an amount of each move, (states, actions)."""
        shape = len(self.states), len(self._actions)
        places = self.moves[:, 0] * shape[1] + self.moves[:, 1]
        return np.bincount(places, amounts, shape[0] * shape[1]).reshape(shape).astype(float)

    def _values(self, rewards: Floats, untried: float = -np.inf) -> Floats:
        """Give each action's value in each state, by value iteration on the moves' rewards."""
        counts = self._by_action(self.sums[:, 0])
        places = self.moves[:, 0] * counts.shape[1] + self.moves[:, 1]
        best, tried = np.zeros(len(counts) + 1), counts > 0
        for _ in range(_SWEEPS):
            returns = rewards + _DISCOUNT * self.sums[:, 0] * best[self.moves[:, 2]]
            totals = np.bincount(places, returns, counts.size).reshape(counts.shape)
            values = np.where(tried, totals / np.maximum(counts, 1), untried)
            best[:-1] = np.where(tried.any(axis=1), values.max(axis=1), max(untried, 0))
        return values

    def _curious(self, counts: Floats) -> Ints:
        """Give the actions that lead to the least tried ones."""
        novelty = self.sums[:, 0] / counts[self.moves[:, 0], self.moves[:, 1]]
        return np.asarray(self._values(novelty, untried=1 / (1 - _DISCOUNT)).argmax(axis=1))

    def _regrets(self) -> Floats:
        """Give what each action surely loses in each state, times how often the state comes."""
        count, rewards, squares = self.sums.T
        values, counts = self._values(rewards), self._by_action(count)
        best = np.append(np.where(counts.any(axis=1), values.max(axis=1), 0), 0)
        later = _DISCOUNT * best[self.moves[:, 2]]
        means = np.where(counts > 0, values, 0)
        seconds = self._by_action(squares + 2 * rewards * later + count * later**2)
        variances = np.maximum(seconds / np.maximum(counts, 1) - means**2, 0)
        doubts = _DOUBT * np.sqrt(variances / np.maximum(counts, 1))
        losses = np.where(counts > 0, best[:-1, None] - means - doubts, np.ptp(means) + 1)
        return np.asarray(np.where(losses > 1e-9, losses, 0) * counts.sum(axis=1, keepdims=True))
