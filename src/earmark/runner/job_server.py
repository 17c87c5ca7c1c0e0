"""Start local jobs by forking a process that has already loaded the libraries.

Most of a study's several hundred jobs compute for less time than a new Python needs to import
numpy, scipy and numba. Each job is still its own process running the same script, so plain
`snakemake`, conda environments and clusters give the same results, only later.
"""

import inspect
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing import forkserver, util
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from earmark.parallel import ONE_THREAD

_OWN_ENVIRONMENT = ("conda_env", "container_img", "env_modules")
_LONGEST_SOCKET_FOLDER = 64  # a socket's whole path is limited to about 100 bytes


def fork_scripts(needed_soon: bool) -> None:
    """Snakemake has no hook for how a script starts, so this replaces the method that does it.

    If that method is not as expected, or the server fails, jobs start in the ordinary way.
    """
    # As Snakemake does for one-thread jobs. It also keeps threads out of the process that forks.
    os.environ.update(ONE_THREAD)
    if sys.platform != "linux":  # a Mac's system libraries start threads of their own
        return
    try:
        from snakemake.script import PythonScript

        start_afresh = PythonScript.execute_script
    except ImportError, AttributeError:
        return
    if list(inspect.signature(start_afresh).parameters) != ["self", "fname", "edit"]:
        return
    server = _Server()
    if needed_soon:  # then it loads while Snakemake plans
        server.warm_up()

    def execute_script(self: Any, fname: str, edit: bool = False) -> None:
        plain = not any(getattr(self, name, True) for name in _OWN_ENVIRONMENT)
        status = server.run(fname) if plain else None
        if status is None:
            start_afresh(self, fname, edit)
        elif status:
            raise subprocess.CalledProcessError(status, fname)

    PythonScript.execute_script = execute_script


class _Server:
    def __init__(self) -> None:
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["earmark.runner.preloaded"])
        self._reaping = threading.Lock()  # starting one process also reads the others' exit codes
        self._broken = False
        usual = tempfile.gettempdir()
        if len(os.fsencode(usual)) > _LONGEST_SOCKET_FOLDER:
            tempfile.tempdir = "/tmp"
            with suppress(OSError):
                util.get_temp_dir()  # remembered, and used for the socket alone
            tempfile.tempdir = usual

    def warm_up(self) -> None:
        with suppress(OSError):
            forkserver.ensure_running()

    def run(self, script: str) -> int | None:
        """The script's exit status, or None if it could not be started."""
        job: BaseProcess = self._context.Process(
            target=runpy.run_path, args=(script, None, "__main__")
        )
        with self._reaping:
            if self._broken:
                return None
            try:
                job.start()
            except OSError, EOFError:
                self._broken = True
                return None
        wait([job.sentinel])
        with self._reaping:
            job.join()
        return job.exitcode
