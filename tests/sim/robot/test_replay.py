"""Steps that were driven elsewhere are paid as the simulator pays its own."""

import numpy as np
import pytest

from pmbgnp.sim.robot.simulator import Programs
from tests.first_policies import first_task


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("wall-following", {"side": "left", "steps": 150}),
        ("wall-following", {"robot": "khepera1", "steps": 150}),
        ("go-to-goal", {"steps": 300}),
        ("go-to-goal", {"steps": 300, "drift_share": 1.0}),
        ("exploration", {"steps": 300}),
        ("line-following", {"steps": 150}),
    ],
)
def test_the_simulators_own_frames_get_its_own_outcomes(name, settings):
    task, seeds = first_task(name, preset="standard", **settings), np.arange(70, dtype=np.uint64)
    simulator, programs = task.trials.simulator, Programs.of(task.policy_of(task.given_graph))
    (expected,), (traced,) = (
        simulator.run(programs, seeds).outcomes,
        simulator.trace(programs, seeds),
    )
    frames = np.zeros(traced.shape, traced.dtype)
    frames[:] = traced
    frames["reward"][:, 1:], frames["played"][:, 1:] = -1, False
    outcomes = simulator.episodes(seeds).replay(frames)
    assert expected["reward"].mean() > 10
    for field in outcomes.dtype.names:
        assert outcomes[field] == pytest.approx(expected[field], rel=1e-3, abs=1e-3), field
    assert (frames["played"] == traced["played"]).all()
    assert frames["reward"] == pytest.approx(traced["reward"], rel=1e-3, abs=1e-3)
