"""What a clip needs before it is described: no overwhelming hum, and no long wait for its event."""

import numpy as np
lazy from scipy import fft

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.levels import at_standard_level

_LOW_EDGES_HZ = np.array([0, 45, 80, 135, 200, 280])
_LOUDEST_LOW_SHARE = 1.0  # of the power above the last edge, for each band below it
_TAPER = 800
_FADE = np.sin(np.linspace(0, np.pi / 2, _TAPER, dtype=np.float32)) ** 2
_FRAME = SAMPLE_RATE // 20
_MARGIN_FRAMES, _SHORTEST_WAIT_FRAMES = 10, 100
_STANDS_OUT, _STIRS = 10.0, 2.0  # times the usual frame's power


def focused(signal: Signal) -> Signal:
    """A signal at the standard level stays at it."""
    changed = without_hum(without_waits(signal))
    return signal if changed is signal else at_standard_level(changed)


def without_hum(signal: Signal) -> Signal:
    """Turn down each low band that is louder than all the higher ones. Most clips have none."""
    # Mirrored and faded ends, since a hum that is cut off would click in every band.
    padded = np.pad(signal, _TAPER, "reflect", reflect_type="odd")
    padded[:_TAPER] *= _FADE
    padded[-_TAPER:] *= _FADE[::-1]
    if not _may_hum(padded):
        return signal
    size = fft.next_fast_len(len(padded), real=True)
    spectrum = fft.rfft(padded, size)
    edges = _LOW_EDGES_HZ * size // SAMPLE_RATE
    *lows, rest = np.add.reduceat(np.abs(spectrum) ** 2, edges)
    if max(lows) <= _LOUDEST_LOW_SHARE * rest or rest <= 0:
        return signal
    gains = np.sqrt(np.minimum(1, _LOUDEST_LOW_SHARE * rest / (np.array(lows) + 1e-20)))
    # Each edge takes the lower gain beside it, so that the slopes between them spare no band.
    at_edges = np.minimum(np.r_[gains, 1], np.r_[1, gains])
    top = edges[-1] * 5 // 4
    curve = np.interp(np.arange(top), np.r_[edges, top], np.log(np.r_[at_edges, 1]))
    spectrum[:top] *= np.exp(curve)
    return np.asarray(fft.irfft(spectrum, size)[_TAPER:][: len(signal)])


def _may_hum(signal: Signal) -> bool:
    """Spares most clips their spectrum: a moving sum bounds the power of the low bands."""
    sums, width = signal, 1
    while width < 16:
        sums, width = sums[width:] + sums[:-width], 2 * width
    least_gain = width * np.sinc(width * _LOW_EDGES_HZ[-1] / SAMPLE_RATE)
    most_low = sums @ sums / least_gain**2
    return bool(most_low > _LOUDEST_LOW_SHARE * (signal @ signal - most_low))


def without_waits(signal: Signal) -> Signal:
    """Drop the steady background around a clip's events, if there are over five seconds of it."""
    frames = signal[: len(signal) - len(signal) % _FRAME].reshape(-1, _FRAME)
    if len(frames) <= _SHORTEST_WAIT_FRAMES:
        return signal
    powers = frames.var(axis=1)
    usual = np.median(powers)
    stirring = powers > max(_STIRS * usual, powers.max() / 1000)
    kept = np.convolve(stirring, np.ones(2 * _MARGIN_FRAMES + 1), "same") > 0
    if powers.max() <= _STANDS_OUT * usual or np.count_nonzero(~kept) <= _SHORTEST_WAIT_FRAMES:
        return signal
    return np.asarray(frames[kept].ravel())
