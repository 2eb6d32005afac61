"""The ranges over which stages loop. `state` is a STATE record and `setup` a SETUP record.

Loops over lanes hold no jumps, so they compile to SIMD code. What only a few lanes need goes
through `state.queue`.
"""

from typing import Any

from pmbgnp.common.jit import inlined


@inlined
def lanes(state: Any) -> range:
    return range(len(state.x))


@inlined
def sensors(state: Any, setup: Any) -> range:
    """Give the sensors' places. A GPU's state is made to measure, so its range is constant."""
    return range(len(state.distance) if len(state.x) == 1 else setup.sensors)


@inlined
def ground_rows(state: Any, setup: Any) -> range:
    """Give the places of the ground sensors' readings among the inputs."""
    if len(state.x) == 1:
        return range(len(state.distance), len(state.inputs))
    return range(setup.sensors, setup.sensors + setup.ground)
