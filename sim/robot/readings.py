"""The stages that turn distances into noisy readings.

A sensor `in_counts` has a Khepera's noise. Any other has noise in proportion to that of its own
curve, and its idle level is a wall that it imagines near the end of its reach.
"""

from typing import Any

from numpy import float32
from numpy.typing import NDArray

from pmbgnp.common.jit import inlined
from pmbgnp.sim import noise
from pmbgnp.sim.noise import draw, normal_and_uniform, with_normal_tails
from pmbgnp.sim.robot.conditions import FULL_COUNT, STANDARD
from pmbgnp.sim.robot.lanes import lanes, sensors
from pmbgnp.sim.robot.physics import Pair
from pmbgnp.sim.robot.records import BEGIN, NOISE_LINE, PIECES_A_PASS, READING_LINE

_STANDARD_NOISE = STANDARD.sensor_noise


@inlined
def distort_distances(state: Any, setup: Any) -> None:
    """Apply each sensor's scale, and any idle level that works on the distance."""
    for sensor in sensors(state, setup):
        for lane in lanes(state):
            state.distance[sensor, lane] *= state.inverse_scale[sensor, lane]
        if not setup.in_counts[sensor] and setup.sensor_idle_level[sensor] + setup.extra_idle:
            reach = setup.sensor_reach[sensor]
            for lane in lanes(state):
                _, uniform = normal_and_uniform(draw(state.key[lane], sensor))
                share = uniform * state.idle[sensor, lane] * float32(1 / FULL_COUNT)
                imagined = reach * (float32(1) - share)
                state.distance[sensor, lane] = min(state.distance[sensor, lane], imagined)


@inlined
def read_curves(state: Any, setup: Any, curves: NDArray[Any]) -> None:
    """Look up each distance's clean reading and relative noise."""
    for sensor in sensors(state, setup):
        _look_up(state, sensor, curves[sensor], READING_LINE, state.inputs)
        if not setup.in_counts[sensor]:
            _look_up(state, sensor, curves[sensor], NOISE_LINE, state.relative_noise)


@inlined
def line_of(curve: NDArray[Any], piece: int, line: int) -> Pair:
    """Give the intercept and slope of a piece's READING_LINE or NOISE_LINE."""
    return curve[piece, line], curve[piece, line + 1]


@inlined
def _look_up(state: Any, sensor: int, curve: NDArray[Any], line: int, values: NDArray[Any]) -> None:
    """Let every lane try every piece, three in a pass."""
    intercept, slope = line_of(curve, 0, line)
    for lane in lanes(state):
        values[sensor, lane] = intercept + slope * state.distance[sensor, lane]
    for at in range(1, len(curve), PIECES_A_PASS):
        pieces = (
            (curve[at, BEGIN], line_of(curve, at, line)),
            (curve[at + 1, BEGIN], line_of(curve, at + 1, line)),
            (curve[at + 2, BEGIN], line_of(curve, at + 2, line)),
        )
        for lane in lanes(state):
            distance, value = state.distance[sensor, lane], values[sensor, lane]
            value = _on_piece(pieces[0], distance, value)
            value = _on_piece(pieces[1], distance, value)
            values[sensor, lane] = _on_piece(pieces[2], distance, value)


@inlined
def _on_piece(piece: tuple[float32, Pair], distance: float32, otherwise: float32) -> float32:
    begin, (intercept, slope) = piece
    value = intercept + slope * distance
    return value if distance >= begin else otherwise


@inlined
def add_noise(state: Any, setup: Any) -> None:
    """Add each sensor's noise and spikes, and note the strongest reading."""
    for lane in lanes(state):
        state.strongest[lane] = 0
    for sensor in sensors(state, setup):
        if setup.in_counts[sensor]:
            _add_counts(state, sensor)
        else:
            _add_own_noise(state, sensor, setup.even_noise[sensor])
        if setup.spike_share:
            for lane in lanes(state):
                if noise.uniform(draw(draw(state.key[lane], sensor), 1)) < setup.spike_share:
                    _store(state, sensor, lane, setup.spike[sensor])


@inlined
def _add_counts(state: Any, sensor: int) -> None:
    for lane in lanes(state):
        normal, uniform = normal_and_uniform(draw(state.key[lane], sensor))
        reading = state.inputs[sensor, lane]
        noisy = reading + normal * state.noise[lane]
        unsaturated = (reading > float32(0)) & (reading < float32(FULL_COUNT))
        reading = min(noisy if unsaturated else reading, float32(FULL_COUNT))
        _store(state, sensor, lane, max(reading, uniform * state.idle[sensor, lane]))


@inlined
def _add_own_noise(state: Any, sensor: int, even_noise: float32) -> None:
    """Add noise as Webots does: normal, in proportion to the reading, and not clamped."""
    for lane in lanes(state):
        normal, _ = normal_and_uniform(draw(state.key[lane], sensor))
        reading = state.inputs[sensor, lane]
        deviation = reading * state.relative_noise[sensor, lane] + even_noise
        times = state.noise[lane] * float32(1 / _STANDARD_NOISE)
        _store(state, sensor, lane, reading + with_normal_tails(normal) * times * deviation)


@inlined
def _store(state: Any, sensor: int, lane: int, reading: float32) -> None:
    state.inputs[sensor, lane] = reading
    state.strongest[lane] = max(state.strongest[lane], reading)
