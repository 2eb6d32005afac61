"""Thresholds in the units that people think in: millimetres, degrees, and dark or light."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pmbgnp.controllers.gnp_controller.runtime.curves import Curve, distance_at, strongest_point
from pmbgnp.controllers.gnp_controller.runtime.policy import StoredPolicy

_ALIKE = 0.05  # sensors whose distances differ by less than this share are given one figure


class Unit(NamedTuple):
    """What an input measures: "range", "ground", "metres", "degrees", or "" for anything else."""

    kind: str = ""
    curves: frozenset[Curve] = frozenset()  # of the sensors that it may come from

    def words(self, bound: float, at_least: bool) -> str:
        """Say that a value is at least `bound`, or under it. Give "" if only the figure can."""
        if self.kind == "metres":
            return f"{'at least' if at_least else 'under'} {_millimetres(bound)}"
        if self.kind == "degrees":
            side = "left" if bound > 0 or (at_least and not bound) else "right"
            further = at_least == (side == "left")
            angle = f"{'over' if further else 'not over'} {abs(bound):.3g}°"
            return f"{angle} {side}" if bound else f"to the {side}"
        if not self.curves or not all(_is_on(curve, bound) for curve in self.curves):
            return ""
        places = [min(distance_at(curve, bound), curve[-1][0]) for curve in self.curves]
        ways = {curve[strongest_point(curve)][1] >= curve[-1][1] for curve in self.curves}
        if len(ways) > 1:
            return ""
        less, place = at_least in ways, fmean(places)
        if self.kind == "ground":
            return f"dark (under {place:.0%} white)" if less else f"light (over {place:.0%} white)"
        about = "about " * (max(places) - min(places) > _ALIKE * place)
        return f"{'within' if less else 'beyond'} {about}{_millimetres(place)}"


def _is_on(curve: Curve, reading: float) -> bool:
    return min(value for _, value in curve) < reading <= max(value for _, value in curve)


def _millimetres(metres: float) -> str:
    return f"{1000 * metres:.2g} mm" if abs(metres) < 0.01 else f"{1000 * metres:.0f} mm"


def input_curves(policy: StoredPolicy) -> list[Curve]:
    """Give the curve of the sensor behind each input, or none if it drives no robot."""
    if not (robot := policy.made_for):
        return []
    curves = [each.curve for each in robot.sensors] + [each.curve for each in robot.ground]
    return curves[: len(policy.inputs)]


def units_of(policy: StoredPolicy, curves: Sequence[Curve]) -> list[Unit]:
    """Give the unit of each input, given or derived, where the readings follow these curves."""
    units = [
        Unit("range" if at < len(policy.robot.sensors) else "ground", frozenset([curve]))
        for at, curve in enumerate(curves)
    ] or [Unit()] * len(policy.inputs)
    for _, kind, sources, _, _ in policy.derived:
        kinds = {units[source].kind for source in sources}
        if kind in ("max", "min", "lowest") and len(kinds) == 1:
            curve_sets = (units[source].curves for source in sources)
            units.append(Unit(kinds.pop(), frozenset[Curve]().union(*curve_sets)))
        elif kind == "goal_distance" or (kind == "sum" and kinds == {"metres"}):
            units.append(Unit("metres"))
        else:
            units.append(Unit("degrees" * (kind == "goal_bearing")))
    return units
