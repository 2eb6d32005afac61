"""Extended EDP (Yanai and Iba, GECCO 2005): EDP's trees, with subtrees from a pooled model.

The paper does not say how subtree S gets its root. Here it keeps the symbol of the function that
it replaces, and that node's real parent is its context.
"""

from typing import Literal

from pmbgnp.evolution.algorithms.edp import Edp, EdpSettings
from pmbgnp.evolution.algorithms.selection import Ranking
from pmbgnp.evolution.algorithms.settings import Share
from pmbgnp.evolution.models import trees
from pmbgnp.evolution.programs.graphs import Ints


class XedpSettings(EdpSettings, frozen=True, kw_only=True):
    # A: no replacement. B: the recursive distribution alone. C: random subtrees. D: no parents.
    type: Literal["xedp", "a", "b", "c", "d"] = "xedp"
    replacement_share: Share = 0.5  # P_rep


class Xedp(Edp[XedpSettings]):
    settings_type = XedpSettings

    def _contexts(self) -> int:
        return 1 if self.settings.type == "d" else super()._contexts()

    def offspring(self, ranking: Ranking, count: int) -> Ints:
        settings, shape, selected = self.settings, self.space.shape, self._selected(ranking)
        if settings.type == "b":
            changed = children = selected[self.rng.integers(len(selected), size=count)]
        else:
            children = super().offspring(ranking, count)  # step 1
            changed = children[: self.rng.binomial(count, settings.replacement_share)]
        if settings.type == "c":
            trees.mutate_subtrees(changed, shape, 1.0, self.rng)
        elif settings.type != "a":  # steps 2 and 3
            seen = trees.families(selected, shape)  # Eq. 1
            trees.regrow(changed, shape, seen, settings.model_floor, settings.type == "b", self.rng)
        return children  # type: ignore[no-any-return]
