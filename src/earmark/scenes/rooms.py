"""Rooms: simulating one to a reverberation time, measuring that time, and hearing a sound in it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
lazy import pyroomacoustics as pra
lazy from scipy import fft
lazy from scipy.signal import oaconvolve

from earmark.arrays import SAMPLE_RATE, Array, Signal
from earmark.audio.levels import active_power
from earmark.errors import EarmarkError
from earmark.scenes.noise import Side
from earmark.seeds import Random, generator
lazy from earmark.audio.stream import regroup

POSITIONS_PER_SIDE = 3
_SIZE_METRES = np.array([7.0, 5.5, 3.4])
_TOLERANCE = 0.02
_MAX_STEPS = 12
_LEVEL_WINDOW = SAMPLE_RATE // 100


def measure_rt60(response: Signal) -> float:
    """T30: the time to fall from -5 to -35 dB, doubled."""
    return float(pra.experimental.measure_rt60(response, fs=SAMPLE_RATE, decay_db=30))


def recorded_rt60(response: Signal) -> float:
    """T30 of a response that may end in a noise floor, or as much of that range as is above it.

    The floor is subtracted, and the decay ends where it meets the floor.
    """
    energy = np.square(response[direct_path(response) :], dtype=float)
    floor, before = np.resize(energy[::-1], (8, max(1, len(energy) // 8)))[:2].mean(axis=1)
    if len(energy) < 16 * _LEVEL_WINDOW or not 0 < before < 2 * floor:  # it decays to its end
        return measure_rt60(response)
    levels = np.convolve(energy, np.ones(_LEVEL_WINDOW) / _LEVEL_WINDOW)[: len(energy)]
    end = 5 * _LEVEL_WINDOW + int(np.argmax(levels[5 * _LEVEL_WINDOW :] < 1.2 * floor))
    remaining = np.maximum(np.cumsum((energy[:end] - floor)[::-1])[::-1], 1e-30)
    decay_db = 10 * np.log10(remaining / remaining[0])
    lowest = -np.clip(10 * np.log10(levels.max() / floor) - 12, 12, 35)
    fitted = np.flatnonzero((decay_db < -5) & (decay_db > lowest))
    if len(fitted) < 2:
        return measure_rt60(response)
    return float(-60 / np.polyfit(fitted / SAMPLE_RATE, decay_db[fitted], 1)[0])


def simulate(rt60: float, side: Side, seed: int) -> list[Signal]:
    """Responses of one room. The two sides stand at different places in it."""
    pra.constants.set("num_threads", 1)  # the sums' order, and so their rounding, depends on it
    # Very dry rooms must be small; very live ones must be large, or their images fill memory.
    size = _SIZE_METRES * np.clip(1.0, rt60 / 0.7, rt60 / 0.25)
    absorption, order = pra.inverse_sabine(rt60, size)
    rng = generator(seed, "room", side)
    responses = []
    for _ in range(POSITIONS_PER_SIDE):
        source, microphone = _positions(rng) * size
        for _ in range(_MAX_STEPS):
            room = pra.ShoeBox(
                size, fs=SAMPLE_RATE, materials=pra.Material(absorption), max_order=order
            )
            room.add_source(source).add_microphone(microphone).compute_rir()
            response = room.rir[0][0].astype(np.float32)
            ratio = measure_rt60(response) / rt60
            if abs(ratio - 1) <= _TOLERANCE:
                break
            absorption = 1 - (1 - absorption) ** ratio
        else:
            raise EarmarkError(f"no room reached an RT60 of {rt60} s. Choose a nearby value.")
        responses.append(response)
    return responses


def responses_for_side(responses: Sequence[Signal], side: Side) -> list[Signal]:
    """Alternate responses go to each side; a room measured once serves both."""
    return list(responses[side == "test" :: 2]) or list(responses)


def save_room(path: Path, responses: Sequence[Signal]) -> None:
    """Each response in order, and their measured RT60s."""
    np.savez(path, *responses, rt60=[recorded_rt60(response) for response in responses])


def _positions(rng: Random) -> Array:
    """A source and a microphone, as fractions of the room's size, clear of walls and apart."""
    while True:
        pair = rng.uniform([0.15, 0.15, 0.3], [0.85, 0.85, 0.55], (2, 3))
        if 0.25 < np.linalg.norm(pair[0] - pair[1]) < 0.6:
            return pair


def direct_path(response: Signal) -> int:
    """The first strong arrival; coinciding reflections can be stronger still."""
    magnitudes = np.abs(response)
    first = int(np.argmax(magnitudes >= 0.5 * magnitudes.max()))
    return first + int(magnitudes[first : first + 8].argmax())


def reverberate(signal: Signal, response: Signal) -> Signal:
    """The signal as heard in the room, with its timing, length and active level kept."""
    delay = direct_path(response)
    response = response[: delay + len(signal)]
    size = fft.next_fast_len(len(signal) + len(response), real=True)  # scipy.signal loads slowly
    dry, room = (fft.rfft(np.asarray(one, np.float32), size) for one in (signal, response))
    heard: Signal = fft.irfft(dry * room, size)[delay : delay + len(signal)]
    return heard * np.float32(np.sqrt(active_power(signal) / active_power(heard)))


def reverberate_stream(blocks: Iterable[Signal], response: Signal) -> Iterator[Signal]:
    """The same for a stream, with its timing and length kept and the response at unit energy."""
    response, delay = response / np.linalg.norm(response), direct_path(response)
    tail, early = np.zeros(len(response) - 1, np.float32), delay
    for block in regroup(blocks, 4 * len(response)):
        wet = oaconvolve(block, response).astype(np.float32)
        wet[: len(tail)] += tail
        tail = wet[len(block) :]
        yield wet[early : len(block)]
        early = max(0, early - len(block))
    yield tail[early:delay]
