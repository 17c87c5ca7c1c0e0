"""How the command line prints what the verbs return."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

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
        print(audit.contents)
        rows = [
            list(audit.classes[0]),
            *([str(cell) for cell in row.values()] for row in audit.classes),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for name, *numbers in rows:
            print(name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), sep="  ")
    for warning in audit.warnings:
        print(f"Warning: {warning}")


def training_lines(info: dict[str, Any]) -> Iterator[str]:
    """How a model did in training's own check, and what could flatter that."""
    from earmark.corpus.audit import IN_BLOCKS, UNGROUPED

    if info.get("estimate"):
        kind = "grouped " if info["grouped"] else ""
        yield f"Estimate on {info['clips']} clips, by {kind}{info['folds']}-fold cross-validation:"
        for metric, (value, low, high) in info["estimate"].items():
            name = "EER" if metric == "eer" else metric.replace("_", " ")
            yield f"  {name} {value:.1%} (95% interval {low:.1%} to {high:.1%})"
        if info.get("annotated_seconds"):
            yield (
                "Those clips were cut at the annotated times. To measure detection, run "
                "`earmark evaluate` on other recordings."
            )
        if not info["grouped"]:
            yield UNGROUPED
    if info.get("in_blocks"):
        yield IN_BLOCKS
    if info.get("unchecked"):
        yield f"Trained but unchecked, for want of a second group: {', '.join(info['unchecked'])}"
    if info["background"]:
        yield f"Background, never reported by detect: {', '.join(info['background'])}"


def print_info(info: dict[str, Any]) -> None:
    def listed(settings: dict[str, Any]) -> str:
        plain = {key: one for key, one in settings.items() if one not in (None, "")}
        return ", ".join(
            f"{key} {one}" for key, one in plain.items() if not isinstance(one, dict | list)
        )

    print(f"Classes: {', '.join(info['classes'])}")
    print(
        "Thresholds:",
        *(f"  {label} {one:.4f}" for label, one in info["thresholds"].items()),
        sep="\n",
    )
    if budget := info.get("budget"):
        print(f"  set for {budget['per_hour']:g} false alarms an hour, on {budget['hours']:.2f} h")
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
