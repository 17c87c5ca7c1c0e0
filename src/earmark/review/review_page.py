"""One file that works offline, for `detect` and for surveys. Its script draws the cards."""

import hashlib
import io
import os
import shlex
import tempfile
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2

from earmark.audio.discovery import first_folder
from earmark.audio.export import write_audio
from earmark.audio.hearing import Hearing
from earmark.corpus.labels import BACKGROUND_NAMES
from earmark.corpus.verdicts import LONGEST_SECONDS, fingerprint
from earmark.drawing import media
from earmark.errors import EarmarkError
from earmark.review import activity
from earmark.review.cards import Card, Review
from earmark.review.excerpts import Excerpt, PassingExcerpts
from earmark.scoring.bootstrap import Interval
from earmark.search import Finding, Search, Sound
from earmark.storage.files import atomic

_SIGNATURE = '<meta name="generator" content="earmark detect">'
_MAX_ROWS, _MAX_LISTED = 100, 1000  # of the timeline, and of the table of recordings

type Cells = dict[str, str]  # a row in a list of verdicts


class Shown(NamedTuple):
    """A card's excerpt as the page holds it."""

    start: float  # seconds into the recording
    end: float
    picture: str
    sound: str
    fingerprint: str  # of the file that a verdict leads to
    copy: str = ""  # that file, if it is a saved excerpt and not the recording

    @classmethod
    def of(cls, excerpt: Excerpt, recording: Path | None, page: Path, rate: int) -> Shown:
        start, signal = excerpt
        drawn = start, start + len(signal) / rate, media.picture(signal), media.sound(signal, rate)
        with suppress(OSError):
            if recording and _survives_a_spreadsheet(str(recording.resolve())):
                return cls(*drawn, fingerprint(recording))
        copy = _saved_beside(page, excerpt, rate)
        return cls(*drawn, fingerprint(copy), str(copy))

    def judged_span(self, card: Card, hearing: Hearing) -> tuple[float, float]:
        """The start and end of what the page plays, which is all that a verdict covers."""
        start = max(card.onset, self.start)
        return start, min(card.offset, start + LONGEST_SECONDS / hearing.slowdown, self.end)

    def cells(self, card: Card, search: Search) -> Cells:
        origin = self.start if self.copy else 0
        start, end = self.judged_span(card, search.model.hearing)
        return {
            "path": self.copy or str(Path(card.recording.file or "").resolve()),
            # Four decimals, since some spreadsheets take a point before three for thousands.
            "start": f"{start - origin:.4f}",
            "end": f"{end - origin:.4f}",
            "detected": card.label,
            "score": f"{card.score:.4f}",
            "channel": "" if self.copy else str(search.channel or ""),
            "fingerprint": self.fingerprint,
        }


@dataclass
class Judged:
    """The verdicts that a survey was given. Its page shows them, and saves them with new ones."""

    on_cards: dict[tuple[Card, bool], Cells] = field(default_factory=dict)  # True in the sample
    others: list[Cells] = field(default_factory=list)
    precision: dict[str, Interval] = field(default_factory=dict)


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
        model = self._search.model
        with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
            review, complete = Review(model.event_classes), False
            excerpts = PassingExcerpts(Path(scratch), model.hearing)
            try:
                for one in findings:
                    excerpts.add(one, review.add(one))
                    if isinstance(one, Sound):  # in case it never ends
                        recording = review.recordings[-1]
                        recording.seconds = recording.usable_seconds = excerpts.seconds
                    yield one
                complete = True
            finally:
                excerpts.cut()
                if any(one.seconds for one in review.recordings):
                    self._write(review, excerpts, complete)

    def _write(self, review: Review, excerpts: PassingExcerpts, complete: bool) -> None:
        path, rate = self._path, self._search.model.hearing.rate
        folder = _shared_folder(review)
        for one in review.recordings:
            one.site = first_folder(one.name.removeprefix(folder), Path(folder))
        try:
            shown = {
                card: Shown.of(excerpt, card.recording.file, path, rate)
                for card in review.cards()
                if (excerpt := excerpts.of(card))
            }
            page = Page(path, path.stem, self._model_name, complete)
            with atomic(path) as unfinished:
                page.write(unfinished, review, self._search, shown)
        except OSError as error:
            raise EarmarkError(f"{path}: it was not saved ({error.strerror}). Make room.") from None


class Page(NamedTuple):
    path: Path  # where it will lie
    title: str
    model_name: str
    complete: bool = True
    judged: Judged | None = None  # a survey's

    def write(
        self, file: Path, review: Review, search: Search, shown: Mapping[Card, Shown]
    ) -> None:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.filters |= {"duration": activity.duration_text, "quoted": shlex.quote}
        environment.filters["query"] = partial(urlencode, errors="replace")
        model, recordings, folder = search.model, review.recordings, _shared_folder(review)
        totals: Counter[str] = Counter()
        for recording in recordings:
            totals.update({label: len(onsets) for label, onsets in recording.onsets.items()})
        starts = (one.start for one in recordings if one.start and one.start.tzinfo)
        hours, rows = activity.by_hour(recordings), list(activity.timeline(recordings))
        pieces = environment.get_template("review_page.html.j2").generate(
            self._asdict(),
            signature=_SIGNATURE,
            # Browsers give all local files one store, so each page needs a key of its own.
            store=hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:16],
            review=review,
            search=search,
            classes=model.event_classes,
            background=[*model.background, *BACKGROUND_NAMES],
            totals=totals,
            folder=folder,
            zones=sorted({start.strftime("UTC%:z") for start in starts}),
            days=activity.by_day(recordings),
            hours=hours,
            rows=rows,
            columns=activity.COLUMNS,
            most_rows=_MAX_ROWS,
            most_listed=_MAX_LISTED,
            shown=shown,
            cards=self._cards(review, search, shown, hours, rows),
        )
        with file.open("w", errors="replace") as page:
            page.writelines(pieces)

    def _cards(
        self,
        review: Review,
        search: Search,
        shown: Mapping[Card, Shown],
        hours: activity.Hours,
        rows: Sequence[activity.ActivityRow],
    ) -> Iterator[dict[str, Any]]:
        hearing, folder = search.model.hearing, _shared_folder(review)
        row_of = {one: at for at, row in enumerate(rows) for one in row.recordings}
        drawn = {card: at for at, card in enumerate(review.sample())}
        given = self.judged.on_cards if self.judged else {}
        for card in filter(shown.__contains__, review.cards()):
            own, recording = shown[card], card.recording
            start, end = own.judged_span(card, hearing)
            yield {
                "row": own.cells(card, search),
                "margin": card.margin,
                "score": f"{card.score:.3f}",
                "drawn": drawn.get(card),
                "given": [given.get((card, in_sample)) for in_sample in (False, True)],
                "recording": recording.name.removeprefix(folder),
                "at": activity.duration_text(card.onset),
                "time": card.time and card.time.strftime("%a %d %b, %H:%M:%S %:z").strip(),
                "seconds": round(card.offset - card.onset, hearing.decimals - 1),
                "shortened": card.offset - card.onset > end - start + 0.05 / hearing.slowdown,
                "span": [round((at - own.start) / (own.end - own.start), 4) for at in (start, end)],
                "picture": own.picture,
                "sound": own.sound,
                "place": {
                    "site": recording.site.encode(errors="replace").decode(),
                    "day": card.time.date().isoformat() if card.time else "",
                    "hour": hours.bar_of(card),
                    "recording": recording.number,
                    "row": row_of[recording],
                    "column": rows[row_of[recording]].column_of(card),
                },
            }


def _shared_folder(review: Review) -> str:
    """What is left of each name without it still tells the recordings apart."""
    names = [one.name for one in review.recordings]
    folders = (f"{parent}/" for parent in Path(names[0]).parents)
    return next((one for one in folders if all(name.startswith(one) for name in names)), "")


def _survives_a_spreadsheet(path: str) -> bool:
    return path.isprintable() and path == path.strip() and "\\" not in path


def _saved_beside(page: Path, excerpt: Excerpt, rate: int) -> Path:
    """Save an excerpt of a live stream, which training could not read again.

    It is named by its content, so that a later page of the same name spoils no earlier verdict.
    """
    content = io.BytesIO()
    write_audio(content, excerpt.signal, rate=rate)
    name = hashlib.sha256(content.getvalue()).hexdigest()[:16]
    file = page.resolve().with_name(f"{page.stem}-audio") / f"{name}.wav"
    with atomic(file) as unfinished:
        unfinished.write_bytes(content.getvalue())
    return file
