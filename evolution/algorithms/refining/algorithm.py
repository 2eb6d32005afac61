"""Refining PMBGNP: stages take turns at improving one champion.

Stages are measured in steps, so a task with short, noisy trials gets more of them.

- Racing goes on with racing PMBGNP, whose model is the run's.
- Tabling plans by value iteration, where there are up to 3,000 states and outputs are choices.
- Drafting tunes a new graph in which every node weighs every input.
- Editing races changed copies of the champion. One change adds memory.
- Trimming bypasses nodes and drops terms, before and after the next two.
- Tuning adjusts the champion's numbers, and widening also the weights that are 0.

Without a budget, the search ends after `patience_steps` without a clear gain, plus half of the
steps up to the last gain. Under a pass mark it waits three times as long, and above it a quarter as
long. It winds up in any case after ten times `patience_steps`.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from pmbgnp.evolution.algorithms.base import Algorithm, Generation
from pmbgnp.evolution.algorithms.problems import SumProblem
from pmbgnp.evolution.algorithms.racing.algorithm import RacingPmbgnp
from pmbgnp.evolution.algorithms.racing.settings import RacingSettings
from pmbgnp.evolution.algorithms.refining.duel import Duel
from pmbgnp.evolution.algorithms.refining.editing import Editing
from pmbgnp.evolution.algorithms.refining.stage import START_STEPS, RefiningState, Stage
from pmbgnp.evolution.algorithms.refining.tabling import Tabling
from pmbgnp.evolution.algorithms.refining.trimming import Trimming
from pmbgnp.evolution.algorithms.refining.tuning import Drafting, Tuning, Widening
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.programs.graphs import Graphs
from pmbgnp.evolution.programs.sketches import Sketcher
from pmbgnp.evolution.tasks.base import Scores

_RACING_STEPS, _RACING_TRIALS = 100_000, 2_000  # either ends a turn
_PASSED, _NOT_PASSED, _LONGEST = 0.25, 3, 10  # times `patience_steps`


class RefiningSettings(RacingSettings, frozen=True, kw_only=True):
    patience_steps: Annotated[int, Meta(ge=1)] = 1_000_000  # without a gain, that end a search


class Racing(Stage):
    """Racing PMBGNP, which goes on in each turn from where it was."""

    saved = ("began_at",)
    counting = True
    search: RacingPmbgnp

    def start(self) -> bool:
        self.began_at = self.state.steps
        return True

    def ask(self) -> tuple[Graphs, int]:
        request = self.search.ask()
        return request.graphs, len(request.seeds)

    def tell(self, scores: Scores) -> bool:
        mark = self.task.pass_mark
        self.state.is_easy = mark is not None and bool(scores.fitness.mean(axis=1).max() >= mark)
        allowed = min(_RACING_STEPS, _RACING_TRIALS * self.state.trial_steps)
        return bool(self.search.tell(scores)) and self.state.steps - self.began_at >= allowed

    def best(self) -> Graphs:
        return self.search.candidates()[:1]


class RefiningPmbgnp(Algorithm[RefiningSettings, RefiningState]):
    settings_type = RefiningSettings
    needs = ("graphs", "episodes", "sums")
    stops_itself = True
    task: SumProblem

    def _start(self) -> RefiningState:
        given, self.sketcher = self.task.given_graph, Sketcher(self.task.signature)
        state = RefiningState(np.zeros(0) if given is None else self._tidy([given]))
        kinds = Racing, Tabling, Drafting, Editing, Trimming, Tuning, Widening, Trimming
        self.stages: list[Stage] = [kind(state, self.task, self.rng) for kind in kinds]
        self.duel = Duel(state, self.task, self.rng)
        racing = self.stages[0]
        assert isinstance(racing, Racing)
        racing.search = self.racing = RacingPmbgnp(self.settings, self.task, self.rng)
        racing.start()
        return state

    @property
    def stage(self) -> Stage:
        return self.duel if self.state.dueling else self.stages[self.state.turn % len(self.stages)]

    @property
    def finished(self) -> bool:
        return self.state.finished

    def model(self) -> Model | None:
        return self.racing.model()

    def candidates(self) -> Graphs:
        state = self.state
        found = [state.champion] if state.finished else [state.champion, self.stage.best()]
        return self._tidy([each for each in found if len(each)])

    def _tidy(self, graphs: list[Graphs]) -> Graphs:
        return self.sketcher.graphs(list(map(self.sketcher.sketch, graphs)))

    def _saved(self) -> dict[str, tuple[object, str]]:
        of_racing = {f"racing.{key}": place for key, place in self.racing._saved().items()}
        of_stages = {
            f"stage{number}.{name}": (stage, name)
            for number, stage in enumerate([*self.stages, self.duel])
            for name in stage.saved
        }
        return {**super()._saved(), **of_racing, **of_stages}

    def _ask(self) -> tuple[Graphs, int]:
        self.counting, self.own_trials = self.stage.counting, self.stage.own_trials
        return self.stage.ask()

    def _tell(self, scores: Scores) -> Generation | None:
        state, stage, trials = self.state, self.stage, scores.fitness.size
        state.steps += scores.steps + START_STEPS * (trials + stage.own_trials)
        state.trial_steps += (START_STEPS + scores.steps / trials - state.trial_steps) / 3
        state.finished, over = False, stage.tell(scores)
        self.own_steps = stage.own_steps
        state.steps += stage.own_steps
        if over or (isinstance(stage, Tuning) and self._is_overdue()):
            self._move_on(stage)
        fitness = scores.fitness.mean(axis=1)
        return Generation(float(fitness.max()), float(fitness.mean()), self._logged())

    def _move_on(self, ended: Stage) -> None:
        """Start the duel of a stage that has ended, or after that the next stage."""
        state = self.state
        if ended is not self.duel:
            state.trimmed |= isinstance(ended, Trimming)  # unless its cuts win the duel
            state.champion = state.champion if len(state.champion) else self._tidy([ended.best()])
            self.duel.challenger = ended.best()
        state.dueling = ended is not self.duel and self.duel.start()
        if state.dueling or (isinstance(self.stage, Trimming) and self.stage.start()):
            return
        flat = self._is_overdue() or state.steps - state.gained_at > self._patience()
        if flat and state.trimmed:
            state.finished, state.finished_at = True, state.steps
        while True:
            state.turn += 1
            wanted = not flat or state.finished or isinstance(self.stage, Trimming)
            if wanted and self.stage.start():
                return

    def _is_overdue(self) -> bool:
        return self.state.steps - self.state.finished_at > _LONGEST * self.settings.patience_steps

    def _patience(self) -> float:
        """Give the steps without a gain after which the search only trims its champion."""
        state, usual = self.state, self.settings.patience_steps
        if state.passed:
            return _PASSED * usual
        if state.turn <= len(self.stages):  # every stage gets a turn, and the table a second
            return np.inf
        return usual * (1 if self.task.pass_mark is None else _NOT_PASSED) + state.gained_at / 2
