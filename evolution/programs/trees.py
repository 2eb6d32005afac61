"""The trees that `gp`, `pipe`, `edp` and `xedp` search, and what they mean for a task.

For an expression task a tree is the program. For a graph task it is a decision tree: its functions
are judgments that take no time, and its terminals are actions that lead back to the root.
"""

from itertools import product

import numpy as np

from pmbgnp.common.errors import InputError
from pmbgnp.common.jit import kernel
from pmbgnp.controllers.gnp_controller.runtime.graph import STEP_TIME
from pmbgnp.evolution.algorithms.settings import TreeShapeSettings
from pmbgnp.evolution.models.labelled import Model
from pmbgnp.evolution.models.trees import Shape
from pmbgnp.evolution.programs.conversion import MAX_TREE_PLACES
from pmbgnp.evolution.programs.graphs import Floats, Graphs, Ints, Signature, graph_type, repeated
from pmbgnp.evolution.programs.labels import (
    action_label,
    judgment_label,
    numbered_repeats,
    place_labels,
)
from pmbgnp.evolution.programs.layout import levels_of
from pmbgnp.evolution.programs.walks import reachable
from pmbgnp.sim.expressions import Trees

MAX_ACTIONS = 1_000

Action = tuple[tuple[int, float], ...]  # outputs, each by its number and with its value


def actions_of(signature: Signature, levels: tuple[float, ...], whole: bool) -> list[Action]:
    choices = levels_of(signature.actions, levels, "action_levels")
    parts = [[(output, level) for level in each] for output, each in enumerate(choices)]
    if whole and np.prod(list(map(len, parts)), dtype=float) > MAX_ACTIONS:
        raise InputError(f"the outputs combine to over {MAX_ACTIONS} actions; set action_levels")
    return list(product(*parts)) if whole else [(part,) for each in parts for part in each]


def action_graph(signature: Signature, actions: list[Action], blanks: int) -> tuple[Graphs, Ints]:
    """Give a graph with that many blank nodes, then the actions, and each action's first node.

    An action ends the step and leads to node 0.
    """
    parts = len(actions[0])
    outputs, values = np.array(actions).reshape(-1, 2).T
    graph = np.zeros(1, graph_type(blanks + len(values), signature.width))
    nodes = np.arange(blanks, blanks + len(values))
    last = (nodes - blanks) % parts == parts - 1
    graph["function"][0, blanks:] = len(signature.inputs) + outputs
    graph["value"][0, blanks:], graph["time"][0, blanks:] = values, STEP_TIME * last
    graph["links"][0, blanks:] = np.where(last, 0, nodes + 1)[:, None]
    return graph, nodes[::parts]


class TreeSpace:
    """The trees over these symbols, each with its number of children. A tree is its own program."""

    def __init__(
        self, symbols: list[tuple[str, int]], settings: TreeShapeSettings, deepest: int
    ) -> None:
        names, arities = zip(*symbols, strict=True)
        self._names = numbered_repeats(names)
        self._rows: dict[int, tuple[str, ...]] = {}  # by the number of contexts
        depth = min(settings.tree_depth, deepest)
        width, functions = int(max(arities)), int(np.count_nonzero(arities))
        inner = self.inner_places = sum(width**level for level in range(depth))
        if width * inner >= MAX_TREE_PLACES:
            raise InputError(f"trees would have over {MAX_TREE_PLACES} places; lower tree_depth")
        self.prior = _prior(inner, width, functions, len(arities), settings.terminal_share)
        self.shape = Shape(np.array([*arities, 0]), functions, width, self.prior.cumsum(axis=-1))

    def programs(self, trees: Trees) -> Graphs:
        return trees

    def labelled(self, model: Floats) -> Model:
        """Name a model P[place, context, symbol]. The root has only the first context."""
        places, contexts, symbols = model.shape
        if contexts not in self._rows:
            root, *others = place_labels(places, self.shape.width)
            parents = (
                [f" under {name}" for name in self._names[:contexts]] if contexts > 1 else [""]
            )
            self._rows[contexts] = (root, *(place + each for place in others for each in parents))
        rows = np.vstack([model[0, 0], model[1:].reshape(-1, symbols)])
        return Model(rows, self._rows[contexts], self._names)


class DecisionTrees(TreeSpace):
    """The trees that test a signature's inputs and set its outputs. Their programs are graphs.

    A tree has no memory, so it cannot grow from a `first` graph. It runs after that one's opening.
    """

    def __init__(
        self, signature: Signature, settings: TreeShapeSettings, first: Graphs | None
    ) -> None:
        levels = levels_of(signature.inputs, settings.thresholds, "thresholds")
        tests = [
            (index, level)
            for index, variable in enumerate(signature.inputs)
            for level in ((0.0,) if variable.choices else levels[index])
        ]
        actions = actions_of(signature, settings.action_levels, settings.whole_actions)
        inputs, outputs = signature.inputs, signature.actions
        symbols = [(judgment_label(inputs[at], x), signature.branch_counts[at]) for at, x in tests]
        for action in actions:
            symbols.append((", ".join(action_label(outputs[at], x) for at, x in action), 0))
        super().__init__(symbols, settings, settings.tree_depth)
        self._template, self._entries = action_graph(signature, actions, self.inner_places)
        if first is not None:
            self._template = _after_opening(self._template, first, signature)
        self._tests = np.array(tests)

    def programs(self, trees: Trees) -> Graphs:
        graphs = repeated(self._template, len(trees))
        fields = graphs["function"], graphs["value"], graphs["links"]
        _decode(trees, self._tests, self._entries, self.shape.width, *fields)
        return graphs


def _after_opening(graph: Graphs, first: Graphs, signature: Signature) -> Graphs:
    """Put before node 0 of a graph those nodes of `first` that it may leave for good.

    They are the ones from which its start can be reached. Where that is all, it has no opening.
    """
    size, count = graph["time"].size, first["time"].size
    from_each = repeated(first, count)
    from_each["start"] = np.arange(count)
    opening = reachable(from_each, signature)[:, 0]
    if opening.all():
        return graph
    joined = np.zeros(1, graph_type(size + count, signature.width))
    for name in "function", "value", "time":
        joined[name] = np.hstack([graph[name], first[name]])
    onward = np.where(opening[first["links"]], first["links"] + size, 0)
    joined["links"], joined["start"] = np.hstack([graph["links"], onward]), size
    return joined


def _prior(inner: int, width: int, functions: int, symbols: int, terminal_share: float) -> Floats:
    """Give the model that knows only that the root is a function and the last level terminals."""
    shares = np.ones((width * inner + 1, 1, 1))  # of terminals, by place
    shares[:inner], shares[0] = terminal_share, 0
    is_function = np.arange(symbols) < functions
    return np.where(is_function, (1 - shares) / functions, shares / (symbols - functions))


@kernel
def _decode(
    trees: Trees, tests: Floats, entries: Ints, width: int, functions: Ints, values: Floats,
    links: Ints,
) -> None:  # fmt: skip
    """Make node p of each graph the judgment at place p of its tree. All share the actions."""
    for index, tree in enumerate(trees):
        for place in range((len(tree) - 1) // width):
            symbol = tree[place]
            if 0 <= symbol < len(tests):
                functions[index, place], values[index, place] = tests[symbol, 0], tests[symbol, 1]
                for branch in range(width):
                    child = width * place + 1 + branch
                    action = tree[child] - len(tests)
                    links[index, place, branch] = entries[action] if action >= 0 else child
                    if tree[child] < 0:
                        links[index, place, branch] = 0
