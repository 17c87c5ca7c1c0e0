"""The sounds of alerts, in a folder that cannot outgrow its limit."""

import re
from contextlib import suppress
from datetime import UTC
from itertools import count
from pathlib import Path
from threading import Lock

from earmark.audio.export import file_name
from earmark.messages import warn
from earmark.storage.files import atomic
from earmark.watching.notices import Notice

# Nothing else in the folder is ever counted or removed. These sort by age.
_OWN_NAME = re.compile(r"\d{8}T\d{6}\.\d{3}Z-[\w-]+-(start|end)\.\d+\.wav")
_REFILL = 0.95  # to go through a full folder for each clip would delay every alert


class AlertClips:
    def __init__(self, folder: Path, megabytes: float) -> None:
        self._folder, self._limit = folder, megabytes * 1e6
        self._lock = Lock()
        self._used = self._pruned_to(self._limit)  # bytes

    def save(self, notice: Notice) -> Path | None:
        """None if it cannot be saved, which costs only the clip."""
        assert notice.event and notice.wav
        time = f"{notice.time.astimezone(UTC):%Y%m%dT%H%M%S.%f}"[:-3]
        stem = f"{time}Z-{file_name(notice.source)}-{file_name(notice.event.label)}-{notice.kind}"
        names = (self._folder / f"{stem}.{number}.wav" for number in count(1))
        try:
            if len(notice.wav) > self._limit:
                raise OSError(0, "it alone is over the limit")
            with self._lock:
                if self._used + len(notice.wav) > self._limit:
                    self._used = self._pruned_to(_REFILL * self._limit - len(notice.wav))
                with atomic(clip := next(one for one in names if not one.exists())) as unfinished:
                    unfinished.write_bytes(notice.wav)
                self._used += len(notice.wav)
        except OSError as error:
            warn(f"{self._folder}: a clip was not saved ({error.strerror}). Still watching.")
            return None
        return clip

    def _pruned_to(self, room: float) -> int:
        """Remove the oldest clips until the rest fit. Gives their size."""
        own = (one for one in self._folder.glob("*.wav") if _OWN_NAME.fullmatch(one.name))
        total = kept = 0
        for clip in sorted(own, key=str, reverse=True):
            with suppress(FileNotFoundError):  # the user was quicker
                total += clip.stat().st_size
                if total > room:
                    clip.unlink()
                else:
                    kept = total
        return kept
