"""One vector a clip: its descriptor, then what each layer of Whisper's encoder makes of it."""

import numpy as np

from earmark.arrays import Array, Signal
from earmark.features.descriptor import describe
from earmark.features.focus import focused
from earmark.features.foreground import unit_sum
from earmark.features.front_end import FrontEnd
from earmark.features.whisper import POSITIONS, Encoder, published_encoder


def extract(signal: Signal, front_end: FrontEnd, encoder: Encoder | None = None) -> Array:
    """Shaped (1, dimensions). Of `front_end`, only `focus` has an effect."""
    signal = focused(signal) if front_end.focus else signal
    return np.hstack([describe(signal), embed(signal, encoder or published_encoder())])[None]


def embed(signal: Signal, encoder: Encoder) -> Array:
    """Each layer's mean over time, in which frames count by how far they stand out."""
    log_mel = encoder.log_mel(signal)
    weights, mean = _prominence(log_mel), np.float32(0)
    windows = -(-len(weights) // POSITIONS)
    for positions in np.array_split(np.arange(len(weights)), windows):
        states = encoder.states(log_mel[2 * positions[0] : 2 * positions[-1] + 2])
        mean = mean + np.hstack([weights[positions] @ state for state in states])
    return np.asarray(mean)


def _prominence(log_mel: Array) -> Array:
    """The amplitude above the clip's background, for each pair of frames."""
    powers = (10 ** (4 * log_mel)).sum(axis=1)
    powers = np.pad(powers, (0, len(powers) % 2), "edge").reshape(-1, 2).mean(axis=1)
    excess = np.maximum(powers - np.quantile(powers, 0.2), 0)
    return unit_sum(np.sqrt(excess + 0.01 * powers.max())).astype(np.float32)
