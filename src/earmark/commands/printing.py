"""How the command line prints what the verbs return."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from earmark.console import say
from earmark.storage.sheets import write_row

if TYPE_CHECKING:
    from earmark.commands.predict import Prediction
    from earmark.corpus.audit import Audit
    from earmark.detection.events import Event
    from earmark.model.model import Model

_EVENT_COLUMNS = ("path", "onset", "offset", "label", "score")


def print_audit(audit: "Audit") -> None:
    if audit.classes:
        rows = [
            list(audit.classes[0]),
            *([str(cell) for cell in row.values()] for row in audit.classes),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *numbers in rows:
            print(name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), sep="  ")
    for warning in audit.warnings:
        print(f"Warning: {warning}")


def print_estimate(model: "Model") -> None:
    from earmark.corpus.audit import UNGROUPED

    notes = model.notes
    kind = "grouped " if notes["grouped"] else ""
    say(f"Estimate on {notes['clips']} clips, by {kind}{notes['folds']}-fold cross-validation:")
    for metric, (value, low, high) in notes["estimate"].items():
        name = "EER" if metric == "eer" else metric.replace("_", " ")
        say(f"  {name} {value:.1%} (95% interval {low:.1%} to {high:.1%})")
    if not notes["grouped"]:
        say(UNGROUPED)
    if model.background:
        say(f"Background, never reported by detect: {', '.join(model.background)}")


def print_budget(model: "Model") -> None:
    budget = model.notes["budget"]
    say(f"Heard {budget['sounds']} sounds in {budget['hours']:.2f} h. Thresholds:")
    for label in model.classes:
        if label not in model.background:
            say(f"  {label} {model.threshold(label):.4f}")
    if budget["per_hour"] * budget["hours"] < 1:
        say("The recording is too short to show that rate, so no threshold was lowered.")


def print_predictions(classes: list[str], predictions: Iterable["Prediction"]) -> None:
    write_row(sys.stdout, ["path", "label", *(f"score_{label}" for label in classes)])
    for path, label, scores in predictions:
        write_row(sys.stdout, [path, label, *(f"{score:.6f}" for score in scores.values())])


def print_events(events: Iterable["Event"], style: str) -> None:
    """Each line is flushed at once, since a pipe's reader may be an alarm."""
    if style == "csv":
        print(*_EVENT_COLUMNS, sep=",", flush=True)
    for event in events:
        cells = (
            event.path,
            round(event.onset, 3),
            round(event.offset, 3),
            event.label,
            round(event.score, 6),
        )
        if style == "csv":
            write_row(sys.stdout, cells)
        elif style == "jsonl":
            print(json.dumps(dict(zip(_EVENT_COLUMNS, cells, strict=True))))
        else:
            print(f"{event.onset:.3f}\t{event.offset:.3f}\t{' '.join(event.label.split())}")
        sys.stdout.flush()
