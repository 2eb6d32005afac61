"""What a trial is like: its length, its start and its noise.

Normal noise is a sum of three uniform draws, and starts come from a pool of 16,384 for each maze.
`training-corners` exists because most contact is with the end of a thin wall, before the robot has
seen any, which is too rare from ordinary starts. Only racing learns more in it.

The figures hold as they stand for a falling curve from 0 to 1023 with no noise column. Otherwise:

- With a noise column, a `sensor_noise` of 20 is the column's own, readings are not clamped, and
  only the parts of `idle_level` above 15 and of `scale_spread` above 0.15 count.
- On another scale, noise is in 1023ths of the sensor's range. An idle level makes the sensor
  imagine a wall up to that many 1023ths short of its reach.
- Wide beams apply only if all sensors are infra-red without a noise column, and the robot has no
  `webots` part, since Webots casts single rays.
- With a band, a `farthest_start` of 0.04 stands for the band's far end, and the nearest start is a
  quarter of the radius where that is over 10 mm.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from pmbgnp.controllers.gnp_controller.runtime.sensors import KHEPERA_RANGE

FULL_COUNT = KHEPERA_RANGE[1]

Spread = Annotated[float, Meta(ge=0, le=0.4)]
Counts = Annotated[float, Meta(ge=0, le=FULL_COUNT)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Conditions(Struct, frozen=True, kw_only=True):
    """The conditions of a trial, by default those of the standard one.

    A spread of s is a uniform draw from 1 - s to 1 + s.

    Counts and `farthest_start` are a Khepera's. The module says how others take them.
    """

    steps: Annotated[int, Meta(ge=1, le=100_000)] = 500
    start: Literal["near-wall", "fixed"] = "near-wall"
    # Drawn per trial:
    farthest_start: Annotated[float, Meta(ge=0.015, le=0.2)] = 0.04  # metres from body to wall
    open_share: Share = 0.0  # of trials, which start anywhere on the floor instead
    corner_share: Share = 0.0  # of trials, which start heading for an outer corner instead
    scale_spread: Spread = 0.15  # each sensor's distance scale
    gain_spread: Spread = 0.03  # each wheel's gain
    # Added in a share of the trials:
    harsh_share: Share = 0.0
    extra_scale_spread: Spread = 0.0
    mounting_error: Annotated[float, Meta(ge=0, le=1)] = 0.0  # each sensor's heading, ± radians
    wide_beam_share: Share = 0.0  # of these trials, where sensors see a corner as a flat wall
    extra_delay: Share = 0.0  # commands come up to this share of a step later
    extra_noise: Counts = 0.0  # up to this is added to `sensor_noise`
    extra_idle: Counts = 0.0  # each sensor's `idle_level` gains this times a cubed draw
    # Drawn per step:
    slip_spread: Spread = 0.05  # each wheel's travel
    sensor_noise: Counts = 20.0  # the deviation of an unsaturated reading
    idle_level: Counts = 15.0  # no reading is below its own draw from 0 to this
    spike_share: Share = 0.0  # of readings, which are the strongest whatever is there

    @property
    def noisy(self) -> bool:
        """Whether two trials of one policy in one maze can differ."""
        return any(
            getattr(self, name) != getattr(_THESIS, name)
            for name in Conditions.__struct_fields__
            if name != "steps"
        )


STANDARD = Conditions()
_THESIS = Conditions(
    start="fixed",
    scale_spread=0.0,
    gain_spread=0.0,
    slip_spread=0.0,
    sensor_noise=0.0,
    idle_level=0.0,
)

PRESETS = {
    "standard": STANDARD,
    "training": Conditions(
        harsh_share=0.6,
        extra_scale_spread=0.1,
        mounting_error=0.13,
        wide_beam_share=0.85,
        extra_delay=0.5,
        extra_noise=50.0,
        extra_idle=60.0,
        open_share=0.3,
    ),
    "open-floor": Conditions(open_share=1.0),
    "thesis": _THESIS,
}
PRESETS["training-near-wall"] = structs.replace(PRESETS["training"], open_share=0.0)
PRESETS["training-corners"] = structs.replace(PRESETS["training"], corner_share=0.25)
