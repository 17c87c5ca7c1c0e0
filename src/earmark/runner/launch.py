"""`earmark run`: Snakemake with the packaged workflow, a lock, and a progress bar."""

import contextlib
import io
import logging
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakemake import cli

from earmark.errors import EarmarkError
from earmark.messages import say
from earmark.runner.arguments import as_arguments, parse_overrides
from earmark.runner.job_server import fork_scripts
from earmark.runner.lock import exclusive_run
from earmark.runner.progress import JobProgress
from earmark.study.config import Study, anchored, load_study
from earmark.study.layout import DEMO, WORKFLOW, default_config

# With any of these Snakemake answers a question, so its own output is what the user wants.
_QUERIES = (
    *("dryrun", "lint", "summary", "detailed_summary"),
    *("dag", "d3dag", "filegraph", "rulegraph", "list_changes", "list_rules", "list_target_rules"),
)
# What running Snakemake in this process relies on. None of it is promised to stay.
_INTERNALS = ("parse_args", "args_to_api", "get_profile_dir", "Quietness")
_SNAKEFILE = ("--snakefile", str(WORKFLOW / "Snakefile"))
_DEFAULTS = ("--workflow-profile", str(WORKFLOW / "profiles/default"))
_STOPPED = "Snakemake stopped; its message is above."


def launch(arguments: Sequence[str]) -> None:
    """Run the workflow, in this process if Snakemake allows."""
    if not all(hasattr(cli, name) for name in _INTERNALS):
        say("This Snakemake is new to earmark, so it runs plainly, which is slower.")
        command = [sys.executable, "-m", "snakemake", *_SNAKEFILE, *_DEFAULTS, *arguments]
        if subprocess.run(command, check=False).returncode:
            raise EarmarkError(_STOPPED)
        return
    parser, options = _parse(["--nocolor", *_with_slurm_profile(arguments)])
    folder = Path(options.directory or "")
    study = _study(options, folder)
    results = folder / "results" / study.name

    only_reports = options.report and not options.report_after_run
    if only_reports or any(getattr(options, query, None) for query in _QUERIES):
        _run_plainly(options, parser)
    elif options.unlock:
        with exclusive_run(folder, unlock=True):
            _run_plainly(options, parser)
    else:
        _run_jobs(options, parser, folder, first_run=not results.exists())
        if not (options.until or options.omit_from):
            _conclude(results, study, options.targets)


def _with_slurm_profile(arguments: Sequence[str]) -> list[str]:
    """`--profile slurm` is the packaged profile, unless the user has one of that name."""
    if cli.get_profile_dir("slurm"):
        return list(arguments)
    packaged = str(WORKFLOW / "profiles/slurm")
    return [
        word.removesuffix("slurm") + packaged
        if (flag, word) == ("--profile", "slurm") or word == "--profile=slurm"
        else word
        for flag, word in zip(["", *arguments], arguments, strict=False)
    ]


def _parse(arguments: list[str]) -> tuple[Any, Namespace]:
    notices = io.StringIO()
    try:
        with contextlib.redirect_stderr(notices):
            parser, options = cli.parse_args([*_SNAKEFILE, *_DEFAULTS, *arguments])
            if options.profile:
                # The workflow's `cores: all` would overrule the profile, and size a cluster's jobs
                # by the login node.
                _, chosen = cli.parse_args([*_SNAKEFILE, "--workflow-profile", "none", *arguments])
                options.cores = chosen.cores or options.cores
    except SystemExit as stop:
        if stop.code:
            last = (notices.getvalue().splitlines() or [_STOPPED])[-1]
            raise EarmarkError(last.partition("error: ")[2] or last) from None
        raise
    if options.executor in (None, "local"):
        # The rate limit starts a recurring timer for every job, which soon costs a fifth of a core.
        options.max_jobs_per_timespan = None
    return parser, options


def _run_plainly(options: Namespace, parser: Any) -> None:
    if not cli.args_to_api(options, parser):
        raise EarmarkError(_STOPPED)


def _run_jobs(options: Namespace, parser: Any, folder: Path, first_run: bool) -> None:
    verbose = options.verbose or options.printshellcmds
    if not verbose:
        options.quiet = {cli.Quietness.ALL}
    folder = folder.absolute()  # Snakemake moves into it
    progress = JobProgress(folder, options.targets, shown=not verbose)
    with exclusive_run(folder), progress:
        fork_scripts(needed_soon=first_run)
        logging.getLogger("snakemake.logging").addFilter(progress)
        if not cli.args_to_api(options, parser):
            raise EarmarkError(_STOPPED if verbose else progress.failure())


def _study(options: Namespace, folder: Path) -> Study:
    """Reading the config here also reports its errors before Snakemake trips over them."""
    files = [Path(file) for file in options.configfile or []] or [default_config(folder)]
    if files[0] is DEMO:
        say(f"There is no config.yaml in {folder.resolve()}, so this is the demo study.")
    # Made absolute here, since the Snakefile is read inside --directory.
    overrides = anchored(parse_overrides(options.config or []), Path())
    options.config = as_arguments(overrides)
    return load_study(files, overrides)


def _conclude(results: Path, study: Study, targets: Sequence[str]) -> None:
    if set(targets) <= {"all"}:
        targets = list(study.surveys)
        if study.experiments and (results / "headlines.txt").exists():
            sys.stdout.write((results / "headlines.txt").read_text())
    for target in targets:
        if (summary := results / target / "summary.md").is_file():
            sys.stdout.write(f"{summary.read_text('utf-8')}\nResults: {summary.parent}\n")
