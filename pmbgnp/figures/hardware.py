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
    log = np.genfromtxt(log_path, delimiter=",", names=True, ndmin=1, invalid_raise=False)
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    readings, wheels, reward, timing = figure.subplots(4, sharex=True, height_ratios=(2, 1, 1, 1))
    time = log["time"]
    for index, name in enumerate(robot.sensor_names):
        readings.plot(time, log[f"raw{index}"], linewidth=0.9, label=name)
    for side, colour in ("left", REWARDED), ("right", UNREWARDED):
        wheels.step(time, log[side], where="post", color=colour, linewidth=0.9, label=side)
    reward.step(time, log["reward"], color=REWARDED, linewidth=0.5, alpha=0.5, label="each step")
    so_far = np.cumsum(log["reward"]) / np.maximum(1, np.arange(len(log)))
    reward.plot(time, so_far, color=INK, label="mean so far")
    timing.plot(time, log["busy_ms"], ".", color=INK, markersize=2, label="taken")
    timing.axhline(1000 * robot.step_length, color=CONTACT, linestyle="--", label="step length")
    timing.set(xlabel="seconds", ylim=(0, None))
    labels = ("raw reading", "speed sent", "reward", "milliseconds")
    for axes, label in zip(figure.axes, labels, strict=True):
        axes.set_ylabel(label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return figure
