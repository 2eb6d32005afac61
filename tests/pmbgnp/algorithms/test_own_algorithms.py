"""An algorithm of one's own: its defaults, its contract, and when its code runs."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import pmbgnp
from pmbgnp import algorithms
from pmbgnp.algorithms import ContractError, CountedLinks, Pmbgnp, PmbgnpSettings, check_algorithm
from pmbgnp.api.policy import arguments
from pmbgnp.evolution.runs.settings import resolve
from pmbgnp.evolution.studies import jobs
from pmbgnp.evolution.studies.plan import read_plan
from tests.helpers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:This run learned nothing")
EXAMPLE = (ROOT / "examples/ranked.py").read_text()
SMALL = {"worlds": [1], "population_size": 30, "evaluations": 150}
FLAGS = ["tileworld", "--world=1", "--set=population_size=30", "--evaluations=90"]


@pytest.fixture
def module(cli, monkeypatch):
    """Writes mine.py, which leaves the file `ran` when it is run. Runs write no report."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("pmbgnp.reports.run_report.write_run_report", lambda *_: None)

    def write(edit=""):
        mark = f"import pathlib\npathlib.Path('ran').touch()  # {Path.cwd().name}\n"
        Path("mine.py").write_text(EXAMPLE + mark + edit)

    write()
    return write


def with_links(rule, **attributes):
    links = type("Links", (CountedLinks,), {"updated": rule, **attributes})
    return type("Mine", (Pmbgnp,), {"link_model": links})


@pytest.mark.parametrize(
    ("name", "parent"), [("pmbgnp", Pmbgnp), ("racing-pmbgnp", algorithms.RacingPmbgnp)]
)
@pytest.mark.parametrize("task", ["wall-following", "tileworld"])
def test_a_subclass_has_its_parents_defaults(name, parent, task):
    same = type("Same", (type("Between", (parent,), {}),), {})
    ours, theirs = (resolve([arguments({"task": task, "algorithm": a})]) for a in (name, same))
    assert (ours.algorithm, ours.task) == (theirs.algorithm, theirs.task)


def test_a_default_that_a_subclass_states_wins_over_its_parents_and_gives_way_to_the_user():
    class Slow(PmbgnpSettings):
        smoothing: float = 0.9

    mine = {"algorithm": type("Mine", (Pmbgnp,), {"settings_type": Slow})}
    changes = {}, {"smoothing": 0.2}, {"preset": "table-3.3"}
    usual, given, printed = (resolve([arguments(mine | each)]).algorithm for each in changes)
    assert (usual.smoothing, given.smoothing) == (0.9, 0.2)
    assert usual.model_floor > 0 == printed.model_floor


def test_a_class_from_python_runs_resumes_and_serves_an_optimizer(module):
    class Same(Pmbgnp):
        pass

    pmbgnp.evolve("tileworld", algorithm=Same, out="a", **SMALL | {"evaluations": 60})
    with pytest.raises(pmbgnp.InputError, match="pass that object again"):
        pmbgnp.resume("a", evaluations=150)
    resumed = pmbgnp.resume("a", algorithm=Same, evaluations=150)
    whole = pickle.loads(pickle.dumps(pmbgnp.evolve("tileworld", algorithm="pmbgnp", **SMALL)))
    assert str(resumed.policy) == str(whole.policy) and np.array_equal(resumed.model, whole.model)
    assert all(np.array_equal(resumed.sizes[key], whole.sizes[key]) for key in whole.sizes)
    signals = [pmbgnp.Number("x", 0, 1)], [pmbgnp.Number("y", 0, 1)]
    optimizer = pmbgnp.Optimizer(*signals, algorithm="mine:RankedPmbgnp", power=2)
    before = optimizer.model.entropy
    optimizer.tell([trial.controller([0])[0] for trial in optimizer.ask()])
    assert optimizer.model.entropy < before


def test_a_stored_algorithm_runs_only_with_consent(cli, refusal, module):
    assert cli("evolve", *FLAGS, "--algorithm=mine:RankedPmbgnp", "--out=a").status == 0
    assert cli("resume", "a", "--evaluations=120").status == 0
    for name in [name for name in sys.modules if name.startswith("mine_")]:
        del sys.modules[name]
    module("# edited")
    Path("ran").unlink()
    line = refusal("resume", "a", "--evaluations=150")
    assert line.replace("\\", "/").endswith("add --set algorithm=a/inputs/1/mine.py:RankedPmbgnp")
    assert "stored code" in refusal("evolve", "--config=a/settings.toml")
    assert cli("evaluate", "a").status == 0 and not Path("ran").exists()
    copy = Path("a/inputs/1/mine.py")
    copy.write_text((stored := copy.read_text()) + "#")
    assert "changed after" in refusal("resume", "a", "--algorithm=mine:RankedPmbgnp")
    copy.write_text(stored)
    assert not Path("ran").exists()
    assert cli("resume", "a", "--evaluations=150", *line.split()[-2:]).status == 0
    assert Path("ran").exists()


@pytest.mark.parametrize("source", ["mine.py", ""])
def test_a_run_cannot_vouch_for_its_own_algorithm(refusal, module, source):
    Path("a").mkdir()
    Path("mine.py").rename("a/mine.py")
    settings = f"algorithm = 'a/mine.py:RankedPmbgnp'\nalgorithm_source = '{source}'"
    Path("a/settings.toml").write_text(settings)
    assert refusal("resume", "a") and not Path("ran").exists()


def test_a_study_sweeps_its_settings_sends_its_module_and_notices_an_edit(module):
    study = "algorithms = ['pmbgnp', 'mine:RankedPmbgnp']\ntasks = 'tileworld'\nworlds = 1\n"
    Path("s.toml").write_text(study + "evaluations = 600\nsweep.power = [0, 3]")
    plan = read_plan("s.toml")
    module("# edited")
    pairs = zip(plan.study.cells, read_plan("s.toml").study.cells, strict=True)
    assert [old.key == new.key for old, new in pairs] == [True, False, False]
    Path("mine.py").unlink()
    parent, flat, steep = (
        jobs.perform(jobs.Job(cell.key, 0, cell.settings, plan.files[cell.key], jobs.release()))[0]
        for cell in plan.study.cells
    )
    assert parent.curves == flat.curves != steep.curves and steep.curves["entropy"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("RankedPmbgnp = RankedLinks", "not a subclass"),
        ("del RankedPmbgnp", "has nothing named"),
        ("RankedPmbgnp.settings_type = dict", "must extend"),
        ("class S(RankedSettings):\n  steps: int = 1\nRankedPmbgnp.settings_type = S", "'steps'"),
        ("class S(RankedSettings):\n  x: int = None\nRankedPmbgnp.settings_type = S", "a default"),
    ],
)
def test_a_mistake_in_the_class_gets_one_line(refusal, module, edit, cause):
    module(edit)
    assert cause in refusal("evolve", *FLAGS, "--algorithm=mine:RankedPmbgnp", "--out=a")
    assert not Path("a").exists()


def test_the_example_keeps_the_contract(module):
    check_algorithm("mine:RankedPmbgnp")


def forgetful(self, model, evidence):
    self.calls += 1
    return algorithms.smooth(model, CountedLinks.updated(self, model, evidence), 1 / self.calls)


def unseeded(self, model, evidence):
    share = np.random.default_rng().random()
    return algorithms.smooth(CountedLinks.updated(self, model, evidence), model, share)


class Stray(algorithms.Gnp):
    def offspring(self, ranking, count):
        return super().offspring(ranking, count) + 1


@pytest.mark.parametrize(
    ("algorithm", "breach"),
    [
        (with_links(lambda self, model, _: 2 * model), "sum to 1"),
        (with_links(lambda self, model, _: np.nan * model), "sum to 1"),
        (with_links(lambda self, model, _: model[0]), "shape"),
        (with_links(lambda self, model, _: 0 * model + 1 / len(model)), "links to itself"),
        (with_links(forgetful, calls=0), "`saved`"),
        (with_links(unseeded), "self.rng"),
        (with_links(lambda self, model, _: self.layout.uniform_model), "learns too little"),
        (Stray, "not the number of a node"),
    ],
)
def test_the_contract_names_what_is_wrong(algorithm, breach):
    with pytest.raises(ContractError, match=breach):
        check_algorithm(algorithm)
