"""Arguments that several verbs share."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from earmark.console import say
from earmark.errors import EarmarkError

CORPUS_HELP = "Class folders, recordings with label files, or a CSV of path and label."
Corpus = Annotated[str, Argument(help=CORPUS_HELP)]
AllEvents = Annotated[
    bool, Option("--annotated", help="The list names every event in its recordings.")
]
Model = Annotated[str, Argument(help="A file made by `earmark train`.")]
Paths = Annotated[list[str], Argument(help="Recordings or folders; - reads stdin.")]
Output = Annotated[str, Option("--output", "-o", help="The model file to write.")]
Noise = Annotated[str | None, Option(help="Noise: a recording, a folder or a CSV.")]
Groups = Annotated[
    str | None, Option(help="A regular expression that finds a file's group in its name.")
]
Background = Annotated[list[str] | None, Option(help="A class that is never an event. Repeatable.")]
MergeGap = Annotated[
    float | None, Option(min=0, help="Join a class's events up to this many seconds apart.")
]
Rate = Annotated[int, Option(help="Sample rate of raw 16-bit PCM on stdin.")]


class ErrorLog(list[EarmarkError]):
    """Names each bad file as it is met, and fails the command at the end."""

    def note(self, error: EarmarkError) -> None:
        say(f"earmark: {error}")
        self.append(error)

    def finish(self) -> None:
        sys.stdout.flush()
        raise typer.Exit(1 if self else 0)
