"""Plots of a physical robot's calibration and run."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pmbgnp.controllers.gnp_controller.runtime.robot import Robot
from pmbgnp.figures.canvas import CONTACT, INK, REWARDED, UNREWARDED


def calibration_figure(calibrated: Robot, nominal: Robot) -> Figure:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for sensor in calibrated.sensors:
        distances, readings = np.array(sensor.raw_curve).T
        axes.plot(
            1000 * distances, readings, ".-", label=f"{sensor.name} (idle {readings[-1]:.0f})"
        )
    distances, readings = np.array(nominal.sensors[0].raw_curve or nominal.sensors[0].curve).T
    axes.plot(1000 * distances, readings, "--", color=INK, label="nominal")
    axes.set(xlabel="distance from the sensor (mm)", ylabel="raw reading", ylim=(0, None))
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    return figure


def run_figure(log_path: Path, robot: Robot) -> Figure:
    """Plot a run's log against time, and beside that its path if the log has one."""
    log = np.genfromtxt(log_path, delimiter=",", names=True, ndmin=1, invalid_raise=False)
    columns = log.dtype.names or ()
    figure = Figure(figsize=(15 if "x" in columns else 10, 7.5), layout="constrained")
    panels = figure.add_gridspec(1, 2, width_ratios=(2, 1)) if "x" in columns else None
    rows = (panels or figure.add_gridspec())[0].subgridspec(4, 1, height_ratios=(2, 1, 1, 1))
    readings, wheels, own, timing = np.ravel(rows.subplots(sharex=True))  # type: ignore[arg-type]
    time, measure = log["time"], columns[-3]
    for index, name in enumerate([*robot.sensor_names, *(each.name for each in robot.ground)]):
        if f"raw{index}" in columns:
            style = "-" if index < len(robot.sensors) else ":"
            readings.plot(time, log[f"raw{index}"], style, linewidth=0.9, label=name)
    for side, colour in ("left", REWARDED), ("right", UNREWARDED):
        wheels.step(time, log[side], where="post", color=colour, linewidth=0.9, label=side)
    if measure == "reward":
        own.step(time, log[measure], color=REWARDED, linewidth=0.5, alpha=0.5, label="each step")
        so_far = np.cumsum(log[measure]) / np.maximum(1, np.arange(len(log)))
        own.plot(time, so_far, color=INK, label="mean so far")
    else:
        own.plot(time, log[measure], color=INK, label="as the robot has it")
    timing.plot(time, log["busy_ms"], ".", color=INK, markersize=2, label="taken")
    timing.axhline(1000 * robot.step_length, color=CONTACT, linestyle="--", label="step length")
    timing.set(xlabel="seconds", ylim=(0, None))
    labels = ("raw reading", "speed sent", measure.replace("_", " "), "milliseconds")
    for axes, label in zip(figure.axes, labels, strict=True):
        axes.set_ylabel(label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    if panels:
        path = figure.add_subplot(panels[1], title="path by odometry")
        path.plot(log["x"], log["y"], color=REWARDED)
        path.plot(0, 0, "o", color=INK)
        path.set(xlabel="metres ahead of the start", ylabel="metres to its left")
        path.set_aspect("equal", adjustable="datalim")
    return figure
