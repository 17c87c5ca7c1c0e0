"""Start local jobs by forking a process that has already loaded the libraries.

Most of a study's several hundred jobs compute for less time than a new Python needs to import
numpy, scipy and numba. Each job is still its own process running the same script, so plain
`snakemake`, conda environments and clusters give the same results, only later.
"""

import multiprocessing
import os
import runpy
import subprocess
import threading
from multiprocessing import forkserver
from multiprocessing.connection import wait
from typing import Any

from snakemake.script import PythonScript

# As Snakemake does for one-thread jobs. It also keeps sums in one order for any core count.
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def fork_scripts(needed_soon: bool) -> None:
    """Snakemake has no hook for how a script starts, so this replaces the method that does it."""
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["earmark.runner.preloaded"])
    if needed_soon:  # then it loads while Snakemake plans
        forkserver.ensure_running()
    start_afresh = PythonScript.execute_script
    reaping = threading.Lock()  # starting one process also reads the others' exit codes

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        if script.conda_env or script.container_img or script.env_modules:
            start_afresh(script, fname, edit)
            return
        job = context.Process(target=runpy.run_path, args=(fname, None, "__main__"))
        with reaping:
            job.start()
        wait([job.sentinel])
        with reaping:
            job.join()
        if job.exitcode:
            raise subprocess.CalledProcessError(job.exitcode, f"the script of {script.rulename}")

    PythonScript.execute_script = execute_script
