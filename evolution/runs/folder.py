"""A search and the folder from which it can be resumed or repeated."""

import io
import json
import shutil
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import tomli_w

from pmbgnp.common import documents
from pmbgnp.common.errors import InputError, errors_from
from pmbgnp.common.files import write_atomically
from pmbgnp.common.fingerprints import fingerprint
from pmbgnp.controllers.gnp_controller.runtime.policy_file import load_policy, policy_text
from pmbgnp.evolution.runs import checkpoints
from pmbgnp.evolution.runs.conclusion import conclude, reported_fitness
from pmbgnp.evolution.runs.layers import Layer, read_layer, read_table
from pmbgnp.evolution.runs.remembering import POLICY, SETTINGS
from pmbgnp.evolution.runs.search import Search
from pmbgnp.evolution.runs.settings import INPUTS, Settings, resolve
from pmbgnp.evolution.runs.smaller import SIZES, SIZES_TABLE, policies_by_size, write_sizes
from pmbgnp.evolution.tasks import gym, user_code
from pmbgnp.evolution.tasks.user_code import Consent
from pmbgnp.sim.mazes.files import files_to_keep

FORMAT_VERSION = 1  # of the summary
CHECKPOINT_SECONDS = 1.0
CHECKPOINT, HISTORY, SUMMARY = "checkpoint.npz", "history.csv", "summary.json"
REPORT, PLOTS = "report.html", "plots"
_OWN_NAMES = (
    SETTINGS,
    CHECKPOINT,
    HISTORY,
    POLICY,
    SUMMARY,
    REPORT,
    INPUTS,
    PLOTS,
    SIZES,
    SIZES_TABLE,
)


class Run:
    """A search in its folder. Open one with `start_run` or `resume_run`."""

    def __init__(self, folder: Path, search: Search) -> None:
        self.folder = folder
        self.search = search
        self._seconds = 0.0
        self._fingerprint = _fingerprint(folder)

    def complete(self, on_round: Callable[[Search], None] = lambda _: None) -> dict[str, Any]:
        """Search to the end of the budget, export the result, and return the summary."""
        if summary := self._summary_of_finished_run():
            return summary
        began = time.monotonic() - self._seconds
        next_save = 0.0

        def save_now_and_then(search: Search) -> None:
            nonlocal next_save
            on_round(search)
            if time.monotonic() >= next_save:
                self._save(time.monotonic() - began)
                next_save = time.monotonic() + CHECKPOINT_SECONDS

        self.search.run(save_now_and_then)
        self._save(time.monotonic() - began)  # before choosing, which a longer run does later
        return self._export(began)

    def _summary_of_finished_run(self) -> dict[str, Any] | None:
        if not all((self.folder / name).exists() for name in (SUMMARY, POLICY, HISTORY)):
            return None
        with errors_from(self.folder / SUMMARY):
            summary = documents.read_json(self.folder / SUMMARY)
            documents.check_version(summary, FORMAT_VERSION)
        finished = isinstance(summary, dict) and not summary.get("stopped_early")
        if not finished or summary.get("budget") != self.search.settings.run.evaluations:
            return None
        if "standard_error" not in summary:  # as the first release wrote it
            program = self.search.task.program_of(load_policy(self.folder / POLICY))
            summary |= reported_fitness(self.search, program)._asdict() | {"remark": ""}
        return dict(summary)

    def _export(self, began: float) -> dict[str, Any]:
        search, run = self.search, self.search.settings.run
        conclusion = conclude(search)
        rows = (
            ",".join([f"{generation:.0f}", f"{spent:.0f}", *(f"{value:.6g}" for value in values)])
            for generation, spent, *values in search.history
        )
        write_atomically(self.folder / HISTORY, "\n".join([",".join(search.columns), *rows, ""]))
        write_atomically(self.folder / POLICY, policy_text(conclusion.policy))
        write_sizes(self.folder, policies_by_size(conclusion))
        summary = {
            "version": FORMAT_VERSION,
            **conclusion.policy.origin,
            "size": conclusion.policy.size,
            "remark": conclusion.remark(),
            "budget": run.evaluations,
            "stopped_early": search.stopped,
            "generations": search.generations,
            "solved_at": search.solved_at or None,
            "steps": search.steps,
            "seconds": round(time.monotonic() - began, 3),
        }
        # Written last: it marks the run as finished.
        write_atomically(self.folder / SUMMARY, json.dumps(summary, indent=2) + "\n")
        return summary

    def _save(self, seconds: float) -> None:
        header: dict[str, Any] = {
            "version": checkpoints.FORMAT_VERSION,
            "fingerprint": self._fingerprint,
            "seconds": seconds,
            "code_samples": np.array(self.search.task.code_samples),
        }
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **(self.search.save() | header))
        write_atomically(self.folder / CHECKPOINT, buffer.getvalue())

    def restore(self) -> None:
        with _checkpoint(self.folder) as saved:
            samples, stored = self.search.task.code_samples, saved.get("code_samples", ())
            if len(samples) == len(stored) and not np.allclose(samples, stored, 1e-6, 0, True):
                raise InputError("the run was evolved with another reward than this one")
            self.search.restore(checkpoints.upgraded(saved, self.search.save()))
            self._seconds = float(saved["seconds"])


@contextmanager
def _checkpoint(folder: Path) -> Iterator[Mapping[str, Any]]:
    with errors_from(folder / CHECKPOINT):
        try:
            with (folder / CHECKPOINT).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                version = {"version": int(saved["version"])}
                documents.check_version(version, checkpoints.FORMAT_VERSION)
                yield saved
        except InputError:
            raise
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise InputError(f"damaged ({error}); delete it to repeat the run") from None


@contextmanager
def start_run(search: Search, folder: Path) -> Iterator[Run]:
    settings = search.settings
    _refuse_occupied(folder)
    with locked(folder):
        _refuse_occupied(folder)
        packed, copies = settings.packed(files_to_keep)
        try:
            for name, content in copies.items():
                write_atomically(folder / name, content)
            write_atomically(folder / SETTINGS, tomli_w.dumps(packed.table()))
        except BaseException:  # copies without their settings would block another try
            shutil.rmtree(folder / INPUTS, ignore_errors=True)
            raise
        yield Run(folder, search)


@contextmanager
def resume_run(
    folder: Path,
    evaluations: int | None = None,
    threads: int | None = None,
    named: Sequence[str] = (),
    objects: Mapping[str, Any] | None = None,
) -> Iterator[Run]:
    """Open a stored run. `named` and `objects` are the code that the user gave for it."""
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder}: holds no run, since it has no {SETTINGS}")
    with locked(folder):
        stored = read_layer(folder / SETTINGS)
        if (folder / CHECKPOINT).exists():
            _refuse_edited(folder)
        extension = {} if evaluations is None else {"evaluations": evaluations}
        given = Layer("options", extension, objects=objects or {})
        settings = resolve([stored, given], Consent(named, folder))
        task = settings.run.task
        if task not in named and user_code.lies_in(
            user_code.find(gym.module_reference(task)), folder
        ):
            raise InputError(f"{folder}: its task is code in it; to run that, add --task {task}")
        run = Run(folder, Search(settings, threads))
        if (folder / CHECKPOINT).exists():
            run.restore()
        least = max(_as_stored(folder).run.evaluations, run.search.evaluations)
        if extension and settings.run.evaluations < least:
            raise InputError(f"{folder}: evaluations can only grow, from {least}")
        if extension:
            table = read_table(folder / SETTINGS) | extension
            write_atomically(folder / SETTINGS, tomli_w.dumps(table))
        yield run


def _refuse_edited(folder: Path) -> None:
    now = _fingerprint(folder)
    with _checkpoint(folder) as saved:
        if saved["fingerprint"].item() != now:
            raise InputError(
                f"{SETTINGS} or {INPUTS} changed after this was written; undo that, "
                "or start a new run with evolve --config"
            )


def _refuse_occupied(folder: Path) -> None:
    if (folder / CHECKPOINT).exists() or (folder / SETTINGS).exists():
        raise InputError(f"{folder}: already holds a run; resume it, or choose another --out")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name in _OWN_NAMES:
        if (folder / name).exists():
            raise InputError(f"{folder}: a run would overwrite its {name}; choose another --out")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder's lock, which the system frees however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another command is working in this folder") from None
    with held:
        yield


def _as_stored(folder: Path) -> Settings:
    """Read a run's settings with the paths of its own copies. They are not for building a task."""
    return resolve([read_layer(folder / SETTINGS)], Consent(to_everything=True), training=False)


def _fingerprint(folder: Path) -> str:
    """Hash all that a resumed run must find unchanged. Only the budget may grow."""
    stored = read_table(folder / SETTINGS).items()
    table = {key: value for key, value in stored if key not in ("version", "evaluations")}
    copies = _as_stored(folder).packed()[1]
    return fingerprint(json.dumps(table, sort_keys=True).encode(), *copies.values())
