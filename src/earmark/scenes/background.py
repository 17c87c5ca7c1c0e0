"""Learning a place's background from unlabelled audio that may also hold events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.ndimage import median_filter

from earmark.arrays import Array, Signal
from earmark.audio.levels import at_standard_level
from earmark.features.spectra import magnitudes, mel_filters
from earmark.scenes.noise import Noise, spliced

_FRAME = 256
_FRAMES_PER_SEGMENT = 16
_SEGMENT = _FRAME * _FRAMES_PER_SEGMENT  # about a quarter of a second
_BANDS = 16
_FADE = 256
_CALM_FRACTION = 0.3
_LIVELY_FRACTION = 0.4
_LULL = 0.3  # a quantile of the frames in a segment
_NEIGHBOURS = 5
_MIN_SEGMENTS = 8
_SILENT_POWER = 1e-9  # 64 dB below the standard level


@dataclass(frozen=True)
class Background:
    noise: Noise
    novelty_db: Array  # for each signal, how far its oddest segment lies from the background
    typical_db: float  # the same distance for the background's own segments


def learn_background(signals: Sequence[Signal]) -> Background | None:
    """Splice the segments that are quiet for their signal and sound like the others' quietest.

    Quietness alone would take a steady event, such as a running tap, for background. The result
    is None if there is too little audio, or nothing but silence between the events.
    """
    usable = [index for index, signal in enumerate(signals) if len(signal) >= _SEGMENT]
    if not usable:
        return None
    segments = [_segments(signals[index]) for index in usable]
    rows, powers = np.concatenate(segments), [_band_powers(own) for own in segments]
    audible = rows.var(axis=1) > _SILENT_POWER

    distances, gains = _compare([own.mean(axis=1) for own in powers])
    distance = np.concatenate(distances)
    calm = _nearest(distance, _CALM_FRACTION, audible)
    if len(calm) < _MIN_SEGMENTS:
        return None
    # A place's own knocks and clatter cause most of its errors, and the calm segments have none.
    # Judging by the lulls, over more than a second, lets them in.
    lull_distances, lull_gains = _compare([np.quantile(own, _LULL, axis=1) for own in powers])
    lasting = np.concatenate([median_filter(own, _NEIGHBOURS) for own in lull_distances])
    lively = _nearest(lasting, _LIVELY_FRACTION, audible)
    loops = [_splice(rows[calm] * gains[calm])]
    if len(lively) >= _MIN_SEGMENTS:
        loops.append(_splice(rows[lively] * lull_gains[lively]))
    novelty = np.zeros(len(signals))
    novelty[usable] = [own.max() for own in distances]
    return Background(Noise(loops), novelty, float(distance[calm].max()))


def _segments(signal: Signal) -> Array:
    return signal[: len(signal) - len(signal) % _SEGMENT].reshape(-1, _SEGMENT)


def _band_powers(segments: Array) -> Array:
    """From (segments, samples) to (segments, frames, bands)."""
    spectra = magnitudes(segments.ravel(), _FRAME, _FRAME)
    powers = spectra**2 @ mel_filters(_FRAME, _BANDS, 50.0, 7800.0)
    return np.asarray(powers.reshape(len(segments), _FRAMES_PER_SEGMENT, _BANDS))


def _compare(powers: Sequence[Array]) -> tuple[list[Array], Array]:
    """Each segment's distance in dB from the common floor, and the gain that levels the floors."""
    levels = [10 * np.log10(own + _SILENT_POWER) for own in powers]
    floors = np.array([own[own.mean(axis=1).argmin()] for own in levels])
    heights = floors.mean(axis=1, keepdims=True)
    shape = np.median(floors - heights, axis=0)
    distances = [
        np.sqrt(np.mean((own - shape - height) ** 2, axis=1))
        for own, height in zip(levels, heights, strict=True)
    ]
    return distances, np.repeat(10 ** (-heights / 20), [len(own) for own in levels], axis=0)


def _nearest(distances: Array, fraction: float, allowed: Array) -> Array:
    """In their original order, so that neighbours stay together."""
    chosen = np.sort(distances.argsort()[: max(int(fraction * len(distances)), _MIN_SEGMENTS)])
    return np.asarray(chosen[allowed[chosen]])


def _splice(segments: Array) -> Signal:
    """Join into a loop, whose end leads into its start."""
    joined = spliced([segments[-1], *segments], _FADE)
    return at_standard_level(joined[_SEGMENT - _FADE : -_FADE])
