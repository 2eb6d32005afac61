"""Making a mined rule fit the rows as well as one small change at a time can."""

import numpy as np

from pmbgnp.common.jit import kernel
from pmbgnp.evolution.programs.graphs import Floats, Ints
from pmbgnp.evolution.rules.bitsets import ALWAYS, Bits, chi_squared, ones


@kernel
def tighten(
    rules: Ints, bits: Bits, families: Ints, target: Bits, rows: int, members: int, costs: Floats
) -> Floats:
    """Drop or move each condition in turn, in place, if that raises the rule's merit.

    A rule whose first place is spare may also gain one condition.
    The merit, which is returned, is χ² over `costs`[number of conditions].
    """
    merits = np.zeros(len(rules))
    rest = np.zeros(len(target), np.uint64)
    for index in range(len(rules)):
        rule = rules[index]
        for turn in range(2 * len(rule)):
            place = turn % len(rule)
            first = last = rule[place]
            if first != ALWAYS:
                while families[first - 1] == families[last]:
                    first -= 1
                while last + 1 < len(families) and families[last + 1] == families[first]:
                    last += 1
            elif turn == 0:
                first, last = 1, len(families) - 1
            else:
                continue
            rule[place], others = ALWAYS, 0
            for word in range(len(rest)):
                rest[word] = bits[ALWAYS, word]
            for item in rule:
                others += item != ALWAYS
                for word in range(len(rest)):
                    rest[word] &= bits[item, word]
            merits[index] = -1.0
            for option in range(first - 1, last + 1):
                item = option if option >= first else ALWAYS
                covered = hits = 0
                for word in range(len(rest)):
                    covered += ones(rest[word] & bits[item, word])
                    hits += ones(rest[word] & bits[item, word] & target[word])
                merit = chi_squared(covered, hits, members, rows) / costs[others + (item != ALWAYS)]
                if merit > merits[index]:
                    merits[index], rule[place] = merit, item
    return merits
