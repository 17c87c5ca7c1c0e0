"""Time two cores against one, and this version against an older one. Needs a quiet Linux."""

import argparse
import os
import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

from run import EARMARK, script, show, timed

EFFORT = 0.2  # of the model that is trained if none is given


def on_cores(count, *command, repeats=1):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        return timed(*command, repeats=repeats)
    finally:
        os.sched_setaffinity(0, allowed)


def compare_cores(old, work, *arguments, repeats=1):
    one, two = (on_cores(count, *EARMARK, *arguments, repeats=repeats) for count in (1, 2))
    if one.output != two.output:
        sys.exit(f"{work}: the output on two cores differs from that on one.")
    show(f"{work}, two cores", two, "one core", one)
    if old:  # without -E, PYTHONPATH could lead it to this version
        theirs = on_cores(2, old / "bin/python", "-E", "-m", "earmark", *arguments, repeats=repeats)
        show(f"{work}, two cores", two, "the older version", theirs)


def compare(options):
    script("workload.py", "write", options.hours, options.files, options.audio or "")
    model, train = options.model or "model", ("train", "clips", "-o", "model")
    two_against_one = partial(compare_cores, options.old)
    if options.train:
        two_against_one("`train`", *train)
    elif not options.model:
        timed(*EARMARK, *train, "--effort", EFFORT)

    long, short = f"{options.hours:g} h", f"{options.files:,} files"
    two_against_one(f"`detect` on {long}", "detect", model, "long.wav", repeats=2)
    two_against_one(f"`detect` on {short}", "detect", model, "short")
    two_against_one(f"`predict` on {short}", "predict", model, "short")
    two_against_one(f"`evaluate` on {long}", "evaluate", model, "long.csv", "--annotated")
    two_against_one(f"`evaluate` on {short}", "evaluate", model, "short.csv", "--annotated")
    two_against_one(f"`evaluate` on {short} as clips", "evaluate", model, "short.csv")


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", nargs="?", type=path, help="folder of the public recordings")
    parser.add_argument("--old", type=path, help="an environment with an older earmark")
    parser.add_argument("--model", type=path, help="a scream model, in place of a quick one")
    parser.add_argument("--train", action="store_true", help="time `train` too, which is slow")
    parser.add_argument("--hours", type=float, default=1, help="length of the long recording")
    parser.add_argument("--files", type=int, default=1000, help="number of short recordings")
    options = parser.parse_args()
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        print("Scaling was not measured: it needs Linux and two cores.")
        return
    os.environ.pop("EARMARK_THREADS", None)
    print("| Work | Seconds | MB | Against | Its seconds | Its MB | Ratio |")
    print("|---|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        compare(options)


if __name__ == "__main__":
    main()
