"""Reinforced PMBGNP (thesis chapter 5, Algorithm 6): the model is built on Sarsa's Q values."""

import numpy as np

from pmbgnp.evolution.algorithms.boltzmann import CoolingSettings
from pmbgnp.evolution.algorithms.model_based import Evidence, LinkModel, ModelBased
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import temporal
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.programs.layout import Layout


class ReinforcedSettings(CoolingSettings, frozen=True, kw_only=True):
    sarsa_rate: Share = 0.1  # α
    discount: Share = 0.9  # γ
    # Not in the thesis, where a link keeps its Q however long no good graph has taken it:
    forgetting: Share = 0.0  # the share of Q lost in a generation


class ReinforcedLinks(LinkModel[ReinforcedSettings]):
    needs_visits = False
    saved = ("energies",)  # the Q values

    def start(self) -> None:
        self.energies = np.zeros_like(self.layout.uniform_model)

    def updated(self, model: Floats, evidence: Evidence) -> Floats:
        settings, q = self.settings, self.energies
        q *= 1 - settings.forgetting
        learn_q(q, evidence, evidence.selected, self.layout, settings.sarsa_rate, settings.discount)
        return settings.distribution(q, evidence.generation)


class Rpmbgnp(ModelBased[ReinforcedSettings]):
    settings_type = ReinforcedSettings
    needs = ("graphs", "paths")
    link_model = ReinforcedLinks


def learn_q(
    q: Floats, evidence: Evidence, which: Ints, layout: Layout, rate: float, discount: float
) -> None:
    """Update Q along these members' paths (Eq. 4.3 and 5.2). Judgments earn nothing (4.2.3)."""
    for batch, paths in evidence.replay(which):
        temporal.sarsa(q, evidence.links[batch], paths, layout.is_action, rate, discount)
