"""`earmark detect`."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

from earmark.arrays import SAMPLE_RATE
from earmark.audio.clock import given_start
from earmark.audio.sources import Audio, PathLike, Source, recordings_in
from earmark.audio.stopping import Stop
from earmark.commands.saving import ClipFolder, Folder, TimelineFolder
from earmark.detection.finder import Event
from earmark.errors import EarmarkError, OnError, reporting
from earmark.messages import say
from earmark.model.model import Model, as_model
from earmark.search import Finding, Search, naming_twins
lazy from earmark.review.review_page import ReviewPage


def detect(
    model: Model | PathLike,
    audio: Audio,
    *,
    rate: int = SAMPLE_RATE,
    channels: int = 1,
    channel: int | None = None,
    threshold: float | None = None,
    background: list[str] | None = None,
    merge_gap: float | None = None,
    clock: bool = False,
    start: datetime | str | None = None,
    clips: PathLike | None = None,
    timelines: PathLike | None = None,
    report: PathLike | None = None,
    on_error: OnError = None,
    stop: Stop | None = None,
) -> Generator[Event]:
    """Yield each event as soon as it has ended, from files, folders, arrays or binary streams.

    `rate` and `channels` describe arrays and raw PCM. `threshold` and `background` replace the
    model's own. `clips` and `timelines` are folders for a WAV an event and a picture a recording.
    `report` is a page on which to review the events, and is written when the iteration ends.
    `merge_gap` joins events of one class that are at most so many seconds apart.
    An event's `time` of day counts from `start`, the recorder's stamp or the live clock. With
    `clock`, a recording that has none of these is an error.
    `channel`, counted from 1, is used in place of the mix. Damaged and dead spans raise
    EarmarkError, or go to `on_error`, after that recording's events. `stop` ends the audio early.
    """
    if merge_gap is not None and not merge_gap >= 0:
        raise EarmarkError(f"a merge gap of {merge_gap} s is impossible. Give 0 or more.")
    began = None if start is None else given_start(start)
    model_name = "" if isinstance(model, Model) else Path(model).name
    model = as_model(model)
    if background is not None:
        model = _with_background(model, background)
    model = model.with_threshold(threshold)
    search = Search(model, merge_gap, channel, began, clock, with_sound=bool(timelines or report))

    # Each of these fails now if it could not save later.
    page = ReviewPage(Path(report), search, model_name) if report else None
    if report:
        Folder(Path(report).parent)
    clip_folder = ClipFolder(Path(clips)) if clips else None
    timeline_folder = TimelineFolder(Path(timelines), model.hearing.rate) if timelines else None

    sources = recordings_in(audio, rate, channels, lambda file: file in (clip_folder or ()))
    if began:
        sources = list(sources)
        _require_one([one for one in sources if isinstance(one, Source)])

    def events() -> Generator[Event]:
        with ExitStack() as stack:
            findings: Iterator[Finding] = stack.enter_context(
                closing(search.findings(sources, stop))
            )
            if clock or report:
                findings = naming_twins(findings, lambda text: say(f"earmark: {text}"))
            for keeper in clip_folder, timeline_folder, page:
                if keeper:
                    findings = stack.enter_context(closing(keeper.keeping(findings)))
            yield from (one for one in reporting(findings, on_error) if isinstance(one, Event))

    return events()


def _with_background(model: Model, labels: list[str]) -> Model:
    changed = model.with_background(labels)
    unlearned = [label for label in model.background if not model.finder.can_report(label)]
    if unlearned and not changed.background:
        raise EarmarkError(
            f"this model's detector never learned to find '{unlearned[0]}', which was background "
            "in training. Leave --background out, or give it to `earmark train`."
        )
    return changed


def _require_one(sources: list[Source]) -> None:
    if len(sources) > 1:
        raise EarmarkError(
            f"a start belongs to one recording, and there are {len(sources)}. Search each on its "
            "own, or name them by their starts, as in 20270101_230000.wav."
        )
