"""`earmark threshold`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from earmark.arrays import SAMPLE_RATE, Signal
from earmark.audio.stream import mono_blocks
from earmark.commands.inputs import Audio, PathLike, as_model, inputs, require_writable
from earmark.detection.events import budgeted_thresholds, candidates
from earmark.errors import EarmarkError
from earmark.model.model import Model


def threshold(
    model: Model | PathLike,
    audio: Audio,
    output: PathLike | None = None,
    *,
    per_hour: float,
    rate: int = SAMPLE_RATE,
) -> Model:
    """A copy of `model` that raises at most `per_hour` false alarms on event-free `audio`."""
    if not 0 <= per_hour < float("inf"):
        raise EarmarkError(
            f"a budget of {per_hour} false alarms an hour is impossible. Give 0 or more."
        )
    original, model = model, as_model(model)
    require_writable(output, original)
    samples = 0

    def counted(blocks: Iterable[Signal]) -> Iterator[Signal]:
        nonlocal samples
        for block in blocks:
            samples += len(block)
            yield block

    scores: list[float] = []
    for source in inputs(audio, rate):
        with source.open() as recording:
            scores += (one.score for one in candidates(model, counted(mono_blocks(recording))))
    hours = samples / SAMPLE_RATE / 3600
    budget = {"per_hour": per_hour, "hours": hours, "sounds": len(scores)}
    thresholds = budgeted_thresholds(model, scores, int(per_hour * hours))
    model = replace(model, thresholds=thresholds, notes=model.notes | {"budget": budget})
    if output is not None:
        model.save(output)
    return model
