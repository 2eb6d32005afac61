"""The record types that pass between the simulator and its kernels.

Lengths are in metres, angles in radians, time in steps, and speeds in units from -10 to 10.
"""

from typing import Any

import numpy as np

from pmbgnp.controllers.gnp_controller.runtime.ground import MAX_GROUND_SENSORS
from pmbgnp.controllers.gnp_controller.runtime.policy_file import MAX_SIGNALS
from pmbgnp.controllers.gnp_controller.runtime.sensors import MAX_SENSORS

LANES = 64  # trials that one CPU thread advances together
MAX_NEARBY_WALLS = 1024
MEMORY = 16  # numbers that a user's reward can keep in a trial

Shape = tuple[int, ...]


def _record(*groups: tuple[str, str] | tuple[str, str, Shape]) -> np.dtype[np.void]:
    """Make a record type. Each group is field names, their type and any shape.

    Fields are attributes in plain Python too (`np.record`), which is how CUDA's simulator runs.
    """
    fields = [(name, *rest) for names, *rest in groups for name in names.split()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


# Either kind of node, so that running one needs no jump, which would often be mispredicted.
# `programs.make_judgment` and `programs.make_move` fill one.
# A command holds the bits of two float32 speeds, the left one's lowest, so one store sets both.
NODE = _record(
    ("next", "u4", (2,)),  # the node that follows, under the threshold and from it on
    ("time input", "u2"),  # time units taken; the place of the input tested
    ("threshold", "f4"),  # infinite in a processing node
    ("kept speeds", "u8"),  # the bits of the command that it leaves, and those that it sets
)

# One operation on a derived input: target = operation(target, weight * source).
SET, MAX, MIN, ADD, COUNT, LOWEST, BEARING, DISTANCE, RANDOM = range(9)
TERM = _record(("operation target source", "u4"), ("weight level first_value", "f4"))

# A wall, in a chain of those near a cell. Link 0 is the empty chain.
LINK = _record(
    ("x y cos sin length", "f4"),  # its first corner, direction and length
    ("dullest brightest", "f4"),  # the share of an infra-red sensor's range that it may leave
    ("rest", "u4"),  # the next link
    ("count", "i4"),  # of the walls from here on
)

# A maze's size in cells, the place of its first tile, and its share of the starts.
GRID = _record(("columns rows first_tile first_start starts", "u4"))

# How a trial begins. The job says what `par` and `mark` mean.
START = _record(("x y cos sin goal_x goal_y par", "f4"), ("mark", "u4"))

# A point that a job keeps in a maze, with two numbers of the job's own.
MARK = _record(("x y", "f4"), ("first second", "i4"))

# The picture on a maze's floor: its corner and resolution, its size in pixels, the place of its
# first tile, and the shade that its pixels are stored as differences from.
PICTURE = _record(("x y pixels_a_metre", "f4"), ("columns rows first_tile blank", "i4"))

# The columns of a piece of a sensor's curve: the distance from which it holds, and then the
# intercept and slope of two lines, one for the reading and one for its relative noise.
BEGIN, READING_LINE, NOISE_LINE, PIECE_COLUMNS = 0, 1, 3, 5
PIECES_A_PASS = 3  # a curve has one piece and then a multiple of this

# The robot and the trial. A field with the name of one in `Conditions` has its meaning.
SETUP = _record(
    ("pay_address", "u8"),  # of the job's compiled stage, on the CPU
    ("steps patience search_steps", "i4"),
    ("headway", "f4"),  # metres from the last reward that counted, for the next to count
    ("contact_ends", "u4"),  # whether a trial is over at its first contact
    ("sensors ground", "i4"),  # how many range sensors and ground sensors are read
    ("visited_words", "i4"),  # that each trial needs, for a bit to each square of floor
    ("cells_a_metre", "f4"),
    ("radius track", "f4"),
    ("unit_travel", "f4"),  # in a step at a speed of 1
    ("acceleration delay", "f4"),  # of the wheels; of their commands
    ("band_near band_far band_side", "f4"),  # wall following's `Band`
    ("arrival drift_share wheel_size_spread", "f4"),  # as in `ReachGoal`
    ("squares_a_metre", "f4"),  # of floor to explore
    ("finish_spread", "f4"),  # 1 to draw the walls' finish, 0 to take the middle of its range
    ("dull_walls", "u4"),  # whether any wall's finish changes the range of infra-red
    ("gain_spread harsh_share wide_beam_share slip_spread sensor_noise spike_share", "f4"),
    ("corner_share", "f4"),
    ("extra_scale_spread mounting_error extra_delay extra_noise extra_idle", "f4"),
    # By sensor:
    ("sensor_x sensor_y sensor_heading sensor_reach", "f4", (MAX_SENSORS,)),
    ("sensor_scale_spread sensor_idle_level", "f4", (MAX_SENSORS,)),
    ("spike", "f4", (MAX_SENSORS,)),  # what a spike reads
    ("even_noise", "f4", (MAX_SENSORS,)),  # a deviation that is the same at every distance
    ("least_cosine", "f4", (MAX_SENSORS,)),  # between its ray and a normal, for an echo
    ("in_counts", "u4", (MAX_SENSORS,)),  # whether it has a Khepera's scale and noise
    ("dimmed", "u4", (MAX_SENSORS,)),  # whether the walls' finish changes its range
    # By ground sensor:
    ("ground_x ground_y ground_noise", "f4", (MAX_GROUND_SENSORS,)),
    # The last step in which a user's reward failed:
    ("failed_step failed_memory", "f8", (MEMORY,)),
    ("failed_readings", "f4", (MAX_SENSORS + MAX_GROUND_SENSORS,)),
)


def state_record(
    lanes: int, wall_slots: int, sensors: int, ground: int, derived: int
) -> np.dtype[np.void]:
    """Make the type that holds one thread's trials, with the lane as the last axis.

    All fields lie at fixed places in one block, so the compiler can see that they do not overlap.
    It turns loops over many lanes into SIMD code, and keeps a single lane in registers.
    """
    each, by_wheel, by_sensor = (lanes,), (2, lanes), (sensors, lanes)
    return _record(
        # The trial
        ("trial", "i4", each),  # its place in the batch, or -1 in an idle lane
        ("step", "i4", each),  # steps done; in step -1 the robot only senses
        ("last_reward", "i4", each),  # the step from which patience is counted
        ("reward_x reward_y", "f4", each),  # where the robot was then
        ("contacts", "i4", each),  # steps with contact so far
        ("earned total", "f4", each),  # the reward of this step, and of all so far
        ("key", "u4", each),  # of this step's random numbers
        ("ended succeeded", "u4", each),  # 1 once the job has ended it, and if it went well
        # The job
        ("goal_x goal_y par", "f4", each),  # from its START
        ("mark", "u4", each),  # likewise, at first
        ("mark_x mark_y", "f4", each),  # where that mark lies
        ("driven", "f4", each),  # metres so far, where the job counts them
        ("closest believed_closest", "f4", each),  # the least distance from the goal so far
        # What was drawn for it
        ("drifts", "u4", each),  # 1 if its pose comes from the wheels' encoders
        ("wheel_size", "f4", by_wheel),  # as odometry takes it, against the true one
        ("ground_gain", "f4", (max(ground, 1), lanes)),
        ("delay", "f4", each),  # of commands
        ("noise", "f4", each),  # `sensor_noise`, with any extra
        ("finish", "f4", each),  # of the walls, from 0 for the dullest to 1 for the brightest
        ("wide_beams", "u4", each),  # 1 or 0
        ("gain", "f4", by_wheel),  # travel in a step at a speed of 1
        ("ray_cos ray_sin", "f4", by_sensor),  # in the robot's frame
        ("inverse_scale", "f4", by_sensor),  # multiplies the distance
        ("idle", "f4", by_sensor),  # `idle_level`, with any extra
        # The graph
        ("node", "u4", each),  # the next to run
        ("elapsed", "u4", each),  # time units used in this step
        ("command", "u8", each),  # as its nodes have left it
        # The body
        ("wheels", "f4", by_wheel),  # the speeds commanded
        ("x y old_x old_y", "f4", each),  # from the grid's corner; now, and a step ago
        ("cos sin", "f4", each),  # of the heading
        ("believed_x believed_y believed_cos believed_sin", "f4", each),  # what its graph is told
        ("old_wheels", "f4", by_wheel),  # the commands of a step ago
        ("speed mean_speed", "f4", by_wheel),  # at the step's end, and over the step
        ("contact", "u4", each),  # 1 or 0, in this step
        ("nearest", "f4", each),  # the squared distance from the centre to the nearest wall
        ("leftward", "f4", each),  # how far to the left that wall's nearest point lies
        # The place in the grid
        ("columns rows first_tile", "i4", each),  # from the maze's GRID
        ("tile cell", "i4", each),  # the cell's place is within its tile
        ("chain", "u4", each),  # the cell's first link
        ("wall_count", "i4", each),
        ("picture_x picture_y pixels_a_metre", "f4", each),  # from the maze's PICTURE
        ("picture_columns picture_rows picture_tile blank", "i4", each),
        # Scratch space
        ("spot_tile spot_pixel", "i4", each),  # under one ground sensor
        ("queue", "u4", each),  # lanes that need work done singly
        ("wall_x wall_y wall_cos wall_sin wall_half", "f4", each),  # one wall, in the robot's frame
        ("wall_stretch", "f4", each),  # how many times too far off it looks in infra-red
        # The sensors
        ("strongest", "f4", each),  # the largest reading
        ("distance", "f4", by_sensor),  # to the wall, as it seems to the sensor
        ("hit", "f4", by_sensor),  # the true one, kept only where the two can differ
        ("relative_noise", "f4", by_sensor),  # at that distance
        ("piece", "u4", by_sensor),  # of the curve; only a GPU looks for it
        ("inputs", "f4", (sensors + ground + derived, lanes)),  # in this order
        # A user's reward
        ("origin_x origin_y", "f8", each),  # the grid's corner in the maze's own coordinates
        ("reward_ended job_ended", "u4", each),  # 1 once it, or the job under it, has said so
        ("job_succeeded", "u4", each),  # when that job ended
        ("job_total", "f4", each),  # of that job's own rewards
        ("stopped", "u4", each),  # 1 once the controller has stopped at its goal
        ("memory", "f8", (lanes, MEMORY)),
        # The chain's walls: x, y, cos, sin, length and reflectivity
        ("walls", "f4", (wall_slots, 6, lanes)),
        ("slots", "i4", each),  # the first entry is the most walls that any lane has
    )


STATE = state_record(LANES, MAX_NEARBY_WALLS, MAX_SENSORS, MAX_GROUND_SENSORS, MAX_SIGNALS)

# A trial's total reward, its steps with contact, all its steps, and the rest as its state ended.
OUTCOME = _record(("reward", "f4"), ("contacts steps succeeded", "i4"), ("driven par", "f4"))

# The state after a step, with that step's commands. Frame 0 is the start.
FRAME = _record(
    ("x y heading left right reward", "f8"),
    ("believed_x believed_y believed_heading goal_x goal_y", "f8"),
    ("contact", "?"),
    ("played", "?"),  # false after a trial's end, where frames repeat its last pose
    ("readings", "f4", (MAX_SENSORS + MAX_GROUND_SENSORS,)),
)


def frame_record(sensors: int) -> np.dtype[np.void]:
    """Make the type of a view of FRAME records that shows only so many readings."""
    names = FRAME.names or ()
    fields: Any = FRAME.fields
    layout: Any = {
        "names": names,
        "formats": [("f4", (sensors,)) if name == "readings" else FRAME[name] for name in names],
        "offsets": [fields[name][1] for name in names],
        "itemsize": FRAME.itemsize,
    }
    return np.dtype((np.record, np.dtype(layout)))
