"""The record types that pass between the simulator and its kernel."""

import numpy as np
from pmbgnp.controllers.gnp_controller.runtime.sensors import MAX_CURVE_POINTS

SENSOR_COUNT, MAX_READING = 8, 1023
LANES = 64  # trials that one CPU thread advances together
MAX_NEARBY_WALLS = 1024


def _record(*groups: tuple[str, str, tuple[int, ...]]) -> np.dtype[np.void]:
    """Each group is field names, their type and their shape.

    Fields are attributes in plain Python too (`np.record`), which is how CUDA's simulator runs.
    """
    fields = [(name, kind, shape) for names, kind, shape in groups for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


# Either kind of node, so that running one needs no jump, which would often be mispredicted. A
# judgment sets a spare third wheel, and a processing node has a threshold that no reading meets.
NO_WHEEL = 2
NODE = _record(
    ("next", "u4", (2,)),
    ("time sensor", "u2", ()),
    ("threshold", "f4", ()),
    ("wheel", "u4", ()),
    ("speed", "f4", ()),
)

# A wall, in a chain of those near a cell. Link 0 is the empty chain.
LINK = _record(("x y cos sin length", "f4", ()), ("rest", "u4", ()), ("count", "i4", ()))

# A maze's size in cells, its first cell and its share of the start poses.
GRID = _record(("columns rows cell start starts", "u4", ()))

# The robot and the trial's conditions. Time is counted in steps.
SETUP = _record(
    ("steps patience search_steps pieces", "i4", ()),
    ("radius track unit_travel acceleration delay", "f4", ()),
    ("scale_spread gain_spread harsh_share wide_beam_share", "f4", ()),
    ("extra_scale_spread mounting_error extra_delay extra_noise extra_idle", "f4", ()),
    ("slip_spread sensor_noise idle_level spike_share", "f4", ()),
    ("sensor_x sensor_y sensor_heading", "f4", (SENSOR_COUNT,)),
    ("curve_distance curve_intercept curve_slope", "f4", (SENSOR_COUNT, MAX_CURVE_POINTS + 1)),
)


def state_record(lanes: int, wall_slots: int) -> np.dtype[np.void]:
    """One thread's trials, with the lane as the last axis.

    All fields lie at fixed places in one block, so the compiler can see that they do not overlap.
    It turns loops over many lanes into SIMD code, and keeps a single lane in registers.
    """
    return _record(
        ("trial step last_reward contacts", "i4", (lanes,)),
        ("columns rows first_cell cell wall_count", "i4", (lanes,)),
        ("key node chain queue elapsed contact wide_beams", "u4", (lanes,)),
        ("x y cos sin old_x old_y nearest earned total delay noise", "f4", (lanes,)),
        ("wall_x wall_y wall_cos wall_sin wall_half", "f4", (lanes,)),
        ("wheels", "f4", (3, lanes)),
        ("old_wheels speed mean_speed gain", "f4", (2, lanes)),
        ("ray_cos ray_sin inverse_scale idle distance readings", "f4", (SENSOR_COUNT, lanes)),
        ("walls", "f4", (wall_slots, 5, lanes)),
    )


STATE = state_record(LANES, MAX_NEARBY_WALLS)

OUTCOME = _record(("reward", "f4", ()), ("contacts steps", "i4", ()))

# The state after a step. Frame 0 is the start.
FRAME = _record(
    ("x y heading left right reward", "f8", ()),
    ("readings", "f4", (SENSOR_COUNT,)),
    ("contact", "?", ()),
)
