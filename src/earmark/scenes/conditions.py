"""Condition names, such as `clean`, `babble_-5dB`, `room_hall` or `rt60_0.5s+babble_0dB`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from earmark.errors import EarmarkError

CLEAN = "clean"
AUGMENTED = "augmented"
MATCHED = "matched"  # each model is tested in the condition that it trained in
COPIES = 12  # of each clip in the augmented condition, unless the config says otherwise
_ENOUGH_ROWS, _FEWEST_COPIES = 5000, 4
MIN_RT60, MAX_RT60 = 0.15, 3.0
MAX_SNR_DB = 50
_NUMBER = r"[+-]?\d+(?:\.\d+)?"
_ROOM = rf"rt60_(?P<rt60>{_NUMBER})s|room_(?P<room>\w+)"
_NOISE = rf"(?P<noise>\w+)_(?P<snr>{_NUMBER})d[Bb]"


def enough_copies(copies: int, clips: int) -> int:
    """A large corpus has variety of its own. Whoever asks for more than usual gets them all."""
    return copies if copies > COPIES else min(copies, max(_FEWEST_COPIES, _ENOUGH_ROWS // clips))


def copies_for(trains_augmented: bool, given_noise: bool, usual: int) -> int:
    """The papers' methods train on clean clips; given a noise, they get one altered copy too."""
    return usual if trains_augmented else int(given_noise)


class Version(NamedTuple):
    """Of a corpus: `clean`, `<condition>.<side>`, or `augmented[+<noise>...].<copy>`."""

    condition: str
    side: str = "train"
    copy: int = 0
    noises: list[str] | None = None  # of an augmented copy; None for the study's own

    @classmethod
    def parse(cls, name: str) -> Version:
        stem, _, ending = name.rpartition(".")
        if not ending.isdigit():
            return cls(stem, ending) if stem else cls(CLEAN)
        noises = None if stem == AUGMENTED else list(filter(None, stem.split("+")[1:]))
        return cls(AUGMENTED, copy=int(ending), noises=noises)


@dataclass(frozen=True)
class Condition:
    """A room, then a noise; either may be absent."""

    rt60: float | None = None  # of a simulated room, in seconds
    measured_room: str | None = None
    noise: str | None = None
    snr_db: float = float("inf")

    @classmethod
    def parse(cls, name: str) -> Condition:
        found: dict[str, str] = {}
        for part in [] if name == CLEAN else re.split(r"(?<!_)\+", name):
            match = re.fullmatch(f"{_NOISE}|{_ROOM}", part.strip())
            given = {key: text for key, text in match.groupdict().items() if text} if match else {}
            if not given or given.keys() & found.keys() or {"rt60", "room"} <= {*given, *found}:
                raise EarmarkError(
                    f"'{name}' is not a condition. Write clean, <noise>_<SNR>dB, rt60_<seconds>s, "
                    "room_<name>, or a room and a noise joined by +."
                )
            found |= given
        rt60 = float(found["rt60"]) if "rt60" in found else None
        snr_db = float(found.get("snr", "inf")) + 0.0  # adding zero turns -0 into 0
        if rt60 is not None and not MIN_RT60 <= rt60 <= MAX_RT60:
            raise EarmarkError(
                f"'{name}': no simulated room has that RT60. Choose {MIN_RT60} to {MAX_RT60:g} s, "
                "or give a measured response under `rooms`."
            )
        if "snr" in found and abs(snr_db) > MAX_SNR_DB:
            raise EarmarkError(f"'{name}': choose an SNR from -{MAX_SNR_DB} to {MAX_SNR_DB} dB.")
        return cls(rt60, found.get("room"), found.get("noise"), snr_db)

    @property
    def room(self) -> str | None:
        if self.rt60 is not None:
            return f"rt60_{self.rt60:g}s"
        return self.measured_room and f"room_{self.measured_room}"

    @property
    def name(self) -> str:
        """The one spelling, so that `0dB` and `0.0dB` are one job."""
        noise = self.noise and f"{self.noise}_{self.snr_db:g}dB"
        return "+".join(part for part in (self.room, noise) if part) or CLEAN
