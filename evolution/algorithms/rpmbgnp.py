"""Reinforced PMBGNP (thesis chapter 5, Algorithm 6): the model is built on Sarsa's Q values."""

from typing import TypeVar

from pmbgnp.evolution.algorithms import replays
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.boltzmann import Cooling, CoolingSettings, Energies, State
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.sim.paths import Paths


class ReinforcedSettings(CoolingSettings, frozen=True, kw_only=True):
    sarsa_rate: Share = 0.1  # α
    discount: Share = 0.9  # γ
    # Not in the thesis, where a link keeps its Q however long no good graph has taken it:
    forgetting: Share = 0.0  # the share of Q lost in a generation


Settings = TypeVar("Settings", bound=ReinforcedSettings)


class Reinforced(Cooling[Settings, State]):
    def _next_model(self, ranking: Ranking) -> Floats:
        self.state.energies *= 1 - self.settings.forgetting
        for some, paths in replays.replay(self, ranking.best(self.settings.selected_share)):
            self._learn(some, paths)
        return self._distribution()

    def _learn(self, some: Ints, paths: Paths) -> None:
        replays.learn_q(self, self.state.energies, some, paths)  # Eq. 5.2


class Rpmbgnp(Reinforced[ReinforcedSettings, Energies]):
    def _start(self) -> Energies:
        return Energies(**self._first_population())
