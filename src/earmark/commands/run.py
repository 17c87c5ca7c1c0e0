"""`earmark run`, from Python."""

import subprocess
import sys

from earmark.audio.sources import PathLike
from earmark.errors import EarmarkError


def run(*arguments: PathLike, folder: PathLike = ".") -> None:
    """Run the study in `folder`, with the command's arguments: experiments, then Snakemake flags.

    Snakemake changes its process's folder, signals and logging, so it gets a process of its own.
    """
    command = [sys.executable, "-P", "-m", "earmark", "run", *map(str, arguments)]
    if subprocess.run(command, cwd=folder, check=False).returncode:
        raise EarmarkError("the study did not finish; the cause is on stderr.")
