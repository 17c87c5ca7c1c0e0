"""Time a survey beside `detect`, and its plan. Usage: surveys.py MODEL FOLDER OF RECORDINGS"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from run import EARMARK, from_cold, show, timed

PLANNED = 10_000


def main(model, recordings):
    model, recordings = Path(model).absolute(), Path(recordings).absolute()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        timed(*EARMARK, "init", recordings, "--model", model)
        ours = min(from_cold(*EARMARK, "run") for _ in range(2))
        jobs = [json.loads(file.read_text()) for file in Path().glob("results/*/logs/**/*.json")]
        ours = ours._replace(megabytes=max(job["peak_megabytes"] for job in jobs))
        detect = *EARMARK, "detect", model, recordings, "--clock"
        show("A survey from cold", ours, "`detect`", timed(*detect, repeats=2))
        show("Again, with nothing to do", timed(*EARMARK, "run"))

        one = min(file for file in recordings.rglob("*") if file.is_file())
        for number in range(PLANNED):
            (site := Path("many", str(number % 10))).mkdir(parents=True, exist_ok=True)
            (site / f"{number}{one.suffix}").symlink_to(one)
        Path("config.yaml").unlink()
        timed(*EARMARK, "init", "many", "--model", model)
        show(f"Planning {PLANNED:,} recordings", timed(*EARMARK, "run", "--dry-run"))


if __name__ == "__main__":
    main(*sys.argv[1:])
