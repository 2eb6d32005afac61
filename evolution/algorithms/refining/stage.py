"""What the stages of refining share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pmbgnp.evolution.algorithms.problems import SumProblem
from pmbgnp.evolution.programs.graphs import Floats, Graphs
from pmbgnp.evolution.programs.sketches import Sketch, Sketcher
from pmbgnp.evolution.tasks.base import Scores

START_STEPS = 2  # what starting a trial is taken to cost
_DUEL_STEPS, _DUEL_TRIALS = 40_000, (100, 12_000)  # for each side
_PRICE = 2.5  # of a node or a term, in deviations of a trial's score, spread over a whole duel


@dataclass
class RefiningState:
    champion: Graphs  # a population of one, or at first of none
    turn: int = 0  # the stages that have ended
    dueling: bool = False
    steps: int = 0  # spent so far, with those that starting trials costs
    gained_at: int = 0  # the steps at the champion's last clear gain
    finished_at: int = 0  # likewise, when it last could have ended and had a budget to go on with
    trial_steps: float = 100.0  # in a recent trial
    deviation: float = 0.0  # of the champion's score from trial to trial
    passed: bool = False  # whether the champion has clearly reached the task's pass mark
    trimmed: bool = False  # whether the champion has been tried for cuts, and had none
    finished: bool = False  # whether more steps are unlikely to pay

    @property
    def duel_trials(self) -> int:
        return int(np.clip(_DUEL_STEPS / self.trial_steps, *_DUEL_TRIALS))

    @property
    def price(self) -> float:
        """What a node or a term must add to the score to be worth reading."""
        return float(_PRICE * self.deviation / self.duel_trials)

    def trials(self, steps: float) -> int:
        """Give the trials that take about so many steps."""
        return max(1, round(steps / self.trial_steps))


class Stage(ABC):
    """A short search, whose best graph then meets the champion."""

    saved: tuple[str, ...] = ()  # its attributes that change, and so go into a checkpoint
    counting = False  # whether it needs the visits
    own_trials = own_steps = 0

    def __init__(self, state: RefiningState, task: SumProblem, rng: np.random.Generator) -> None:
        self.state, self.task, self.rng = state, task, rng
        self.sketcher = Sketcher(task.signature)
        for name in self.saved:  # so that it can be saved before its first turn
            setattr(self, name, getattr(self, name, np.zeros(0)))

    @property
    def champion(self) -> Sketch:
        return self.sketcher.sketch(self.state.champion)

    @abstractmethod
    def start(self) -> bool:
        """Get ready, and say whether there is anything to do."""

    @abstractmethod
    def ask(self) -> tuple[Graphs, int]:
        """Give the graphs to score, and on how many trials. It changes nothing."""

    @abstractmethod
    def tell(self, scores: Scores) -> bool:
        """Take their scores, and say whether the stage is over."""

    @abstractmethod
    def best(self) -> Graphs:
        """Give the most promising graph so far, as a population of one."""


def standard_error(values: Floats) -> float:
    return float(values.std() / max(1, len(values) - 1) ** 0.5)
