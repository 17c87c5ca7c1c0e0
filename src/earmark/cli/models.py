"""The verbs that make, measure and change models."""

from typing import Annotated

from typer import Argument, Option

import earmark
from earmark.cli.options import (
    CORPUS_HELP,
    AllEvents,
    Background,
    Corpus,
    ErrorLog,
    Groups,
    MergeGap,
    Model,
    Noise,
    Output,
)
from earmark.commands import printing
from earmark.console import say


def train(
    corpus: Annotated[list[str], Argument(help=f"{CORPUS_HELP} Several train together.")],
    output: Output,
    annotated: AllEvents = False,
    method: Annotated[str, Option(help="robust, pretrained, sep or asst.")] = "robust",
    finder: Annotated[
        str | None, Option(help="How detect finds events: network (robust's default) or energy.")
    ] = None,
    effort: Annotated[
        float | None, Option(help="Scales the network's training; 1 by default.")
    ] = None,
    noise: Noise = None,
    groups: Groups = None,
    background: Background = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds every random draw.")] = 0,
) -> None:
    """Train a model, and estimate how good it is."""
    model = earmark.train(
        corpus,
        output,
        method=method,
        finder=finder,
        effort=effort,
        annotated=annotated,
        noise=noise,
        groups=groups,
        background=background,
        seed=seed,
        progress=True,
    )
    say("\n".join(printing.training_lines(earmark.info(model))))
    say(f"Wrote {output}")


def evaluate(
    model: Model,
    corpus: Corpus,
    annotated: AllEvents = False,
    mistakes: Annotated[
        str | None, Option(help="Write misses and false alarms to this CSV.")
    ] = None,
    merge_gap: MergeGap = None,
) -> None:
    """Score a model on annotated recordings or labelled clips. Prints CSV."""
    from earmark.storage.frames import as_csv

    errors = ErrorLog()
    found = earmark.evaluate(
        model,
        corpus,
        annotated=annotated,
        mistakes=mistakes,
        merge_gap=merge_gap,
        progress=True,
        on_error=errors.note,
    )
    print(as_csv(found.scores.round(4)), end="")
    for warning in found.warnings:
        say(f"Warning: {warning}")
    errors.finish()


def info(model: Model) -> None:
    """Show a model's classes and thresholds, how it was trained and how it did."""
    printing.print_info(earmark.info(model))


def threshold(
    model: Model,
    paths: Annotated[list[str], Argument(help="Recordings of the place, free of events.")],
    per_hour: Annotated[float, Option(help="False alarms allowed in an hour.")],
    output: Output,
) -> None:
    """Set a model's thresholds from a budget of false alarms."""
    errors = ErrorLog()
    tuned = earmark.threshold(model, paths, output, per_hour=per_hour, on_error=errors.note)
    printing.print_budget(earmark.info(tuned))
    say(f"Wrote {output}")
    errors.finish()


def adapt(
    model: Model,
    paths: Annotated[list[str], Argument(help="Unlabelled recordings of the new place.")],
    output: Output,
    corpus: Annotated[
        list[str] | None, Option(help="What trained a robust model. Repeatable.")
    ] = None,
    noise: Noise = None,
    groups: Groups = None,
) -> None:
    """Adapt a model to a new place, unless that would harm it."""
    errors = ErrorLog()
    result = earmark.adapt(
        model,
        paths,
        output,
        corpus=corpus,
        noise=noise,
        groups=groups,
        progress=True,
        on_error=errors.note,
    )
    say(result.message)
    say(f"Wrote {output}" + ("" if result.changed else ", an unchanged copy"))
    errors.finish()
