"""How the command line prints what the verbs return."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from select import select
from typing import Any

from earmark.audio.stopping import Stop
from earmark.messages import say, warn
from earmark.storage.csv_files import escaped, write_row
lazy from earmark.commands.predict import Prediction
lazy from earmark.corpus.audit import IN_BLOCKS, UNGROUPED, Audit
lazy from earmark.corpus.labels import spelling_warnings
lazy from earmark.detection.finder import Event
lazy from earmark.model.thresholds import ENOUGH_TO_TELL, recall_at
lazy from earmark.scoring.bootstrap import binomial_interval

_POLL_SECONDS = 0.25
_EVENT_COLUMNS = ("path", "onset", "offset", "label", "score")
_RAVEN_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin Path", "File Offset (s)", "Annotation", "Score"),
)
_HELD_OUT = {
    "clips": "held-out examples",  # clips and their augmented copies
    "recordings": "events in held-out recordings",
    "scenes": "events in synthetic scenes of held-out clips",
}


def print_audit(audit: Audit) -> None:
    if audit.classes:
        print(audit.contents)
        rows = [
            list(audit.classes[0]),
            *([str(cell) for cell in row.values()] for row in audit.classes),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *numbers in rows:
            print(
                name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:], strict=False), sep="  "
            )
    for warning in audit.warnings:
        print(f"Warning: {warning}")


def training_lines(info: dict[str, Any]) -> Iterator[str]:
    """How a model did in training's own check, as far as that says anything about its use."""
    yield f"It hears at {info['rate']} Hz, so sounds up to {info['rate'] / 2000:g} kHz."
    flattered = info.get("annotated_seconds") or info.get("generated_background")
    if info.get("estimate") and not flattered:
        kind = "grouped " if info["grouped"] else ""
        yield f"Labelling clips, by {kind}{info['folds']}-fold cross-validation on {info['clips']}:"
        for metric, (value, low, high) in info["estimate"].items():
            name = "EER" if metric == "eer" else metric.replace("_", " ")
            yield f"  {name} {value:.1%} (95% interval {low:.1%} to {high:.1%})"
        if not info["grouped"]:
            yield UNGROUPED
    elif not flattered:
        yield f"Labelling clips: too little to tell. That takes {ENOUGH_TO_TELL} of each class."
    if info.get("in_blocks"):
        yield IN_BLOCKS
    if info.get("unchecked"):
        yield f"Trained but unchecked, for want of a second group: {', '.join(info['unchecked'])}"
    if info["background"]:
        yield f"Background, never reported by detect: {', '.join(info['background'])}"
    yield from threshold_lines(info)
    if "budget" not in info:
        yield "False alarms an hour: too little to tell. Give `earmark threshold` hours of a place."
    yield from (f"Warning: {warning}" for warning in spelling_warnings(info["classes"]))


def threshold_lines(info: dict[str, Any]) -> Iterator[str]:
    """Each class's threshold, and what it does to the events that training held out."""
    yield "Thresholds, with 95% intervals:"
    checks, budget, unrecognised = info.get("checks", {}), info.get("budget", {}), []
    for label, threshold in info["thresholds"].items():
        check, before = checks.get(label, {}), budget.get("before", {}).get(label)
        line = f"  {label} {threshold:.4g}" + (f" (was {before:.4g})" if before is not None else "")
        if (trials := check.get("independent", check.get("events", 0))) < ENOUGH_TO_TELL:
            yield f"{line}: too little was held out to tell how well it finds this class"
            continue
        found = recall_at(check, threshold)
        was = f" (was {recall_at(check, before):.0%})" if before is not None else ""
        line += f": finds {_share(found, trials)}{was} of {_HELD_OUT[check['on']]}"
        if check.get("threshold") == threshold and "precision" in check:
            line += f", with precision {_share(check['precision'], trials)}"
        yield line
        unrecognised += [label] * (not found)
    for label in unrecognised:
        yield f"Warning: '{label}' was never recognised. Add examples, or check its labels."


def _share(share: float, trials: int) -> str:
    _, low, high = binomial_interval(share, trials)
    return f"{share:.0%} [{100 * low:.0f}, {100 * high:.0f}]"


def print_info(info: dict[str, Any]) -> None:
    def listed(settings: dict[str, Any]) -> str:
        plain = {key: one for key, one in settings.items() if one not in (None, "")}
        return ", ".join(
            f"{key} {one}" for key, one in plain.items() if not isinstance(one, dict | list)
        )

    print(f"Classes: {', '.join(info['classes'])}")
    print(f"Classifier: {listed(info['system'])}")
    print(f"Events: {listed(info['finder'])}")
    if given := listed({key: one for key, one in info.get("trained_with", {}).items() if one}):
        print(f"Trained with: {given}")
    if seconds := info.get("annotated_seconds"):
        print(f"Trained on {seconds / 60:.1f} minutes of annotated recordings.")
    if "adapted" in info:
        print(f"Adapted: {info['adapted']}")
    for line in training_lines(info):
        print(line)
    if budget := info.get("budget"):
        print(f"Set for {budget['per_hour']:g} false alarms an hour, on {budget['hours']:.2f} h.")


def print_budget(info: dict[str, Any]) -> None:
    budget = info["budget"]
    say(f"Heard {budget['sounds']} candidates in {budget['hours']:.2f} h.")
    say("\n".join(threshold_lines(info)))
    if "checks" not in info:
        say("This model kept no held-out scores, so the cost in recall is unknown.")
    if budget["per_hour"] * budget["hours"] < 1:
        say("The recording is too short to show that rate, so no threshold was lowered.")


def print_predictions(classes: list[str], predictions: Iterable[Prediction]) -> None:
    write_row(sys.stdout, ["path", "label", *(f"score_{label}" for label in classes)])
    for path, label, scores in predictions:
        write_row(sys.stdout, [path, label, *(f"{score:.6f}" for score in scores.values())])


def print_events(events: Iterable[Event], style: str, clock: bool, channel: int | None) -> None:
    """Each line is flushed at once, since a pipe's reader may be an alarm."""
    columns = (*_EVENT_COLUMNS, *["time"] * clock)
    if style == "csv":
        write_row(sys.stdout, columns)
    elif style == "raven":
        print(*_RAVEN_COLUMNS, *["Time of Day"] * clock, sep="\t")
    sys.stdout.flush()
    for number, event in enumerate(events, 1):
        cells = {column: cell for column, cell in event.cells().items() if column in columns}
        if style == "csv":
            write_row(sys.stdout, cells.values())
        elif style == "jsonl":
            print(json.dumps(cells))
        elif style == "raven":
            table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
            table.writerow([*_raven_row(number, event, channel or 1), *[cells.get("time")] * clock])
        else:
            print(*_times(event), " ".join(event.label.split()), sep="\t")
        sys.stdout.flush()


def print_notices(notices: Iterable[dict[str, Any]], carry_on: bool, stop: Stop) -> None:
    """A full disk loses only its own lines, and so does a closed pipe if we `carry_on`."""
    failing = False
    for notice in notices:
        while not (is_read := select([], [sys.stdout], [], 0)[1]) and not stop.requested:
            select([], [sys.stdout], [], _POLL_SECONDS)
        if not is_read:  # a reader that has stalled must not keep us from stopping
            continue
        try:
            os.write(sys.stdout.fileno(), f"{json.dumps(notice)}\n".encode())
            failing = False
        except OSError as error:
            if isinstance(error, BrokenPipeError) and not carry_on:
                raise
            if not failing:
                warn(f"stdout takes no more lines ({error.strerror}). Still watching.")
            failing = True


def _times(event: Event, origin: float = 0.0) -> list[str]:
    return [f"{origin + at:.{event.hearing.decimals}f}" for at in (event.onset, event.offset)]


def _raven_row(number: int, event: Event, channel: int) -> list[str | float]:
    """Raven opens several files as one sound, and counts its times through them all."""
    begin, end = _times(event, event.searched_before)
    path = str(Path(event.path).absolute()) if Path(event.path).is_file() else event.path
    return [
        *(number, "Spectrogram 1", channel, begin, end, 0.0, event.hearing.rate / 2, escaped(path)),
        *(_times(event)[0], escaped(" ".join(event.label.split())), round(event.score, 6)),
    ]
