"""A search and the folder from which it can be resumed or repeated."""

import hashlib
import io
import json
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import numpy as np
import tomli_w

from controllers.gnp_controller.runtime import documents
from controllers.gnp_controller.runtime.documents import InputError, blame
from controllers.gnp_controller.runtime.files import write_atomically
from evolution.search import Search
from evolution.settings import FORMAT_VERSION as SETTINGS_VERSION
from evolution.settings import INPUTS, Layer, read_layer, resolve

FORMAT_VERSION = 1  # of the checkpoint and the summary
CHECKPOINT_SECONDS = 1.0
SETTINGS, CHECKPOINT, HISTORY = "settings.toml", "checkpoint.npz", "history.csv"
POLICY, SUMMARY, REPORT = "policy.json", "summary.json", "report.html"
PLOTS = "plots"
_OWN_NAMES = (SETTINGS, CHECKPOINT, HISTORY, POLICY, SUMMARY, REPORT, INPUTS, PLOTS)


class Run:
    """Open one with `start_run` or `resume_run`."""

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
        while self.search.advance():
            on_round(self.search)
            if time.monotonic() >= next_save:
                self._save(time.monotonic() - began)
                next_save = time.monotonic() + CHECKPOINT_SECONDS
        self._save(time.monotonic() - began)  # before choosing, which a longer run does later
        return self._export(began)

    def _summary_of_finished_run(self) -> dict[str, Any] | None:
        if not all((self.folder / name).exists() for name in (SUMMARY, POLICY, HISTORY)):
            return None
        with blame(self.folder / SUMMARY):
            summary = documents.read_json(self.folder / SUMMARY)
            documents.check_version(summary, FORMAT_VERSION)
        finished = isinstance(summary, dict) and not summary.get("stopped_early")
        return (
            summary
            if finished and summary.get("budget") == self.search.settings.run.evaluations
            else None
        )

    def _export(self, began: float) -> dict[str, Any]:
        search, run = self.search, self.search.settings.run
        graph = search.choose()
        facts = search.facts(graph)
        rows = (
            ",".join([f"{generation:.0f}", f"{spent:.0f}", *(f"{value:.6g}" for value in values)])
            for generation, spent, *values in search.history
        )
        write_atomically(self.folder / HISTORY, "\n".join([",".join(search.columns), *rows, ""]))
        write_atomically(self.folder / POLICY, search.task.export(graph, facts))
        summary = {
            "version": FORMAT_VERSION,
            **facts,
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
            "version": FORMAT_VERSION,
            "fingerprint": self._fingerprint,
            "seconds": seconds,
        }
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **(self.search.save() | header))
        write_atomically(self.folder / CHECKPOINT, buffer.getvalue())

    def restore(self) -> None:
        path = self.folder / CHECKPOINT
        with blame(path):
            try:
                with path.open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                    documents.check_version({"version": int(saved["version"])}, FORMAT_VERSION)
                    if saved["fingerprint"].item() != self._fingerprint:
                        raise InputError(
                            f"{SETTINGS} or {INPUTS} changed after this was written; undo that, "
                            "or start a new run with evolve --config"
                        )
                    self.search.restore(saved)
                    self._seconds = float(saved["seconds"])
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
        packed, copies = settings.packed()
        for name, content in copies.items():
            write_atomically(folder / name, content)
        write_atomically(folder / SETTINGS, tomli_w.dumps(packed.table()))
        yield Run(folder, search)


@contextmanager
def resume_run(
    folder: Path, evaluations: int | None = None, threads: int | None = None
) -> Iterator[Run]:
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder}: holds no run, since it has no {SETTINGS}")
    with locked(folder):
        stored = read_layer(folder / SETTINGS)
        extension = {} if evaluations is None else {"evaluations": evaluations}
        run = Run(folder, Search(resolve([stored, Layer("options", extension)]), threads))
        if (folder / CHECKPOINT).exists():
            run.restore()
        budget = run.search.settings.run.evaluations
        least = max(resolve([stored]).run.evaluations, run.search.evaluations)
        if budget < least:
            raise InputError(f"{folder}: evaluations can only grow, from {least}")
        if extension:
            table = {"version": SETTINGS_VERSION, **stored.values, **extension}
            write_atomically(folder / SETTINGS, tomli_w.dumps(table))
        yield run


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
    """The system frees this lock however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another command is working in this folder") from None
    with held:
        yield


def _fingerprint(folder: Path) -> str:
    """Of all that a resumed run must find unchanged. Only the budget may grow."""
    stored = read_layer(folder / SETTINGS)
    table = {key: value for key, value in stored.values.items() if key != "evaluations"}
    digest = hashlib.sha256(json.dumps(table, sort_keys=True).encode())

    def include(path: str) -> str:
        digest.update(Path(path).read_bytes().replace(b"\r\n", b"\n"))
        return path

    resolve([stored]).task.map_files(include)
    return digest.hexdigest()
