"""What phones, browsers and cameras record, and whatever is damaged, through FFmpeg."""

import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from earmark.arrays import Array
from earmark.audio.byte_streams import Window
from earmark.audio.discovery import TAG
from earmark.audio.recording import CUT, UNDECODABLE, Decoded, Format, Gap
from earmark.errors import EarmarkError

type Packet = av.Packet[Any]

_NOT_AUDIO = "it is not audio, or is truncated or damaged. Export it again, or remove it."
# Stated lengths may count priming and padding, which are not played.
_CODEC_DELAY_SECONDS, _CODEC_DELAY_SAMPLES = 0.2, 3200
_BLOCK_SAMPLES = 2**15
_LONGEST_FRAME_BYTES = 4096
_MAX_FAILED_READS = 10_000  # without getting any further
# Only formats that hold their own audio: a playlist could name other files or addresses.
FORMATS = (
    "mp3,aac,mov,matroska,ogg,flac,wav,w64,aiff,caf,au,amr,asf,wv,ac3,nistsphere,"
    "avi,flv,mpeg,mpegts"
)
_UNTIMED = ("mp3", "aac", "amr", "ac3")  # bare frames, whose times FFmpeg merely counts
_NO_STATED_LENGTH = ("aac", "amr", "ac3", "mpeg", "mpegts", "ogg", "wav")
_AIFF_CHUNK = re.compile(rb"\0?[\w(][\w )]{3}\0")


_JITTER_SECONDS = 0.1
_LOOKAHEAD_SECONDS = 12  # longer than a Matroska cluster, whose frames share one timestamp
# Silence costs time to search, so a file gets no more of it than this plus its own length.
_MAX_FILLED_SECONDS = 12 * 3600


def decode(file: Window, to_the_end: bool = False) -> Decoded:
    """All the audio that can be had. `to_the_end` overrides a WAV's length field."""
    file = _past_tag(file)
    try:
        with _open(file, **{"ignore_length": "1"} if to_the_end else {}) as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise EarmarkError(_NOT_AUDIO)
            yield from packed(_Track(container, file).timed())
    except av.FFmpegError:
        raise EarmarkError(_NOT_AUDIO) from None


def _past_tag(file: Window) -> Window:
    """FFmpeg would trim an MP3 by iTunes' tag, which libsndfile and so many tools do not."""
    head, start = file.at(0, 10), 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * (3 - place) for place, byte in enumerate(head[6:]))
    return file.part(min(start, file.size), file.size)


def starts_with_frames(head: bytes) -> bool:
    """Whether these bytes are MP3 or AAC, and not raw samples that begin like it by chance."""
    try:
        with _open(io.BytesIO(head)) as container:
            whole = [packet for packet in container.demux() if packet.size][:-1]
            decoded = [packet.decode() for packet in whole]
            return len(decoded) >= 3 and whole[0].pos == 0
    except av.FFmpegError:
        return False


def _open(file: Window | io.BytesIO, **options: str) -> InputContainer:
    # Given a nameless file object, FFmpeg cannot be misled by the extension. `sortdts` has it
    # follow an AVI's index, without which it loses count of time at damage.
    options |= {"format_whitelist": FORMATS, "fflags": "+sortdts"}
    return av.open(file, "r", container_options=options)


class _Track:
    """A container's first sound track."""

    def __init__(self, container: InputContainer, file: Window) -> None:
        self._container, self._file = container, file
        self._stream = container.streams.audio[0]
        self._kind = container.format.name
        self._ending: Gap | None = None
        self._reached = 0.0  # by the timestamps
        if self._stream.codec_context.name == "flac":  # or it plays what fails its checksum
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}

    def timed(self) -> Iterator[av.AudioFrame | Gap]:
        untimed = self._kind in _UNTIMED
        frames = self._counted_frames() if untimed else self._stamped_frames()
        if (first := next(frames, None)) is None:
            raise EarmarkError(_NOT_AUDIO)
        origin = first.start or 0.0
        if self._container.start_time is not None:
            origin = min(origin, self._container.start_time / av.time_base)
        delay = max(_CODEC_DELAY_SECONDS, _CODEC_DELAY_SAMPLES / first.frame.sample_rate)
        stated = self._stated_seconds() - delay
        yield from with_gaps(chain([first], frames), origin)
        if self._reached < stated:
            yield CUT
        elif self._ending:
            yield self._ending

    def _stamped_frames(self) -> Iterator[Stamped[av.AudioFrame]]:
        damage, tick = None, float(self._stream.time_base or 0)
        for packet, frames in self._decoded():
            if frames is None or self._is_incomplete(packet):
                damage = UNDECODABLE
            for frame in frames or ():
                start = None if frame.pts is None else frame.pts * tick
                seconds = frame.samples / frame.sample_rate
                if not self._reached and self._kind.startswith("mpeg"):
                    damage = None  # a broadcast is joined in mid-frame
                self._reached = max(self._reached + seconds, (start or 0.0) + seconds)
                yield Stamped(frame, start, seconds, damage)
                damage = None
        if damage and self._kind != "ogg":  # whose last page shows whether it is whole
            self._ending = Gap(0.0, damage)

    def _is_incomplete(self, packet: Packet | None) -> bool:
        """A WAV has no packets of its own, so there a short one is merely the last."""
        return packet is not None and packet.is_corrupt and self._kind != "wav"

    def _counted_frames(self) -> Iterator[Stamped[av.AudioFrame]]:
        """Without timestamps, the time that damage took follows from its size and the bit rate."""
        clock, played, good_bytes, end = 0.0, 0.0, 0, None
        for packet, frames in self._decoded():
            if packet is None or frames is None:
                continue
            damage, position, size = None, self._position(packet, end), packet.size
            if position is not None:
                if end is not None and position > end and played and self._is_lost(end, position):
                    lost = (position - end) * played / good_bytes
                    damage, clock = f"{UNDECODABLE} of estimated length", clock + lost
                    self._reached += 2 * lost  # a low estimate must not pass for a cut
                end = position + size
            elif end is not None:
                end += size
            good_bytes += size
            for frame in frames:
                seconds = frame.samples / frame.sample_rate
                yield Stamped(frame, clock, seconds, damage)
                clock, played, damage = clock + seconds, played + seconds, None
        self._reached += played
        rest = self._file.size - (end or self._file.size)
        if end and rest > _LONGEST_FRAME_BYTES and not self._is_tag(end):
            padding = not self._file.at(end, _LONGEST_FRAME_BYTES).strip(b"\0")
            self._ending = None if padding else Gap(0.0, UNDECODABLE)

    def _position(self, packet: Packet, earliest: int | None) -> int | None:
        """In AAC, FFmpeg's own count leaves out the bytes that it skipped."""
        if self._kind != "aac" or earliest is None:
            return packet.pos
        content = bytes(packet)
        if self._file.at(earliest, len(content)) == content:
            return earliest
        rest = self._file.part(earliest, self._file.size)
        return earliest + next(rest.find_all(content), 0)

    def _is_lost(self, start: int, end: int) -> bool:
        return end - start > 4 and not self._is_tag(start)

    def _is_tag(self, offset: int) -> bool:
        return bool(TAG.match(self._file.at(offset, _LONGEST_FRAME_BYTES).lstrip(b"\0")))

    def _decoded(self) -> Iterator[tuple[Packet | None, list[av.AudioFrame] | None]]:
        """Each packet and its frames, with None for what cannot be read or decoded."""
        decoder = self._stream.codec_context
        for packet in self._packets():
            try:
                yield packet, None if packet is None else decoder.decode(packet)
            except av.FFmpegError:
                yield packet, None

    def _packets(self) -> Iterator[Packet | None]:
        failures, failed_at, last = 0, -1, None
        while failures < _MAX_FAILED_READS:
            try:
                for packet in self._container.demux(self._stream):
                    if not packet.size:
                        break
                    last = packet
                    yield packet
                break
            except av.FFmpegError:
                failures = failures + 1 if self._file.tell() <= failed_at else 0
                failed_at = max(failed_at, self._file.tell())
                yield None
        if self._kind in ("aiff", "au") and last and last.pos:
            yield from self._unstated_packets(last.pos + last.size)
        yield av.Packet()  # drains the decoder

    def _unstated_packets(self, offset: int) -> Iterator[Packet]:
        """The samples that a killed recorder wrote after it last updated its header."""
        decoder, head = self._stream.codec_context, self._file.at(offset, _LONGEST_FRAME_BYTES)
        metadata = _AIFF_CHUNK.match(head) or TAG.match(head) or len(head) < _LONGEST_FRAME_BYTES
        if decoder.name.startswith("pcm_") and not metadata:
            step = 24 * decoder.layout.nb_channels * 256  # whole frames at any depth
            for start in range(offset, self._file.size - 8 * decoder.layout.nb_channels, step):
                yield av.Packet(self._file.at(start, step))

    def _stated_seconds(self) -> float:
        """The length that the file states, or 0 where FFmpeg only estimates it."""
        if self._kind in _NO_STATED_LENGTH:
            return 0.0
        if self._kind == "mp3":
            count = re.search(rb"(?s)(?:Xing|Info)\0\0\0.(....)", self._file.at(0, 64))
            rate = self._stream.codec_context.sample_rate
            return (
                int.from_bytes(count[1]) * (1152 if rate > 24_000 else 576) / rate if count else 0
            )
        piped_avi = self._kind == "avi" and self._file.at(4, 4) == b"\xff" * 4
        if piped_avi or (self._kind == "asf" and self._container.streams.video):
            return 0.0  # a placeholder, or the picture's length
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        if not self._container.streams.video:
            return (self._container.duration or 0) / av.time_base
        tag = re.fullmatch(r"(\d+):(\d+):(\d+\.\d+)", self._stream.metadata.get("DURATION", ""))
        return 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) if tag else 0.0


def packed(items: Iterator[av.AudioFrame | Gap], block_seconds: float | None = None) -> Decoded:
    """Frames as blocks. Gaps wait for the next frame, so that a Format comes first."""
    gaps: list[Gap] = []
    for shape, run in groupby(items, _shape):
        if shape is None:
            gaps += (item for item in run if isinstance(item, Gap))
            continue
        rate, channels, sample_format = shape
        yield Format(rate, channels, sample_format.startswith("u8"))
        yield from gaps
        gaps.clear()
        size = round(block_seconds * rate) if block_seconds else _BLOCK_SAMPLES
        yield from _blocks((item for item in run if not isinstance(item, Gap)), size)
    yield from gaps


def _shape(item: av.AudioFrame | Gap) -> tuple[int, int, str] | None:
    if isinstance(item, Gap):
        return None
    return item.sample_rate, item.layout.nb_channels, item.format.name


def _blocks(frames: Iterator[av.AudioFrame], size: int) -> Iterator[Array]:
    queue, packer = av.AudioFifo(), av.AudioResampler("flt")
    for frame in chain(frames, [None]):
        if frame is not None:
            frame.pts = None
            queue.write(frame)
        if (frame is None or queue.samples >= size) and (joined := queue.read()):
            for block in packer.resample(joined):
                yield block.to_ndarray().reshape(block.samples, -1)


class Stamped[Frame](NamedTuple):
    frame: Frame
    start: float | None  # seconds, if the container says
    seconds: float
    damage: str | None = None  # what was wrong with the data just before it


def with_gaps[Frame](frames: Iterator[Stamped[Frame]], origin: float) -> Iterator[Frame | Gap]:
    """The frames, with the gaps that put each at its time after `origin`."""
    due, played, filled, usual_lag = origin, 0.0, 0.0, 0.0
    ahead: deque[Stamped[Frame]] = deque()
    while stamped := ahead.popleft() if ahead else next(frames, None):
        frame, start, seconds, damage = stamped
        lag = usual_lag if start is None else start - due
        if abs(lag) > _JITTER_SECONDS:
            lag = _lasting_lag(lag, due + seconds, ahead, frames)
        if lag > _MAX_FILLED_SECONDS + played - filled:
            yield Gap(0.0, f"a jump of {lag / 3600:.1f} h, left out of later times,")
        elif damage or lag > _JITTER_SECONDS:
            # Clocks drift apart, and a sound track may start late. Neither loses any sound.
            sudden = lag - usual_lag > _JITTER_SECONDS and played > _JITTER_SECONDS
            filled += max(lag, 0.0)
            yield Gap(max(lag, 0.0), damage or ("a dropout" if sudden else None))
        if damage or abs(lag) > _JITTER_SECONDS:  # going back means that a new part has begun
            due, lag = due + lag, 0.0
        yield frame
        due, played, usual_lag = due + seconds, played + seconds, lag


def _lasting_lag[Frame](
    lag: float, due: float, ahead: deque[Stamped[Frame]], frames: Iterator[Stamped[Frame]]
) -> float:
    """The least lag of the next seconds: after a corrupt or late timestamp, it comes back."""
    index, until = 0, due + _LOOKAHEAD_SECONDS
    while due < until and abs(lag) > _JITTER_SECONDS:
        if index == len(ahead):
            if (following := next(frames, None)) is None:
                break
            ahead.append(following)
        _, start, seconds, _ = ahead[index]
        if start is not None and abs(start - due) < abs(lag):
            lag = start - due
        index, due = index + 1, due + seconds
    return lag
