"""The duel between the champion and a stage's best, which lasts as long as noise demands."""

import numpy as np

from pmbgnp.evolution.algorithms.refining.stage import Stage, standard_error
from pmbgnp.evolution.programs.graphs import Floats, Graphs
from pmbgnp.evolution.programs.sketches import size_of
from pmbgnp.evolution.tasks.base import Scores

_FIRST_TRIALS = 15
_CLEAR = 3.0  # standard errors of a difference that is no luck
_NOTABLE = 0.1  # deviations of one trial's score, that a gain must reach to count as progress


class Duel(Stage):
    saved = ("pair", "fitness")
    challenger: Graphs

    def start(self) -> bool:
        self.pair = self.sketcher.graphs([self.champion, self.sketcher.sketch(self.challenger)])
        self.fitness = np.zeros((2, 0))
        return bool(self.pair[0] != self.pair[1])

    def ask(self) -> tuple[Graphs, int]:
        played = self.fitness.shape[1]
        return self.pair, max(_FIRST_TRIALS, min(played, self.state.duel_trials - played))

    def best(self) -> Graphs:
        return self.pair[1:]

    def tell(self, scores: Scores) -> bool:
        state, self.fitness = self.state, np.hstack([self.fitness, scores.fitness])
        old, new = self.fitness
        sketches = [self.sketcher.sketch(graph[None]) for graph in self.pair]
        growth = size_of(sketches[1]) - size_of(sketches[0])
        gain, error = (new - old).mean(), standard_error(new - old)
        state.deviation = float(self.fitness.std(axis=1).min())
        # A larger graph must win by more than luck, and a smaller one must keep the pass mark.
        charge = np.clip(state.price * growth, -state.deviation, state.deviation)
        won = (gain - charge - error * (growth > 0), -growth) > (0, 0)
        won &= gain >= 0 or self._passes(new) or old.mean() < self._mark
        clear = abs(gain) > _CLEAR * error and won == (gain > 0)
        if len(new) < state.duel_trials * (won / 2 if clear else 1):
            return False
        winner = new if won else old
        state.deviation, state.passed = float(winner.std()), self._passes(winner)
        if won:
            state.champion, state.trimmed = self.sketcher.graphs(sketches[1:]), False
            if gain > max(2 * error, _NOTABLE * state.deviation):
                state.gained_at = state.steps
        return True

    def _passes(self, scores: Floats) -> bool:
        return bool(scores.mean() - _CLEAR * standard_error(scores) >= self._mark)

    @property
    def _mark(self) -> float:
        return np.inf if self.task.pass_mark is None else self.task.pass_mark
