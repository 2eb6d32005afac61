"""The algorithms to extend, the parts to build them from, and the contract that they must keep.

docs/algorithms.md shows how. A subclass gets its parent's tuned defaults.
"""

from pmbgnp.algorithms.contract import ContractError, check_algorithm
from pmbgnp.evolution.algorithms.actor_critic import PmbgnpAc
from pmbgnp.evolution.algorithms.boltzmann import BoltzmannPmbgnp
from pmbgnp.evolution.algorithms.edp import Edp
from pmbgnp.evolution.algorithms.gnp import Gnp, GnpSettings
from pmbgnp.evolution.algorithms.good_bad import GoodBadPmbgnp
from pmbgnp.evolution.algorithms.gp import Gp
from pmbgnp.evolution.algorithms.hpmbgnp import HybridPmbgnp
from pmbgnp.evolution.algorithms.model_based import Evidence, LinkModel
from pmbgnp.evolution.algorithms.pbilc import Pbilc
from pmbgnp.evolution.algorithms.pipe import Pipe
from pmbgnp.evolution.algorithms.pmbgnp import CountedLinks, Pmbgnp, PmbgnpSettings
from pmbgnp.evolution.algorithms.racing.algorithm import RacingPmbgnp
from pmbgnp.evolution.algorithms.racing.model import RacingModel
from pmbgnp.evolution.algorithms.rpmbgnp import Rpmbgnp
from pmbgnp.evolution.algorithms.selection import Ranking, tournaments, truncation
from pmbgnp.evolution.algorithms.xedp import Xedp
from pmbgnp.evolution.models.links import normalised, smooth

__all__ = [
    "BoltzmannPmbgnp",
    "ContractError",
    "CountedLinks",
    "Edp",
    "Evidence",
    "Gnp",
    "GnpSettings",
    "GoodBadPmbgnp",
    "Gp",
    "HybridPmbgnp",
    "LinkModel",
    "Pbilc",
    "Pipe",
    "Pmbgnp",
    "PmbgnpAc",
    "PmbgnpSettings",
    "RacingModel",
    "RacingPmbgnp",
    "Ranking",
    "Rpmbgnp",
    "Xedp",
    "check_algorithm",
    "normalised",
    "smooth",
    "tournaments",
    "truncation",
]
