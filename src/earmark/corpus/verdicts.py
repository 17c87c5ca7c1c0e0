"""The verdicts that a review page saves, as clips. Audio without a verdict is never used."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cache
from pathlib import Path

lazy from dateutil import parser

from earmark.audio.discovery import is_audio
from earmark.corpus.columns import VERDICT_COLUMNS
from earmark.corpus.entries import Entry
from earmark.corpus.labels import BACKGROUND, UNSURE, composed
from earmark.corpus.lists import Row, list_text, read_sheet
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.storage.csv_files import unescaped

RIGHT, WRONG, RELABELLED, DOUBTED = VERDICTS = "right", "wrong", "relabelled", "unsure"
_FINGERPRINTED_BYTES = 2**20
LONGEST_SECONDS = 6  # of an event, that a card plays and so a verdict covers


@dataclass(frozen=True)
class _Verdict:
    entry: Entry
    start: float
    end: float
    detected: str
    judged: tuple[float, float]  # the earliest and the latest time that its cell can mean

    def overlap(self, other: _Verdict) -> float:
        """The time that both cover, over the time that either does."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / (max(self.end, other.end) - min(self.start, other.start))


def fingerprint(file: Path) -> str:
    """Tells a recording from another of its name, even if it has grown or its header changed."""
    with file.open("rb") as content:
        head = content.read(_FINGERPRINTED_BYTES)
    # The letter keeps a spreadsheet from reading it as a number.
    return "x" + hashlib.sha256(head[len(head) // 16 :]).hexdigest()[:12]


def holds_verdicts(path: Path) -> bool:
    return path.is_file() and not is_audio(path) and _rows(path) is not None


def read_verdicts(paths: Sequence[Path]) -> list[Entry]:
    """The clips that these rounds of verdicts agree on. Wrong hits have the label BACKGROUND."""
    by_recording: dict[Path, list[_Verdict]] = defaultdict(list)
    problems, located = [], cache(_located)
    missing: dict[str, str] = {}
    for path in paths:
        for row in _rows(path) or ():
            if not row.cells["verdict"]:
                continue
            try:
                written = str(row.path(Path(), unescaped(row.cells["path"])))
                if file := located(written, row.cells.get("fingerprint", ""), path.parent):
                    by_recording[file].append(_verdict(row, file))
                else:
                    missing.setdefault(written, _not_found(row, path.parent / written))
            except EarmarkError as error:
                problems.append(str(error))
    raise_all([*missing.values(), *problems])
    entries = [*_settled(own) for own in by_recording.values()]
    if not entries:
        raise EarmarkError(
            f"{', '.join(map(str, paths))}: no event is marked right, wrong or relabelled. "
            "Mark some on the page, and save again."
        )
    return entries


def listed_verdicts(path: Path) -> list[dict[str, str]]:
    """The checked rows of one list, the latest last. Their recordings need not be there."""
    if (rows := _rows(path)) is None:
        raise EarmarkError(f"{path}: it is no list of verdicts. Name one that a page saved.")
    verdicts = [(_verdict(row, Path()), row) for row in rows if row.cells["verdict"]]
    return [
        {name: unescaped(cell) for name, cell in row.cells.items()}
        | {"start": f"{one.start:.4f}", "end": f"{one.end:.4f}", "verdict": one.entry.verdict}
        for one, row in sorted(verdicts, key=lambda pair: pair[0].judged[0])
    ]


def _rows(path: Path) -> list[Row] | None:
    sheet = read_sheet(path, list_text(path), VERDICT_COLUMNS.issubset)
    return sheet.rows if sheet else None


def _located(written: str, expected: str, folder: Path) -> Path | None:
    """Where it was; or, if provably the same, by its path's end from `folder` or from here."""
    parts = Path(written).parts
    tails = [Path(*parts[at:]) for at in range(1, len(parts))] if expected else []
    for path in (folder / written, *(root / tail for tail in tails for root in (folder, Path()))):
        for file in _spellings(path):
            if file.is_file() and expected in ("", fingerprint(file)):
                return file.resolve()
    return None


def _spellings(path: Path) -> Iterator[Path]:
    """`path`, then those on disk that differ from it only in how their accents are encoded."""
    yield path
    if str(path).isascii():
        return
    for folder in _spellings(path.parent):
        names = [path.name]
        if not path.name.isascii():
            with suppress(OSError):
                wanted = composed(path.name)
                names = sorted(one.name for one in folder.iterdir() if composed(one.name) == wanted)
        yield from (folder / name for name in names if folder / name != path)


def _not_found(row: Row, file: Path) -> str:
    if any(one.is_file() for one in _spellings(file)):
        return (
            f"{row.where}: {file} is no longer the recording that was reviewed. Restore it, or "
            "delete its rows. If only its format changed, empty their `fingerprint`."
        )
    return (
        f"{row.where}: {file} is missing. Restore it, move this list into the recordings' new "
        "folder, or correct `path`."
    )


def _verdict(row: Row, file: Path) -> _Verdict:
    cells = {name: composed(unescaped(cell)) for name, cell in row.cells.items()}
    verdict, detected, channel = cells["verdict"].lower(), cells["detected"], cells.get("channel")
    if verdict not in VERDICTS:
        raise EarmarkError(f"{row.where}: {unknown('verdict', cells['verdict'], VERDICTS)}")
    given = cells.get("label", "")
    label = {RIGHT: detected, WRONG: BACKGROUND, RELABELLED: given, DOUBTED: UNSURE}[verdict]
    if not label:
        column = "detected" if verdict == RIGHT else "label"
        raise EarmarkError(f"{row.where}: it is {verdict}, but `{column}` is empty. Fill it in.")
    if given not in ("", label):
        raise EarmarkError(
            f"{row.where}: it is {verdict}, but has the label '{given}'. "
            f"Empty the label, or make the verdict {RELABELLED}."
        )
    start, end = row.seconds("start"), row.seconds("end")
    if start is None or end is None or end <= start:
        raise EarmarkError(f"{row.where}: it needs a start and a later end. Correct the times.")
    if channel and not channel.isdecimal():
        raise EarmarkError(f"{row.where}: the channel is '{channel}'. Give a number, or none.")
    entry = Entry(file, str(file), label, start=start, end=end, where=row.where)
    entry = replace(entry, verdict=verdict, channel=int(channel) if channel else None)
    return _Verdict(entry, start, end, detected, _judged(cells.get("judged", "")))


def _judged(text: str) -> tuple[float, float]:
    """A spreadsheet may have dropped the seconds or the time, and put day and month either way."""
    if not re.search(r"\d[-/. ]\w+[-/. ,]+\d|[a-z]{3} \d", text, re.IGNORECASE):
        return -math.inf, math.inf
    try:
        orders = [False] if re.match(r"\d{4}", text) else [False, True]
        moments = [parser.parse(text, dayfirst=order) for order in orders]
        times = [one.replace(tzinfo=one.tzinfo or UTC).timestamp() for one in moments]
    except ValueError, OverflowError:
        return -math.inf, math.inf
    return min(times), max(times) + {0: 86_400, 1: 60}.get(text.count(":"), 0 if "." in text else 1)


def _settled(verdicts: list[_Verdict]) -> Iterator[Entry]:
    """One recording's verdicts, without those that a later or a weightier one contradicts."""
    latest: list[_Verdict] = []
    for one in verdicts:  # where the times leave it open, the order of the lists decides
        if not any(old.judged[0] > one.judged[1] and _replaces(old, one) for old in latest):
            kept = (
                old for old in latest if old.judged[0] > one.judged[1] or not _replaces(one, old)
            )
            latest = [*kept, one]
    maybe_events = [one for one in latest if one.entry.verdict != WRONG]
    for one in latest:
        # A wrong `sneeze` on top of a right `cough` is no background.
        contradicted = one.entry.verdict == WRONG and any(map(one.overlap, maybe_events))
        if one.entry.label != UNSURE and not contradicted:
            yield one.entry


def _replaces(new: _Verdict, old: _Verdict) -> bool:
    """A retrained detector finds the same sound at slightly different times."""
    overlap = new.overlap(old)
    if overlap == 1 and WRONG not in (new.entry.verdict, old.entry.verdict):
        return True  # one clip cannot have two labels
    about = {old.detected, old.entry.label}
    return overlap > 0.5 and (new.detected in about or new.entry.label == old.entry.label)
