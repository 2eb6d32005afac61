"""What chapter 5 of the thesis calls PMBGNP (5.4.3).

No equation is printed for it. It is read here as Eq. 5.3 with the counts of Eq. 2.5 for Q.
"""

from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import Meta
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.generational import Ranking
from pmbgnp.evolution.algorithms.link_models import (
    LinkModelling,
    Modelled,
    ModelSettings,
    TransitionWeight,
)
from pmbgnp.evolution.models import links
from pmbgnp.evolution.programs.graphs import Floats


class CoolingSettings(ModelSettings, frozen=True, kw_only=True):
    temperature: Annotated[float, Meta(ge=1e-6, le=1e9)] = 100.0  # τ
    # Not in the thesis:
    least_temperature: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    relative_temperature: bool = False  # in units of a branch's highest energy


@dataclass
class Energies(Modelled):
    energies: Floats  # E(b(i), j): the counts, or the Q values


Settings = TypeVar("Settings", bound=CoolingSettings)
State = TypeVar("State", bound=Energies)


class Cooling(LinkModelling[Settings, State]):
    """The variants whose model is a Boltzmann distribution."""

    def _first_population(self) -> dict[str, Any]:
        return super()._first_population() | {"energies": np.zeros_like(self.uniform)}

    def _distribution(self) -> Floats:
        settings = self.settings
        temperature = settings.temperature / (self.state.generation + 1)  # Eq. 5.10
        temperature = max(temperature, settings.least_temperature)
        return links.boltzmann(self.state.energies, temperature, settings.relative_temperature)


class BoltzmannSettings(CoolingSettings, frozen=True, kw_only=True):
    transition_weight: TransitionWeight = 0.04  # η
    smoothing: Share = 0.0  # the weight of earlier counts; not in the thesis
    used_only: bool = False


class BoltzmannPmbgnp(Cooling[BoltzmannSettings, Energies]):
    def _start(self) -> Energies:
        self.counting = self.settings.used_only or self.settings.transition_weight > 0
        return Energies(**self._first_population())

    def _next_model(self, ranking: Ranking) -> Floats:
        counts = self._counts(ranking, ranking.best(self.settings.selected_share))
        self.state.energies = links.smooth(counts, self.state.energies, self.settings.smoothing)
        return self._distribution()
