"""The verbs that make and change models."""

from typing import Annotated

from typer import Argument, Option

import earmark
from earmark.cli.options import Background, Corpus, Groups, Model, Noise, Output
from earmark.commands import printing
from earmark.console import say


def train(
    corpus: Corpus,
    output: Output,
    method: Annotated[str, Option(help="robust, sep or asst.")] = "robust",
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
        noise=noise,
        groups=groups,
        background=background,
        seed=seed,
        progress=True,
    )
    printing.print_estimate(model)
    say(f"Wrote {output}")


def threshold(
    model: Model,
    paths: Annotated[list[str], Argument(help="Recordings of the place, free of events.")],
    per_hour: Annotated[float, Option(help="False alarms allowed in an hour.")],
    output: Output,
) -> None:
    """Set a model's thresholds from a budget of false alarms."""
    printing.print_budget(earmark.threshold(model, paths, output, per_hour=per_hour))
    say(f"Wrote {output}")


def adapt(
    model: Model,
    paths: Annotated[list[str], Argument(help="Unlabelled recordings of the new place.")],
    output: Output,
    corpus: Annotated[str | None, Option(help="The corpus that trained a robust model.")] = None,
    noise: Noise = None,
    groups: Groups = None,
) -> None:
    """Adapt a model to a new place, unless that would harm it."""
    result = earmark.adapt(
        model, paths, output, corpus=corpus, noise=noise, groups=groups, progress=True
    )
    say(result.message)
    say(f"Wrote {output}" + ("" if result.changed else ", an unchanged copy"))
