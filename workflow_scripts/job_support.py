"""What every script shares: its log, its errors, and outputs that appear whole or not at all."""

import json
import os
import resource
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from earmark.errors import EarmarkError
from earmark.parallel import CORES_VARIABLE
from earmark.runner.lock import orphaned
from earmark.runner.provenance import note_versions
from earmark.storage.files import atomic, scratch_beside

_console = os.fdopen(os.dup(2), "w")

# Or a script here would be imported in place of a user's module of the same name.
sys.path[:] = [folder for folder in sys.path if Path(folder).name != "workflow_scripts"]


def tell_user(message):
    print(message, file=_console, flush=True)


@contextmanager
def job(snakemake):
    """Yield the job's settings, and a temporary path for each output. Ends the process."""
    status = 1
    os.environ[CORES_VARIABLE] = str(snakemake.threads)
    try:
        with Path(snakemake.log[0]).open("w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        with ExitStack() as stack:
            outputs = snakemake.output.items()
            partials = {name: stack.enter_context(atomic(Path(path))) for name, path in outputs}
            logs = Path(snakemake.log[0]).absolute().parent
            scratch = stack.enter_context(scratch_beside(logs / "scratch"))
            scratch.mkdir()
            tempfile.tempdir = str(scratch)  # `os._exit` would leave temporary files behind
            settings = snakemake.params.settings | snakemake.params.get("places", {})
            yield SimpleNamespace(**settings), SimpleNamespace(**partials)
            if orphaned():
                raise SystemExit  # discards the outputs, which now belong to a newer run
            note_versions(snakemake.rule, list(snakemake.output))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (
            20 if sys.platform == "darwin" else 10
        )
        usage = {"rule": snakemake.rule, "cpu_seconds": time.process_time(), "peak_megabytes": peak}
        with atomic(Path(snakemake.log[0]).with_suffix(".json")) as partial:
            partial.write_text(json.dumps(usage))
        print(f"finished in {usage['cpu_seconds']:.2f} CPU s, {peak:.0f} MB", flush=True)
        status = 0
    except EarmarkError as error:
        print(error, flush=True)
    except OSError as error:  # a full disk may refuse the log too
        tell_user(f"earmark: {snakemake.output[0]}: {error}. Make room or fix it, then run again.")
        print(f"{snakemake.output[0]} could not be written: {error}", flush=True)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)  # unloading the libraries would take as long as many jobs do
