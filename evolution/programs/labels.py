"""Names for the nodes, branches, places and symbols that a model is about."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pmbgnp.evolution.programs.graphs import Variable


class Labels(NamedTuple):
    rows: tuple[str, ...]
    columns: tuple[str, ...]


def judgment_label(variable: Variable, threshold: float | None) -> str:
    """Name a judgment. A threshold that evolves is None."""
    plain = variable.choices or threshold is None
    return f"{variable.name}?" if plain else f"{variable.name} >= {threshold:g}?"


def action_label(variable: Variable, level: float | None) -> str:
    """Name an action. A level that evolves is None."""
    if level is None:
        return f"set {variable.name}"
    return f"{variable.name} = {variable.choices[int(level)] if variable.choices else f'{level:g}'}"


def numbered_repeats(labels: Iterable[str]) -> tuple[str, ...]:
    """Tell equal labels apart, such as those of a level that is listed twice to favour it."""
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return tuple(numbered)


def place_labels(count: int, width: int) -> list[str]:
    """Name a tree's places by the way from the root: root.2.1 is its second child's first."""
    labels = ["root"]
    for place in range(count - 1):
        labels.append(f"{labels[place // width]}.{place % width + 1}")
    return labels
