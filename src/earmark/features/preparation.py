"""What a stretch of a stream goes through before it is classified."""

from earmark.arrays import Signal
from earmark.audio.levels import at_standard_level, strip_silence


def as_clip(signal: Signal) -> Signal:
    """Without digital silence at its ends or DC, and at the standard level, as clips are."""
    trimmed = strip_silence(signal)
    return at_standard_level(trimmed - trimmed.mean())
