"""From a recording to clips: mono, resampled, trimmed, without DC, at the standard level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
lazy import soxr

from earmark.arrays import Array, Signal
from earmark.audio import levels
from earmark.audio.decode import open_recording
from earmark.audio.hearing import SPEECH_BAND, Hearing
from earmark.audio.reader import RecordingReader
from earmark.audio.recording import Recording
from earmark.audio.stream import pieces_of
from earmark.errors import EarmarkError

MAX_CLIP_SECONDS = 600
_END_SLACK_SECONDS = 0.05  # times are rounded, and decoders differ by a codec frame
_TOO_LONG = (
    f"it is longer than the {MAX_CLIP_SECONDS} s limit for a clip. "
    "Give start and end times, or search it with `earmark detect`."
)
_OUTSIDE = (
    "the times lie outside the file, which lasts {seconds:.2f} s. "
    "Correct start and end; they are in seconds."
)

type Span = tuple[float | None, float | None]  # seconds; None is the file's own start or end
WHOLE: Span = (None, None)


@dataclass(frozen=True)
class DecodedClip:
    signal: Signal
    rate: int
    channels: int
    clipped: float  # fraction of samples stuck at full scale


def read_spans(
    path: Path, spans: Sequence[Span], hearing: Hearing = SPEECH_BAND
) -> list[DecodedClip | str]:
    """One clip for each span or, where that span is unusable, the reason."""
    with open_recording(path) as recording:
        return _cut(recording, spans, hearing)


def read_spans_tolerantly(
    path: Path, spans: Sequence[Span], channel: int | None, hearing: Hearing
) -> list[DecodedClip | str]:
    """The same, decoded as for `detect`: damage elsewhere in the file is no error."""
    with open_recording(path) as recording:
        reader = RecordingReader(str(path), recording, channel, hearing=hearing)
        return _cut(Recording(hearing.rate, 1, (one[:, None] for one in reader)), spans, hearing)


def whole_clip(recording: Recording, hearing: Hearing = SPEECH_BAND) -> Signal:
    (clip,) = _cut(recording, [WHOLE], hearing)
    if isinstance(clip, str):
        raise EarmarkError(clip)
    return clip.signal


def _cut(recording: Recording, spans: Sequence[Span], hearing: Hearing) -> list[DecodedClip | str]:
    """All spans come from a single pass over the recording."""
    hearing.require(recording.rate)
    clips: dict[int, DecodedClip | str] = {}
    for index, pieces in _collect(recording, spans):
        try:
            if isinstance(pieces, str):
                raise EarmarkError(pieces)
            clips[index] = _prepare(pieces, recording.rate, hearing.rate)
        except EarmarkError as error:
            clips[index] = f"{_describe(spans[index])}{error}"
    return [clips[index] for index in range(len(spans))]


def _describe(span: Span) -> str:
    start, end = span
    until = "its end" if end is None else f"{end:g} s"
    return "" if span == WHOLE else f"from {start or 0:g} s to {until}, "


def _collect(
    recording: Recording, spans: Sequence[Span]
) -> Iterator[tuple[int, list[Array] | str]]:
    """Each span's index, and its pieces or what is wrong with it."""
    rate, length, most = recording.rate, 0, MAX_CLIP_SECONDS * recording.rate

    def counted() -> Iterator[Array]:
        nonlocal length
        for block in recording.blocks:
            length += len(block)
            yield block

    firsts = [round((start or 0) * rate) for start, _ in spans]
    ends = [np.inf if end is None else round(end * rate) for _, end in spans]
    wanted = [
        (first, min(max(end, first + 1), first + most + 1))
        for first, end in zip(firsts, ends, strict=True)
    ]
    for index, pieces in pieces_of(counted(), wanted):
        if not length:
            raise EarmarkError("it has a header but no audio. Record or export it again.")
        if sum(map(len, pieces)) > most:
            yield index, _TOO_LONG
        elif not pieces or length + _END_SLACK_SECONDS * rate < ends[index] < np.inf:
            yield index, _OUTSIDE.format(seconds=length / rate)
        else:
            yield index, pieces


def _clipped_fraction(pieces: list[Array]) -> float:
    peak = max(max(piece.max(), -piece.min()) for piece in pieces)
    if peak <= 0.98:
        return 0.0
    clipped = sum(np.count_nonzero(np.abs(piece) >= 0.999 * peak) for piece in pieces)
    return float(clipped / sum(piece.size for piece in pieces))


def _mix(pieces: list[Array]) -> Signal:
    """Empties `pieces` as it goes, since a long clip at a high rate fills much of the memory."""
    if pieces[0].shape[1] > 1:
        sums = sum(np.einsum("ti->i", piece, dtype=np.float64) for piece in pieces)
        means = np.asarray(sums) / sum(map(len, pieces))
        covariance = sum(levels.channel_covariance(piece, means) for piece in pieces)
        weights = levels.mixing_weights(np.asarray(covariance))
        for index, piece in enumerate(pieces):
            pieces[index] = piece @ weights
    mono: Signal = np.concatenate(pieces).ravel()
    pieces.clear()
    return mono


def _prepare(pieces: list[Array], rate: int, wanted: int) -> DecodedClip:
    for piece in pieces:
        levels.require_finite(piece)
    channels, clipped = pieces[0].shape[1], _clipped_fraction(pieces)
    mono = _mix(pieces)
    mono = levels.strip_silence(mono)
    if np.ptp(mono) == 0:
        raise EarmarkError("it is silent. Remove it, or check how it was recorded.")
    mean, extent = np.float32(mono.mean(dtype=np.float64)), np.ptp(mono)
    mono -= mean
    mono /= extent
    if rate != wanted:
        shortfall = max(0, 2 * rate // wanted - len(mono))
        mono = soxr.resample(np.pad(mono, (0, shortfall)) if shortfall else mono, rate, wanted)
    return DecodedClip(levels.at_standard_level(mono), rate, channels, clipped)
