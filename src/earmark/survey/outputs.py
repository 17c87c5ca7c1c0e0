"""From a survey's stored candidates to its tables, its page and its closing message."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, Protocol

from earmark.corpus.verdicts import listed_verdicts
from earmark.detection.finder import Event
from earmark.messages import counted
from earmark.model.model import Model
from earmark.review.activity import HOUR, by_day
from earmark.review.cards import Card, Review
from earmark.review.review_page import Judged, Page
from earmark.scoring.bootstrap import Interval
from earmark.search import Finding, Search, naming_twins
from earmark.storage.csv_files import write_csv, write_row
from earmark.survey.batches import Batches
from earmark.survey.candidates import replayed, stored_in
from earmark.survey.card_cache import shown_cards
from earmark.survey.precision import judged_by, sample_tallies

_EVENT_COLUMNS = ("site", "path", "onset", "offset", "label", "score", "time")
_PRECISION_COLUMNS = ("precision", "ci_low", "ci_high")
_MAX_NAMED = 5  # in the closing message


class Files(Protocol):
    events: Path
    recordings: Path
    counts: Path
    page: Path
    summary: Path


class SurveyOutputs:
    def __init__(self, model: Model, folder: Path, batches: Batches, sites: Sequence[str]) -> None:
        """`folder` holds the recordings, and `sites` has one for each of those present."""
        self._model, self._folder, self._batches, self._sites = model, folder, batches, sites
        self._review = Review(model.event_classes)
        self._problems: list[str] = []  # of each recording, if only an empty one
        self._twins: list[str] = []

    def write(
        self,
        files: Files,
        candidates: Mapping[str, str],
        verdicts: Path | None,
        page: Page,
        card_cache: Path,
    ) -> None:
        """`candidates` has the file of each batch."""
        given = listed_verdicts(verdicts) if verdicts else []
        self._replay(candidates, files.events)
        review, search, listed = self._review, Search(self._model), self._batches.recordings
        shown = shown_cards(review.cards(), listed, self._model.hearing, page.path, card_cache)
        cells = {card: own.cells(card, search) for card, own in shown.items()}
        sample = [card for card in review.sample() if card in shown]
        judged = judged_by(given, cells, sample)
        write_csv(files.recordings, list(self._recordings()))
        write_csv(files.counts, list(self._counts(judged.precision if verdicts else None)))
        page._replace(judged=judged).write(files.page, review, search, shown)
        lines = [
            *self._summary(page.title),
            *(_precision_lines(judged, sample) if verdicts else ()),
        ]
        files.summary.write_text("\n".join([*lines, ""]), errors="backslashreplace")

    def _replay(self, candidates: Mapping[str, str], events: Path) -> None:
        """One pass, which writes the events and keeps only what the page needs."""
        found, review = stored_in(candidates, self._batches.present), self._review

        def findings() -> Iterator[Finding]:
            for listed, stored in zip(self._batches.recordings, found, strict=True):
                self._problems.append(stored["problem"])
                yield from replayed(stored, self._model, str(self._folder / listed.path))

        with events.open("w", errors="backslashreplace", newline="") as file:
            write_row(file, _EVENT_COLUMNS)
            for one in naming_twins(findings(), self._twins.append):
                review.add(one)
                if isinstance(one, Event):
                    site = self._sites[review.recordings[-1].number]
                    write_row(file, [site, *one.cells().values()])
        for recording, site in zip(review.recordings, self._sites, strict=True):
            recording.site = site

    def _recordings(self) -> Iterator[dict[str, Any]]:
        for one, problem in zip(self._review.recordings, self._problems, strict=True):
            yield {
                "site": one.site,
                "path": one.name,
                "start": one.start and one.start.isoformat(),
                "seconds": round(one.seconds, 3),
                "intact_seconds": round(one.usable_seconds, 3),
                "events": one.events,
                "problem": problem,
            }

    def _counts(self, precision: Mapping[str, Interval] | None) -> Iterator[dict[str, Any]]:
        for site, days in by_day(self._review.recordings).sites.items():
            for day, tally in days.items():
                hours = tally.usable_seconds / HOUR
                for label in self._model.event_classes:
                    events = tally.counts[label]
                    row: dict[str, Any] = {"site": site, "date": day, "label": label}
                    row |= {"events": events, "hours": round(hours, 6)}
                    row["per_hour"] = round(events / hours, 4) if hours else None
                    if precision is not None:
                        figures = (round(one, 4) for one in precision.get(label, ()))
                        row |= zip_longest(_PRECISION_COLUMNS, figures)
                    yield row

    def _summary(self, name: str) -> Iterator[str]:
        recordings = self._review.recordings
        hours = sum(one.usable_seconds for one in recordings) / HOUR
        yield (
            f"{name}: {counted(self._review.events_seen, 'event')} in "
            f"{hours:,.{2 if hours >= 1 else 4}f} h of intact audio, from "
            f"{counted(len(recordings), 'recording')} at {counted(len(set(self._sites)), 'site')}."
        )
        if undated := [one.name for one in recordings if not one.start]:
            yield (
                f"Counted apart, for want of a date: {counted(len(undated), 'recording')}, such as "
                f"{undated[0]}. Name each by its start, as in 20270101_230000.wav."
            )
        if count := self._review.errors_seen:
            yield f"Problems in {counted(count, 'recording')}; recordings.csv has them all:"
            yield from (f"  {error}" for error in self._review.errors[:_MAX_NAMED])
        yield from self._twins[:_MAX_NAMED]


def _precision_lines(judged: Judged, sample: Sequence[Card]) -> Iterator[str]:
    for label, tally in sorted(sample_tallies(judged, sample).items()):
        drawn = [card for card in sample if card.label == label]
        left = sum((card, True) not in judged.on_cards for card in drawn)
        figure = "unknown"
        if label in judged.precision:
            figure = "{:.0%} [{:.0%}, {:.0%}]".format(*judged.precision[label])
        yield (
            f"Precision of {label}: {figure}, from the first {tally.total()} of {len(drawn)} cards "
            "in its random sample."
            + f" Judge the {left} without a verdict on the page, and save again."
            * bool(left)
        )
