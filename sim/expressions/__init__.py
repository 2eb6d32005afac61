"""The benchmarks of the XEDP paper, which score expression trees.

A tree is a row of symbol numbers in heap order: with at most `width` children a node, those of
place p are at width * p + 1 and onwards. Places that the tree does not reach hold UNUSED.
"""

import numpy as np
from numpy.typing import NDArray

Trees = NDArray[np.int16]
UNUSED = -1
