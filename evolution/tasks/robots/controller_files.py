"""Running a robot's controller that a user has written in Python, or exported and edited."""

import inspect
import reprlib
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from pmbgnp.common.documents import read_text
from pmbgnp.common.errors import InputError, one_line
from pmbgnp.controllers.gnp_controller.runtime.robot import MAX_SPEED
from pmbgnp.sim.robot.drivers import CodeDriver, Steer

_MODULE = "pmbgnp_users_controller"
_FASTEST = MAX_SPEED + 1e-7  # leaves room for rounding
_FAILURES = (Exception, SystemExit)


class ControllerFile(CodeDriver):
    """A file with a class `Controller` that has a method `step`, or with a function `step`.

    Each trial runs the file afresh, as a robot would, so that trials share none of its variables.
    """

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.name, str(path.resolve())
        try:
            self._code = compile(read_text(path), self._path, "exec", dont_inherit=True)
        except SyntaxError as error:
            raise InputError(f"line {error.lineno or 1}: {one_line(error.msg)}") from None
        if (folder := str(path.resolve().parent)) not in sys.path:
            sys.path.append(folder)  # last, so that it hides no library
        self.names = self._run()
        if not callable(self.names.get("Controller", self.names.get("step"))):
            raise InputError("has neither a class Controller nor a function step(readings)")

    def _run(self) -> dict[str, Any]:
        sys.modules[_MODULE] = module = ModuleType(_MODULE)  # where dataclasses look for it
        module.__file__ = self._path
        try:
            exec(self._code, vars(module))
        except _FAILURES as error:
            advice = ""
            if isinstance(error, ImportError) and error.name == "controller":
                advice = '; put what needs Webots under if __name__ == "__main__"'
            raise self._mistake(error, advice) from None
        return vars(module)

    def start(self, goal: Sequence[float] | None) -> Steer:
        names, steps = self._run(), 0
        try:
            kind = names.get("Controller")
            step = kind(**_goal_for(kind, goal)).step if kind else names["step"]
            extra = _goal_for(step, goal)
            takes_pose = len(inspect.signature(step).parameters) > 1 + len(extra)
        except _FAILURES as error:
            raise self._mistake(error, ", as a trial began") from None

        def steer(readings: Sequence[float], pose: Sequence[float] | None) -> tuple[float, float]:
            nonlocal steps
            steps += 1
            try:
                speeds = step(readings, pose, **extra) if takes_pose else step(readings, **extra)
            except _FAILURES as error:
                raise self._mistake(error, f", in step {steps} of a trial", step) from None
            try:
                left, right = speeds
                if abs(left) <= _FASTEST and abs(right) <= _FASTEST:
                    return float(left), float(right)
            except (TypeError, ValueError):
                pass
            raise InputError(
                f"{_line_of(step)}step gave {one_line(reprlib.repr(speeds))} in step {steps} of a "
                f"trial; it must give two speeds, left and right, from -{MAX_SPEED} to {MAX_SPEED}"
            )

        return steer

    def _mistake(self, error: BaseException, when: str, called: Any = None) -> InputError:
        """Name an error, at the last line of the file that it passed."""
        passed = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in passed if frame.f_code.co_filename == self._path]
        place = f"line {lines[-1]}: " if lines else _line_of(called)
        cause = ": ".join(filter(None, [type(error).__name__, one_line(error)[:300]]))
        return InputError(f"{place}{cause}{when}")


def _goal_for(function: Callable[..., Any], goal: Sequence[float] | None) -> dict[str, Any]:
    """Give the goal as a keyword, if the function takes it."""
    with suppress(ValueError):  # a built-in may have no signature
        if "goal" in inspect.signature(function).parameters:
            return {"goal": goal}
    return {}


def _line_of(function: Any) -> str:
    code = getattr(function, "__code__", None)
    return f"line {code.co_firstlineno}: " if code else ""
