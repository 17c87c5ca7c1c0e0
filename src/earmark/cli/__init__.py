"""The command line. Each verb loads its code only when it runs, so that start-up is quick."""

import os
import signal
import sys
from typing import Annotated

import typer
from typer import Option

from earmark.cli import inference, models, studies
from earmark.errors import EarmarkError

app = typer.Typer(
    help="Build sound-event detectors from small data, and test them in noise and reverberation.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    studies.run
)
for verb in (
    studies.init,
    studies.check,
    models.train,
    inference.predict,
    inference.detect,
    models.evaluate,
    models.info,
    models.threshold,
    models.adapt,
):
    app.command()(verb)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("earmark"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # Or each Python that we start would take a signal.py in this folder for its own.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Unwinding ends the workers and removes scratch files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="earmark")
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"earmark: {place}{error.strerror or error}. Fix that, then try again.")
