"""`earmark run`: Snakemake with the packaged workflow, a lock, and a progress bar."""

import contextlib
import io
import json
import logging
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from snakemake import cli
from snakemake.logging import logger

from earmark.errors import EarmarkError
from earmark.runner.lock import exclusive_run
from earmark.runner.progress import JobProgress
from earmark.runner.warm_start import fork_scripts
from earmark.study.config import anchored, load_study
from earmark.study.location import WORKFLOW, default_config

# With any of these Snakemake answers a question, so its own output is what the user wants.
_QUERIES = (
    *("dryrun", "lint", "report", "unlock", "summary", "detailed_summary"),
    *("dag", "d3dag", "filegraph", "rulegraph", "list_changes", "list_rules", "list_target_rules"),
)


def launch(arguments: Sequence[str]) -> None:
    """Run the workflow in this process."""
    own = ["--snakefile", str(WORKFLOW / "Snakefile")]
    own += ["--workflow-profile", str(WORKFLOW / "profiles/default")]
    arguments = [
        str(WORKFLOW / "profiles/slurm") if (flag, word) == ("--profile", "slurm") else word
        for flag, word in zip(["", *arguments], arguments, strict=False)
    ]
    notices = io.StringIO()
    try:
        with contextlib.redirect_stderr(notices):
            parser, options = cli.parse_args([*own, "--nocolor", *arguments])
    except SystemExit as stop:
        if stop.code:
            raise EarmarkError(
                notices.getvalue().splitlines()[-1].partition("error: ")[2]
            ) from None
        raise
    folder = Path(options.directory or "")
    results = folder / "results" / _study_name(options, folder)

    if any(getattr(options, query, None) for query in _QUERIES):
        if not cli.args_to_api(options, parser):
            raise EarmarkError("Snakemake stopped; its message is above.")
        return
    if options.executor in (None, "local"):
        # The rate limit starts a recurring timer for every job, which soon costs a fifth of a core.
        options.max_jobs_per_timespan = None
    verbose = options.verbose or options.printshellcmds
    if not verbose:
        options.quiet = {cli.Quietness.ALL}
    with exclusive_run(folder), JobProgress(folder) as progress:
        fork_scripts(needed_soon=not results.exists())
        observer: logging.Filter = logging.Filter() if verbose else progress
        logger.addFilter(observer)
        if not cli.args_to_api(options, parser):
            raise EarmarkError(progress.failure())
    if not (options.until or options.omit_from):
        _conclude(results, options.targets)


def _study_name(options: Namespace, folder: Path) -> str:
    """Reading the config here also reports its faults before Snakemake trips over them."""
    files = [Path(file) for file in options.configfile or [default_config(folder)]]
    try:
        overrides = anchored(cli.parse_config(options.config), Path())
    except ValueError as error:
        raise EarmarkError(f"--config: {error}") from None
    # Made absolute here, since the Snakefile is read inside --directory.
    options.config = [f"{key}={json.dumps(value)}" for key, value in overrides.items()]
    return load_study(files, overrides).name


def _conclude(results: Path, targets: Sequence[str]) -> None:
    if set(targets) <= {"all"} and (results / "headlines.txt").exists():
        sys.stdout.write((results / "headlines.txt").read_text(encoding="utf-8"))
    for target in targets:
        if (table := results / target / "table.md").is_file():
            first, *rest = table.read_text(encoding="utf-8").split("\n### ")
            alarms = [more for more in rest if "False alarms (per hour)" in more]
            shown = "\n### ".join([first, *alarms])
            sys.stdout.write(f"{shown}\nResults: {table.parent}\n")
