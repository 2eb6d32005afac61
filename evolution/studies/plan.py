"""A study file, spelled out as the runs that it asks for."""

import itertools
import json
import math
import reprlib
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from pmbgnp.common import documents
from pmbgnp.common.documents import choice, items, whole
from pmbgnp.common.errors import InputError, errors_from, one_line
from pmbgnp.common.fingerprints import fingerprint
from pmbgnp.evolution.runs.layers import Layer, normal_keys, read_layer
from pmbgnp.evolution.runs.registry import algorithm_name, task_entry, task_name
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import Settings, algorithm_entry, resolve
from pmbgnp.evolution.studies.jobs import release
from pmbgnp.evolution.tasks import gym, user_code
from pmbgnp.evolution.tasks.base import BaseTask

FORMAT_VERSION = 1
MAX_CELLS, MAX_RUNS = 2_000, 200_000
_BUILT_IN = Path(__file__).with_name("builtin")
_OWN_KEYS = ("title", "algorithms", "tasks", "runs", "first_seed", "baseline", "sweep")
_PROBLEM_KEYS = ("evaluations", "constants")  # beside the task's own settings
# Tables and figures that come from the same runs.
_SAME_RUNS = {
    "table-3.5": "table-3.4",
    "figure-3.6": "table-3.4",
    "table-4.2": "table-4.1",
    "figure-4.3": "table-4.1",
    "table-5.6": "table-5.5",
    "table-5.7": "table-5.5",
    "table-6.4": "table-6.3",
}


class Cell(Struct, frozen=True):
    """One variant of an algorithm on one problem. It has a run for each seed."""

    problem: str  # labels
    variant: str
    family: tuple[str, str]  # the same two, without the swept values
    swept: dict[str, Any]
    settings: dict[
        str, Any
    ]  # all but the seed, with users' files under the names in `StudyPlan.files`
    key: str  # equal only where results are interchangeable


class Study(Struct, frozen=True):
    title: str
    cells: list[Cell]
    first_seed: int
    runs: int
    baseline: str  # the variant against which the others are tested; empty for the first
    version: int = FORMAT_VERSION
    release: str = ""  # of the code that planned it
    earlier: list["Study"] = []  # what the folder holds of plans that this one replaced

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.runs)


class StudyPlan(NamedTuple):
    study: Study
    files: dict[str, dict[str, bytes]]  # by a cell's key, and then by name


class _Entry(NamedTuple):
    name: str
    label: str
    values: dict[str, Any]


def built_in_studies() -> dict[str, Path]:
    paths = {path.stem: path for path in _BUILT_IN.glob("*.toml")}
    return dict(sorted((paths | {name: paths[same] for name, same in _SAME_RUNS.items()}).items()))


def read_plan(reference: str, changes: Sequence[Layer] = ()) -> StudyPlan:
    """Read and check a study file. `changes` override its top-level keys and its sweep."""
    path = Path(reference)
    if path.suffix.lower() != ".toml" and not path.is_file():
        path = built_in_studies()[choice(reference, "study", built_in_studies())]
    layers = [read_layer(path), *changes]
    with errors_from(path.stem if path.parent == _BUILT_IN else path):
        own = {key: value for layer in layers for key, value in layer.values.items()}
        for key in "algorithms", "tasks":
            if key not in own:
                raise InputError(f"the key '{key}' is missing")
        overridden = {key for layer in changes for key in layer.values}
        sweep = {key: v for key, v in _sweep(own.get("sweep", {})).items() if key not in overridden}
        algorithms, tasks = (
            _entries(own["algorithms"], "algorithms"),
            _entries(own["tasks"], "tasks"),
        )
        runs = whole(own.get("runs", 30), "runs", 1, MAX_RUNS)
        size = len(algorithms) * len(tasks) * math.prod(map(len, sweep.values()))
        if size > MAX_CELLS or size * runs > MAX_RUNS:
            raise InputError(f"asks for over {MAX_CELLS} combinations or {MAX_RUNS} runs")
        planner = _Planner(layers, sweep)
        cells = [
            cell for task in tasks for each in algorithms for cell in planner.cells(task, each)
        ]
        planner.refuse_unused_keys()
        _refuse_repeats(cells)
        study = Study(
            title=documents.text(own.get("title", path.stem), "title"),
            cells=cells,
            first_seed=whole(own.get("first_seed", 0), "first_seed", 0, 2**53),
            runs=runs,
            baseline=_baseline(own.get("baseline", ""), cells),
            release=release(),
        )
    return StudyPlan(study, planner.files)


def _sweep(table: Any) -> dict[str, list[Any]]:
    if not isinstance(table, dict):
        raise InputError("sweep must be a table of lists, under a line [sweep]")
    return {key: items(values, key, 1, MAX_CELLS) for key, values in normal_keys(table).items()}


def _entries(given: Any, what: str) -> list[_Entry]:
    entries = []
    listed = given.split(",") if isinstance(given, str) else given
    for entry in items(listed, what, 1, MAX_CELLS):
        values = normal_keys(entry) if isinstance(entry, dict) else {"name": entry}
        if "name" not in values:
            raise InputError(f"{reprlib.repr(entry)} in {what} needs a name")
        text = documents.text(values.pop("name"), f"a name in {what}")
        name = task_name(text) if what == "tasks" else algorithm_name(text)
        label = values.pop("label", None)
        label = _labelled(name, values) if label is None else documents.text(label, "label")
        if what == "algorithms" and "evaluations" in values:
            raise InputError(f"{label}: all algorithms get the same evaluations")
        entries.append(_Entry(name, label, values))
    return entries


def _labelled(label: str, values: dict[str, Any]) -> str:
    return one_line(", ".join([label, *(f"{k} = {v}" for k, v in values.items())]))


class _Planner:
    def __init__(self, layers: Sequence[Layer], sweep: dict[str, list[Any]]) -> None:
        self._layers, self._sweep = layers, sweep
        self._known: set[str] = set()
        self._tasks: deque[tuple[Any, BaseTask]] = deque(maxlen=16)  # by name and settings
        self.files: dict[str, dict[str, bytes]] = {}

    def cells(self, task: _Entry, algorithm: _Entry) -> Iterator[Cell]:
        """Give a cell for each swept value. A study's key applies wherever it is a setting."""
        of_problem = {*task_entry(task.name).settings.__struct_fields__, *_PROBLEM_KEYS}
        entry = algorithm_entry(algorithm.name, user_code.find(algorithm.name), {})
        known = of_problem | set(entry.settings.__struct_fields__)
        self._known |= known
        file, *changes = (layer.only(known.__contains__) for layer in self._layers)
        sweep = {key: values for key, values in self._sweep.items() if key in known}
        for combination in itertools.product(*sweep.values()):
            swept = dict(zip(sweep, combination, strict=True))
            shared = {key: value for key, value in swept.items() if key in of_problem}
            own = {key: value for key, value in swept.items() if key not in of_problem}
            problem, variant = _labelled(task.label, shared), _labelled(algorithm.label, own)
            names = {"task": task.name, "algorithm": algorithm.name}
            values = file.values | task.values | algorithm.values | swept | names
            if "seed" in values:
                raise InputError("a study's seeds are set by first_seed and runs")
            replaced = {key for layer in changes for key in layer.values}
            values = {key: value for key, value in values.items() if key not in replaced}
            source = f"{variant} on {problem}"
            settings = resolve([Layer(source, values, file.folder), *changes])
            if not settings.run.evaluations:  # rivals get the same budget, so none may stop itself
                usual = {"evaluations": task_entry(settings.run.task).evaluations}
                settings = resolve([Layer(source, values, file.folder), *changes, Layer("", usual)])
            with errors_from(source):
                self._try_out(settings)
            yield Cell(
                problem, variant, (task.label, algorithm.label), swept, *self._pack(settings)
            )

    def _try_out(self, settings: Settings) -> None:
        """Read every input and build the algorithm, as a run would."""
        wanted = settings.run.task, settings.task, settings.rich_nodes
        task = next((task for built, task in self._tasks if built == wanted), None)
        if task is None:
            self._tasks.append((wanted, task := settings.build_task(threads=1)))
        Search(settings, task=task)

    def _pack(self, settings: Settings) -> tuple[dict[str, Any], str]:
        packed, files = settings.packed()
        table = {key: value for key, value in packed.table().items() if key != "seed"}
        source = settings.code[1] or user_code.find(gym.module_reference(settings.run.task))
        sources = filter(None, [source, settings.run.algorithm_source])
        code = [
            Path(file).read_bytes() for each in sources for file in user_code.with_imports(each)
        ]
        hashes = list(map(fingerprint, [*files.values(), *code]))
        key = fingerprint(json.dumps([release(), table, hashes], sort_keys=True).encode())[:20]
        self.files[key] = files
        return table, key

    def refuse_unused_keys(self) -> None:
        for key in (key for layer in self._layers for key in layer.values):
            choice(key, "key", [*_OWN_KEYS, *sorted(self._known)])
        for key in self._sweep:
            choice(key, "setting to sweep", sorted(self._known))


def _refuse_repeats(cells: list[Cell]) -> None:
    seen = set()
    for cell in cells:
        if (cell.problem, cell.variant) in seen:
            raise InputError(f"{cell.variant} on {cell.problem} comes twice; give each a label")
        seen.add((cell.problem, cell.variant))


def _baseline(given: Any, cells: list[Cell]) -> str:
    labels = {cell.variant.lower(): cell.variant for cell in cells}
    return given and labels[choice(given, "baseline", labels)]
