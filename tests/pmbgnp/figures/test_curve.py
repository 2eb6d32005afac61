from types import SimpleNamespace

import numpy as np

from pmbgnp.cli import progress
from pmbgnp.figures.curve import learning_curve
from pmbgnp.reports.best_so_far import best_so_far

SCORES = [*range(30), *range(20), 29, 35]
ROWS = [(at, 10 * at, best, 0, 1 + (at >= 30) + (at >= 50)) for at, best in enumerate(SCORES)]
COLUMNS = ["generation", "evaluations", "best", "mean", "heat"]


def test_restarts_are_marked_if_the_history_has_them():
    history, best = np.array(ROWS, [(name, float) for name in COLUMNS]), best_so_far(SCORES, False)
    assert best == [*range(30), *[29] * 21, 35]
    (axes,) = learning_curve(history, 1, best, heats=2).axes
    assert [line.get_xdata()[0] for line in axes.lines if line.get_label() == "restart"] == [300]
    assert [each.get_position()[0] for each in axes.texts] == [500]
    assert not learning_curve(history[COLUMNS[:-1]], 1, best).axes[0].texts
    assert not learning_curve(history[:0], 1, []).axes[0].texts


def test_the_progress_bar_does_not_fall_at_a_restart(monkeypatch):
    shown = []
    monkeypatch.setattr(progress.Meter, "update", lambda _, done, note: shown.append(note))
    search = SimpleNamespace(task=SimpleNamespace(distinct_trials=None), evaluations=0)
    search.history = ROWS[:35]
    search.settings = SimpleNamespace(run=SimpleNamespace(evaluations=100))
    with progress.watch(search) as on_round:
        for row in ROWS[35:]:
            search.history.append(row)
            on_round(search)
    assert set(shown) == {"best training fitness 24.5"}
