"""Pictures of one trial of a user's task."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from pmbgnp.controllers.gnp_controller.runtime.policy import Signal, StoredPolicy
from pmbgnp.evolution.programs.graphs import Floats
from pmbgnp.figures.canvas import INK, REWARDED, UNREWARDED, gif

_MOST_INPUTS, _MOST_OUTPUTS, _MOST_TICKS = 10, 6, 6
_PICTURES, _PIXELS = 100, 400


def trial_figure(policy: StoredPolicy, inputs: Floats, outputs: Floats, rewards: Floats) -> Figure:
    """Plot the first inputs and outputs, and the score so far, against the step."""
    rows = [
        *((*pair, REWARDED) for pair in zip(policy.inputs[:_MOST_INPUTS], inputs.T, strict=False)),
        *(
            (*pair, UNREWARDED)
            for pair in zip(policy.outputs[:_MOST_OUTPUTS], outputs.T, strict=False)
        ),
        (Signal("score", 0, 0), rewards.cumsum(), INK),
    ]
    figure = Figure(figsize=(8, 0.6 + 0.8 * len(rows)), layout="constrained")
    for axes, (signal, values, colour) in zip(
        figure.subplots(len(rows), sharex=True), rows, strict=True
    ):
        axes.stairs(values, baseline=None, color=colour, linewidth=1.5)
        axes.set_ylabel(signal.name[:24], rotation=0, ha="right", va="center", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        if 0 < len(signal.choices) <= _MOST_TICKS:
            axes.set_yticks(range(len(signal.choices)), signal.choices, parse_math=False)
    axes.set_xlabel("step")
    figure.align_ylabels()
    return figure


def film(frames: Iterable[Callable[[], Any]], steps: int, frames_a_second: float) -> bytes:
    """Make a GIF of a trial of so many steps. Each frame is drawn only if it is shown."""
    stride = steps // _PICTURES + 1
    shown = (draw() for step, draw in enumerate(frames) if step % stride == 0 or step == steps)
    return gif(map(_picture, shown), max(20, round(1000 * stride / frames_a_second)))


def _picture(pixels: Any) -> Image.Image:
    picture = Image.fromarray(np.asarray(pixels, np.uint8))
    picture.thumbnail((_PIXELS, _PIXELS))
    return picture.quantize(64, Image.Quantize.FASTOCTREE)
