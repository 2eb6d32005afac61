"""How a policy for a user's own task, or for a Gymnasium environment, is shown."""

from contextlib import suppress

from pmbgnp.common.errors import InputError
from pmbgnp.evolution.tasks.own import GymTask
from pmbgnp.evolution.tasks.stepped import SteppedTask
from pmbgnp.figures.canvas import render
from pmbgnp.figures.trials import film, trial_figure
from pmbgnp.reports.view import View


class SteppedView(View):
    task: SteppedTask

    def pictures(self) -> dict[str, bytes]:
        figure = trial_figure(self.policy, *self.task.trace(self.policy, self.seed))
        return {"trial.png": render(figure)} | super().pictures()


class GymView(SteppedView):
    task: GymTask

    def pictures(self) -> dict[str, bytes]:
        with suppress(InputError):  # a page does without
            return {"animation.gif": self._animation()} | super().pictures()
        return super().pictures()

    def file(self, title: str, suffix: str) -> bytes | str:
        return self._animation() if suffix == ".gif" else super().file(title, suffix)

    def _animation(self) -> bytes:
        steps = len(self.task.trace(self.policy, self.seed)[2])
        try:
            environments = self.task.environments
            frames = environments.film(self.policy, self.seed)
            return film(frames, steps, environments.frames_a_second)
        except Exception as error:  # environments raise what they like for what they lack
            raise InputError(f"{self.task.name} cannot be drawn: {error}") from None
