"""The verbs that set up and run a study."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

import earmark
from earmark.cli.options import CORPUS_HELP, AllEvents, Corpus, Groups, Noise
from earmark.commands import printing
from earmark.console import say
from earmark.errors import raise_all


def run(context: typer.Context) -> None:
    """Run ./config.yaml, or else the demo study.

    Name experiments to run only those. Any Snakemake flag may follow, such as -n, --cores 4,
    --configfile FILE, --config KEY=VALUE or --profile slurm. --verbose shows Snakemake's own log.
    """
    from earmark.runner.launch import launch

    launch(context.args)


def init(
    corpus: Annotated[str | None, Argument(help=CORPUS_HELP)] = None,
    noise: Noise = None,
    rooms: Annotated[str | None, Option(help="Room responses: a file, a folder or a CSV.")] = None,
    groups: Groups = None,
    annotated: AllEvents = False,
    public: Annotated[bool, Option("--public", help="Write the public study instead.")] = False,
) -> None:
    """Write a config.yaml that studies your recordings."""
    config = earmark.init(
        corpus, noise=noise, rooms=rooms, groups=groups, annotated=annotated, public=public
    )
    say(f"Wrote {config}. Start the study with: earmark run")


def check(
    corpus: Corpus,
    groups: Groups = None,
    annotated: AllEvents = False,
    config: Annotated[str | None, Option(help="Take CORPUS as a name in this config.")] = None,
) -> None:
    """Audit a corpus before anything is trained."""
    audit = earmark.check(corpus, groups=groups, annotated=annotated, config=config)
    printing.print_audit(audit)
    sys.stdout.flush()
    raise_all(audit.problems)
