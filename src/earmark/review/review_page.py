"""One file that works offline. Its script draws the cards and saves the verdicts."""

import hashlib
import io
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from earmark.arrays import Signal
from earmark.audio.export import write_audio
from earmark.corpus.labels import BACKGROUND_NAMES
from earmark.corpus.verdicts import fingerprint
from earmark.drawing import media
from earmark.errors import EarmarkError
from earmark.review import activity
from earmark.review.cards import Card, Review
from earmark.search import Finding, Search
from earmark.storage.files import atomic

_SIGNATURE = '<meta name="generator" content="earmark detect">'
_MAX_ROWS, _MAX_LISTED = 100, 1000  # of the timeline, and of the table of recordings


class ReviewPage:
    def __init__(self, path: Path, search: Search, model_name: str) -> None:
        """An older page may be replaced; nothing else may."""
        self._path, self._search, self._model_name = path, search, model_name
        if path.is_file():
            with path.open("rb") as file:
                if not (head := file.read(500)) or _SIGNATURE.encode() in head:
                    return
        if path.exists():
            raise EarmarkError(f"{path}: it exists and is not a review page. Choose another name.")

    def keeping(self, findings: Iterable[Finding]) -> Generator[Finding]:
        """Write the page when the search ends, however it does, unless there was no audio."""
        with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
            review, complete = Review(Path(scratch), self._search.model.hearing), False
            try:
                for one in findings:
                    review.add(one)
                    yield one
                complete = True
            finally:
                review.make_cards()
                if any(one.seconds for one in review.recordings):
                    name = self._model_name
                    _write(self._path, review, self._search, model_name=name, complete=complete)


def _write(path: Path, review: Review, search: Search, **context: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"duration": activity.duration_text, "quoted": shlex.quote}
    model, recordings = search.model, review.recordings
    totals: Counter[str] = Counter()
    for recording in recordings:
        totals.update({label: len(onsets) for label, onsets in recording.onsets.items()})
    cards = sorted([*review.events, *review.near_misses, *review.best_of_the_rest()], key=_in_time)
    folder = _shared_folder([one.name for one in recordings])
    try:
        pieces = environment.get_template("review_page.html.j2").generate(
            context,
            signature=_SIGNATURE,
            title=path.stem,
            # Browsers give all local files one store, so each page needs a key of its own.
            store=hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16],
            review=review,
            search=search,
            classes=model.event_classes,
            background=[*model.background, *BACKGROUND_NAMES],
            totals=totals,
            folder=folder,
            zones=sorted(
                {
                    one.start.strftime("UTC%:z")
                    for one in recordings
                    if one.start and one.start.tzinfo
                }
            ),
            hours=activity.by_hour(recordings),
            rows=list(activity.timeline(recordings)),
            columns=activity.COLUMNS,
            most_rows=_MAX_ROWS,
            most_listed=_MAX_LISTED,
            cards=(_card(card, path, folder, search) for card in cards),
        )
        with atomic(path) as partial, partial.open("w", errors="replace") as file:
            file.writelines(pieces)
    except OSError as error:
        raise EarmarkError(f"{path}: it was not saved ({error.strerror}). Make room.") from None


def _shared_folder(names: list[str]) -> str:
    """What is left of each name without it still tells the recordings apart."""
    folders = (f"{parent}/" for parent in Path(names[0]).parents)
    return next((one for one in folders if all(name.startswith(one) for name in names)), "")


def _in_time(card: Card) -> tuple[float, int, float]:
    return card.time.timestamp() if card.time else np.inf, card.recording.number, card.onset


def _card(card: Card, page: Path, folder: str, search: Search) -> dict[str, Any]:
    channel, hearing = search.channel, search.model.hearing
    signal, recording = np.load(card.sound), card.recording
    start, end = card.judged_span
    file, digest, origin = recording.file, recording.fingerprint, 0.0
    if file is None:
        file = _saved_beside(page, signal, hearing.rate)
        digest, origin, channel = fingerprint(file), card.sound_start, None
    length = card.sound_end - card.sound_start
    return {
        "row": {
            "path": str(file),
            # Four decimals, since some spreadsheets take a point before three for thousands.
            "start": f"{start - origin:.4f}",
            "end": f"{end - origin:.4f}",
            "detected": card.label,
            "score": f"{card.score:.4f}",
            "channel": str(channel or ""),
            "fingerprint": digest,
        },
        "margin": card.margin,
        "recording": recording.name.removeprefix(folder),
        "at": activity.duration_text(card.onset),
        "time": card.time and card.time.strftime("%a %d %b, %H:%M:%S %:z").strip(),
        "seconds": round(card.offset - card.onset, hearing.decimals - 1),
        "shortened": card.offset - card.onset > end - start + 0.05 / hearing.slowdown,
        "span": [round((moment - card.sound_start) / length, 4) for moment in (start, end)],
        "picture": media.picture(signal),
        "sound": media.sound(signal, hearing.rate),
    }


def _saved_beside(page: Path, signal: Signal, rate: int) -> Path:
    """Save an excerpt of a live stream, which training could not read again.

    It is named by its content, so that a later page of the same name spoils no earlier verdict.
    """
    content = io.BytesIO()
    write_audio(content, signal, rate=rate)
    name = hashlib.sha256(content.getvalue()).hexdigest()[:16]
    file = page.resolve().with_name(f"{page.stem}-audio") / f"{name}.wav"
    with atomic(file) as partial:
        partial.write_bytes(content.getvalue())
    return file
