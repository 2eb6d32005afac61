"""The record types that pass between the simulator and its kernel."""

import numpy as np

from controllers.gnp_controller.runtime.graph import SENSOR_COUNT
from controllers.gnp_controller.runtime.robot import MAX_CURVE_POINTS
from sim.world import MAX_NEARBY_WALLS

LANES = 64  # trials that one thread advances together


def _record(*groups: tuple[str, str, tuple[int, ...]]) -> np.dtype[np.void]:
    """Each group is field names, their type and their shape."""
    fields = [(name, kind, shape) for names, kind, shape in groups for name in names.split()]
    return np.dtype(fields, align=True)


# The fields of the runtime's Node, in its order.
NODE = _record(
    ("next", "u4", (2,)),
    ("time sensor", "u2", ()),
    ("threshold", "f4", ()),
    ("wheel", "u4", ()),
    ("speed", "f4", ()),
)

# The robot and the trial's conditions. Time is counted in steps.
SETUP = _record(
    ("steps patience pieces", "i4", ()),
    ("radius track unit_travel acceleration delay", "f4", ()),
    ("scale_spread gain_spread harsh_share", "f4", ()),
    ("extra_scale_spread mounting_error extra_delay extra_noise extra_idle", "f4", ()),
    ("slip_spread sensor_noise idle_level", "f4", ()),
    ("sensor_x sensor_y sensor_heading", "f4", (SENSOR_COUNT,)),
    ("curve_distance curve_reading curve_slope", "f4", (SENSOR_COUNT, MAX_CURVE_POINTS)),
)

# One thread's trials. The last axis is the lane, and since all fields lie at fixed places in one
# block, the compiler can see that they do not overlap and turns loops over lanes into SIMD code.
STATE = _record(
    ("trial step last_reward contacts columns rows first_cell cell wall_count", "i4", (LANES,)),
    ("key node chain queue elapsed contact", "u4", (LANES,)),
    ("x y cos sin old_x old_y nearest earned total delay noise", "f4", (LANES,)),
    ("local_x local_y local_cos local_sin local_length", "f4", (LANES,)),
    ("wheels", "f4", (3, LANES)),
    ("old_wheels speed gain", "f4", (2, LANES)),
    ("ray_cos ray_sin inverse_scale idle distance readings", "f4", (SENSOR_COUNT, LANES)),
    ("walls", "f4", (MAX_NEARBY_WALLS, 5, LANES)),
)

OUTCOME = _record(("reward", "f4", ()), ("contacts steps", "i4", ()))

# The state after a step. Frame 0 is the start.
FRAME = _record(
    ("x y heading left right reward", "f8", ()),
    ("readings", "f4", (SENSOR_COUNT,)),
    ("contact", "?", ()),
)
