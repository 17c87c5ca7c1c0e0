"""`earmark threshold`."""

from collections import defaultdict
from dataclasses import replace

from earmark.arrays import SAMPLE_RATE
from earmark.audio.sources import Audio, PathLike, recordings_in
from earmark.errors import EarmarkError, OnError, reporting
from earmark.model.model import Model, as_model, require_writable
from earmark.model.thresholds import budgeted_thresholds
from earmark.search import Candidate, Ended, Search


def threshold(
    model: Model | PathLike,
    audio: Audio,
    output: PathLike | None = None,
    *,
    per_hour: float,
    rate: int = SAMPLE_RATE,
    on_error: OnError = None,
) -> Model:
    """A copy of `model` that raises at most `per_hour` false alarms on event-free `audio`.

    Damaged and dead spans count for nothing. They raise EarmarkError, or go to `on_error`.
    """
    if not 0 <= per_hour < float("inf"):
        raise EarmarkError(
            f"a budget of {per_hour} false alarms an hour is impossible. Give 0 or more."
        )
    original, model = model, as_model(model)
    require_writable(output, original)
    scores: dict[str, list[float]] = defaultdict(list)
    usable = total = 0.0
    for one in reporting(Search(model).findings(recordings_in(audio, rate)), on_error):
        if isinstance(one, Candidate):
            scores[one.event.label].append(one.event.score)
        elif isinstance(one, Ended):
            usable, total = usable + one.usable_seconds, total + one.seconds
    if 2 * usable <= total:
        raise EarmarkError(
            "most of the audio is dead or damaged, so nothing was set. Record again."
        )
    hours = usable / 3600
    before = {one: model.threshold(one) for one in model.event_classes}
    sounds = sum(map(len, scores.values()))
    budget = {"per_hour": per_hour, "hours": hours, "sounds": sounds, "before": before}
    thresholds = model.thresholds | budgeted_thresholds(before, scores, int(per_hour * hours))
    model = replace(model, thresholds=thresholds, notes=model.notes | {"budget": budget})
    if output is not None:
        model.save(output)
    return model
