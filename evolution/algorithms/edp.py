"""Estimation of Distribution Programming (Yanai and Iba, 2003): a symbol depends on its parent."""

from typing import Any, TypeVar

import numpy as np
from pmbgnp.common.errors import InputError
from pmbgnp.evolution.algorithms.base import Share
from pmbgnp.evolution.algorithms.generational import Ranking, TreeGenerational, TreeSettings
from pmbgnp.evolution.algorithms.link_models import Modelled
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.models.links import smooth
from pmbgnp.evolution.programs.graphs import Ints

MAX_MODEL_SIZE = 20_000_000


class EdpSettings(TreeSettings, frozen=True, kw_only=True):
    selected_share: Share = 0.5
    learning_rate: Share = 0.1  # read as the weight of the new estimate
    model_floor: Share = 0.0  # the "Laplace correction": the share of symbols drawn from the prior


Settings = TypeVar("Settings", bound=EdpSettings)


class ConditionalTree(TreeGenerational[Settings, Modelled]):
    def _start(self) -> Modelled:
        contexts = self._contexts()
        if self.space.prior.size * contexts > MAX_MODEL_SIZE:
            raise InputError(
                f"the model would have over {MAX_MODEL_SIZE} entries; lower tree_depth"
            )
        return Modelled(**self._first_population(), model=self.space.prior.repeat(contexts, axis=1))

    def _contexts(self) -> int:
        return self.space.shape.functions

    def _selected(self, ranking: Ranking) -> Any:
        return self.state.members[ranking.best(self.settings.selected_share)]

    def _offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, model, shape = self.settings, self.state.model, self.space.shape
        trees.learn(
            model,
            trees.tally(self._selected(ranking), model.shape[1], shape),
            settings.learning_rate,
        )
        return np.asarray(
            self._sample(smooth(model, self.space.prior, settings.model_floor), count)
        )


class Edp(ConditionalTree[EdpSettings]):
    pass
