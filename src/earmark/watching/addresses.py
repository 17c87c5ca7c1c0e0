"""What `watch` listens to: streams, sound cards and pipes.

An address may hold a password, so no message ever quotes one, nor what FFmpeg says of it.
"""

import errno
import os
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import av

from earmark.audio import containers
from earmark.audio.decode import open_pipe, open_recording
from earmark.audio.hearing import Hearing
from earmark.audio.recording import Format, Recording, assemble
from earmark.audio.sources import STDIN
from earmark.errors import EarmarkError
from earmark.messages import warn

BLOCK_SECONDS = 0.25  # smaller blocks cost more CPU, and larger ones delay an alert
DEAF_SECONDS = 10

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_URL_LIKE = re.compile(r"://|^(?:rtsp|http)s?:|^[^/]*:[^/]*@", re.IGNORECASE)
_CARD, _CARD_RATE = "alsa:", 48_000
_VARIABLE = "env:"
_PIPE_BYTES = 2**16
_STREAM_OPTIONS = {
    "format_whitelist": f"{containers.FORMATS},rtsp",  # no playlists, which name other addresses
    "protocol_whitelist": "http,https,tcp,tls",
    "analyzeduration": "500000",  # microseconds
}
_HTTP_OPTIONS = {"max_redirects": "0"}
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "audio"}  # UDP drops packets


def looks_like_url(text: str) -> bool:
    """Even a mistyped one, which must be refused and not quoted."""
    return bool(_URL_LIKE.search(text))


def from_environment(text: str, what: str) -> str:
    """`env:NAME` stands for that variable's value, which keeps it out of the list of processes."""
    if not text.startswith(_VARIABLE):
        return text
    name = text.removeprefix(_VARIABLE)
    if not (value := os.environ.get(name, "").strip()):
        shown = name if name.isidentifier() else "that it names"
        raise EarmarkError(f"{what}: the environment variable {shown} is not set. Set it.")
    return value


@dataclass(frozen=True)
class Address:
    name: str
    place: str = field(repr=False)
    raw: Format  # of a pipe without a header
    hearing: Hearing

    def __post_init__(self) -> None:
        if not self.place or (self.is_path and Path(self.place).is_dir()):
            raise EarmarkError(f"{self.name}: that is no live source. Name a stream or a pipe.")
        if self.is_url and not _is_valid(self.place):
            raise EarmarkError(
                f"{self.name}: that is no address of a stream. Write it as rtsp://HOST/PATH, or "
                "with rtsps, http or https, and percent-encode any / ? # in a password."
            )
        if self.is_card and "alsa" not in av.formats_available:
            raise EarmarkError(f"{self.name}: this system has no ALSA. Pipe the microphone in.")
        if self.is_path and self.plays_once:
            with open_recording(Path(self.place)) as recording:  # no retry could mend a file
                self.hearing.require(recording.rate)

    @property
    def is_card(self) -> bool:
        return self.place.startswith(_CARD)

    @property
    def is_url(self) -> bool:
        return looks_like_url(self.place)

    @property
    def is_path(self) -> bool:
        return not (self.is_card or self.is_url or self.place == STDIN)

    @property
    def can_reconnect(self) -> bool:
        """To close a pipe would end its writer."""
        return self.is_url or self.is_card

    @property
    def plays_once(self) -> bool:
        return self.place == STDIN or (self.is_path and Path(self.place).is_file())

    @contextmanager
    def open(self) -> Iterator[Recording]:
        """Whatever goes wrong, then or later, is an EarmarkError that gives only the cause."""
        try:
            with self._by_ffmpeg() if self.can_reconnect else self._local() as recording:
                self.hearing.require(recording.rate)
                yield recording
        except av.ExitError:
            raise EarmarkError(f"no answer for {DEAF_SECONDS} s") from None
        except (av.FFmpegError, OSError) as error:
            may_be_tls = error.errno == errno.EIO and self.place.startswith(("https", "rtsps"))
            hint = "; if its certificate is self-signed, set SSL_CERT_FILE" * may_be_tls
            raise EarmarkError(f"{error.strerror or 'it cannot be read'}{hint}") from None

    @contextmanager
    def _local(self) -> Iterator[Recording]:
        if self.place != STDIN and self.plays_once:
            with open_recording(Path(self.place)) as recording:
                yield recording
            return
        # Unbuffered, since a thread that waits in a buffered read holds a lock that exit needs.
        with open(os.dup(0) if self.place == STDIN else self.place, "rb", buffering=0) as pipe:  # noqa: PTH123
            yield open_pipe(
                lambda count: pipe.read(min(count, _PIPE_BYTES)),
                lambda: False,
                self.raw.rate,
                self.raw.channels,
                lambda message: warn(f"{self.name}: {message}"),
            )

    @contextmanager
    def _by_ffmpeg(self) -> Iterator[Recording]:
        if self.is_card:
            # PyAV's own ALSA library would look in the folder where it was built.
            os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
            options = {"sample_rate": str(max(_CARD_RATE, self.hearing.rate))}
            container = _open_card(self.place.removeprefix(_CARD) or "default", options)
        else:
            options = _options(urlsplit(self.place).scheme)
            container = av.open(self.place, container_options=options, timeout=DEAF_SECONDS)
        with container:
            if not container.streams.audio:
                raise EarmarkError("it has no sound track")
            yield assemble(containers.packed(_frames(container), BLOCK_SECONDS))


def _is_valid(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            url.startswith(_SCHEMES)
            and parts.scheme in _SCHEMES
            and bool(parts.hostname)
            and parts.port != 0
        )
    except ValueError:
        return False


def _options(scheme: str) -> dict[str, str]:
    options = _STREAM_OPTIONS | (_RTSP_OPTIONS if scheme.startswith("rtsp") else _HTTP_OPTIONS)
    if scheme.endswith("s"):
        options["tls_verify"] = "1"
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
    return options


def _open_card(device: str, options: dict[str, str]) -> av.container.InputContainer:
    """A card must be asked for a number of channels that it has."""
    with suppress(av.FFmpegError):
        return av.open(device, format="alsa", container_options=options | {"ch_layout": "stereo"})
    return av.open(device, format="alsa", container_options=options | {"ch_layout": "mono"})


def _frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    track, heard = container.streams.audio[0], time.monotonic()
    for packet in container.demux():
        if packet.stream is track and track.codec_context:
            with suppress(av.FFmpegError):  # a damaged packet costs only itself
                for frame in track.decode(packet):
                    yield frame
                    heard = time.monotonic()
        if time.monotonic() - heard > DEAF_SECONDS:
            raise EarmarkError(f"nothing that it sent for {DEAF_SECONDS} s was sound")
    raise EarmarkError("the stream ended")
