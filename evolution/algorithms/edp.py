"""Estimation of Distribution Programming (Yanai and Iba, 2003): a symbol depends on its parent."""

from typing import Any, ClassVar, TypeVar

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.generational import Modelled, TreeGenerational, TreeSettings
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.models.links import smooth
from pmbgnp.evolution.programs.graphs import Ints

MAX_ENTRIES = 20_000_000


class EdpSettings(TreeSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.5
    learning_rate: Share = 0.1  # read as the weight of the new estimate
    model_floor: Share = 0.0  # the "Laplace correction": the share of symbols drawn from the prior


Settings = TypeVar("Settings", bound=EdpSettings)


class Edp(TreeGenerational[Settings, Modelled]):
    settings_type: ClassVar[Any] = EdpSettings

    def model(self) -> Model:
        return self.space.labelled(self.state.model)

    def _start(self) -> Modelled:
        contexts = self._contexts()
        if self.space.prior.size * contexts > MAX_ENTRIES:
            raise InputError(f"the model would have over {MAX_ENTRIES} entries; lower tree_depth")
        return Modelled(self._first_members(), model=self.space.prior.repeat(contexts, axis=1))

    def _contexts(self) -> int:
        return self.space.shape.functions

    def _selected(self, ranking: Ranking) -> Any:
        return self.state.members[ranking.order[: ranking.count_of(self.settings.selected_share)]]

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, model, shape = self.settings, self.state.model, self.space.shape
        counts = trees.tally(self._selected(ranking), model.shape[1], shape)
        trees.learn(model, counts, settings.learning_rate)
        floored = smooth(model, self.space.prior, settings.model_floor)
        return np.asarray(self._sample(floored, count))
