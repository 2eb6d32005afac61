"""The Max problem and the Boolean multiplexer."""

import numpy as np
from numpy.typing import NDArray

from pmbgnp.common.jit import kernel
from pmbgnp.sim.expressions import Trees

MAX_SYMBOLS = {"+": 2, "*": 2, "0.5": 0}  # each with its number of children
_GATES = {"and": 2, "or": 2, "not": 1, "if": 3}
_FIRST_INPUT = len(_GATES)


@kernel
def max_values(trees: Trees) -> NDArray[np.float64]:
    """Give the value of each tree of sums and products."""
    results, values = np.empty(len(trees)), np.zeros(trees.shape[1])
    for index, tree in enumerate(trees):
        for place in range(len(tree) - 1, -1, -1):
            if tree[place] == 0:
                values[place] = values[2 * place + 1] + values[2 * place + 2]
            elif tree[place] == 1:
                values[place] = values[2 * place + 1] * values[2 * place + 2]
            else:
                values[place] = 0.5
        results[index] = values[0]
    return results


class MultiplexerCircuit:
    """Scores trees on giving the data bit that the address names; a0 is its lowest bit."""

    def __init__(self, bits: int) -> None:
        addresses = {6: 2, 11: 3}[bits]
        names = [f"a{bit}" for bit in range(addresses)] + [f"d{bit}" for bit in range(2**addresses)]
        self.symbols = _GATES | dict.fromkeys(names, 0)
        self.cases = 2**bits
        cases = np.arange(self.cases)
        shifts = [*range(bits), addresses + cases % 2**addresses]
        columns = np.array([cases >> shift & 1 for shift in shifts], np.uint8)
        self._columns = np.packbits(columns, axis=1).view(np.uint64)  # 64 cases a word

    def right_answers(self, trees: Trees) -> NDArray[np.float64]:
        agreement = ~(_outputs(trees, self._columns) ^ self._columns[-1])
        return np.asarray(np.bitwise_count(agreement).sum(axis=1), float)


@kernel
def _outputs(trees: Trees, columns: NDArray[np.uint64]) -> NDArray[np.uint64]:
    words = columns.shape[1]
    results = np.empty((len(trees), words), np.uint64)
    values = np.zeros((trees.shape[1], words), np.uint64)
    for index, tree in enumerate(trees):
        for place in range(len(tree) - 1, -1, -1):
            symbol, child = tree[place], 3 * place + 1
            for word in range(words if symbol >= 0 else 0):
                if symbol >= _FIRST_INPUT:
                    value = columns[symbol - _FIRST_INPUT, word]
                elif symbol == 0:
                    value = values[child, word] & values[child + 1, word]
                elif symbol == 1:
                    value = values[child, word] | values[child + 1, word]
                elif symbol == 2:
                    value = ~values[child, word]
                else:
                    test = values[child, word]
                    value = test & values[child + 1, word] | ~test & values[child + 2, word]
                values[place, word] = value
        for word in range(words):
            results[index, word] = values[0, word]
    return results
