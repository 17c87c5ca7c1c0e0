"""The command line. Each verb loads its code only when it runs, so that start-up is quick."""

import atexit
import gc
import os
import signal
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal
lazy from importlib.metadata import version
lazy from importlib.util import find_spec

import typer
from typer import Argument, Option

import earmark
from earmark.audio.stopping import Stop
from earmark.commands import printing
from earmark.errors import EarmarkError, raise_all
from earmark.messages import say
lazy from earmark import parallel
lazy from earmark.commands.predict import predictions
lazy from earmark.commands.watch import named_sources, send_test
lazy from earmark.runner.launch import launch
lazy from earmark.storage.csv_files import as_csv

CORPUS_HELP = "Class folders, recordings with label files, or a CSV of path and label."
CorpusArgument = Annotated[str, Argument(help=CORPUS_HELP)]
AllEvents = Annotated[
    bool, Option("--annotated", help="Every event in the recordings is labelled.")
]
AsClips = Annotated[
    bool, Option("--as-clips", help="The folder holds clips, and its text files are no labels.")
]
ModelArgument = Annotated[str, Argument(help="A file made by `earmark train`.")]
Paths = Annotated[list[str], Argument(help="Recordings or folders; - reads stdin.")]
Output = Annotated[str, Option("--output", "-o", help="The model file to write.")]
NoiseOption = Annotated[str | None, Option(help="Noise: a recording, a folder or a CSV.")]
Groups = Annotated[
    str | None, Option(help="A regular expression that finds a file's group in its name.")
]
BackgroundOption = Annotated[
    list[str] | None, Option(help="A class that is never an event. Repeatable.")
]
MergeGap = Annotated[
    float | None, Option(min=0, help="Join a class's events up to this many seconds apart.")
]
Threshold = Annotated[float | None, Option(min=0, max=1, help="Least score, for every class.")]
Rate = Annotated[int, Option(help="Sample rate of raw 16-bit PCM on stdin.")]

_NEED_EVERYTHING = [[verb] for verb in ("run", "init", "check", "train", "evaluate", "adapt")]

app = typer.Typer(
    help="Build sound-event detectors from small data, and test them in noise and reverberation.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ErrorLog(list[EarmarkError]):
    """Names each bad file as it is met, and fails the command at the end."""

    def note(self, error: EarmarkError) -> None:
        say(f"earmark: {error}")
        self.append(error)

    def finish(self) -> None:
        sys.stdout.flush()
        raise typer.Exit(1 if self else 0)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run ./config.yaml, or else the demo study.

    Name experiments or surveys to run only those. Any Snakemake flag may follow, such as -n,
    --cores 4, --configfile FILE, --config KEY=VALUE or --profile slurm. --verbose shows
    Snakemake's own log.
    """
    atexit.register(gc.freeze)  # to collect Snakemake's objects would slow a short run
    launch(context.args)


@app.command()
def init(
    corpus: Annotated[str | None, Argument(help=CORPUS_HELP)] = None,
    noise: NoiseOption = None,
    rooms: Annotated[str | None, Option(help="Room responses: a file, a folder or a CSV.")] = None,
    groups: Groups = None,
    annotated: AllEvents = False,
    as_clips: AsClips = False,
    public: Annotated[bool, Option("--public", help="Write the public study instead.")] = False,
    model: Annotated[str | None, Option(help="Survey a folder with this model instead.")] = None,
) -> None:
    """Write a config.yaml that studies your recordings, or surveys them."""
    config = earmark.init(
        corpus,
        noise=noise,
        rooms=rooms,
        groups=groups,
        annotated=annotated,
        as_clips=as_clips,
        public=public,
        model=model,
    )
    say(f"Wrote {config}. Start the {'survey' if model else 'study'} with: earmark run")


@app.command()
def check(
    corpus: CorpusArgument,
    groups: Groups = None,
    annotated: AllEvents = False,
    as_clips: AsClips = False,
    config: Annotated[str | None, Option(help="Take CORPUS as a name in this config.")] = None,
) -> None:
    """Audit a corpus before anything is trained."""
    audit = earmark.check(
        corpus, groups=groups, annotated=annotated, as_clips=as_clips, config=config
    )
    printing.print_audit(audit)
    sys.stdout.flush()
    raise_all(audit.problems)


@app.command()
def train(
    corpus: Annotated[list[str], Argument(help=f"{CORPUS_HELP} Several train together.")],
    output: Annotated[
        str | None,
        Option("--output", "-o", help="The model file; by default, named after the corpus."),
    ] = None,
    annotated: AllEvents = False,
    as_clips: AsClips = False,
    method: Annotated[str, Option(help="robust, pretrained, sep or asst.")] = "robust",
    finder: Annotated[
        str | None, Option(help="How detect finds events: network (robust's default) or energy.")
    ] = None,
    effort: Annotated[
        float | None, Option(help="Scales the network's training; 1 by default.")
    ] = None,
    noise: NoiseOption = None,
    groups: Groups = None,
    background: BackgroundOption = None,
    rate: Annotated[
        int | None,
        Option(metavar="HZ", help="The rate at which it hears; by default, what its events need."),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds every random draw.")] = 0,
) -> None:
    """Train a model, and estimate how good it is. One clip of a sound is a start."""
    if output is None:
        output = f"{Path(corpus[0]).resolve().stem}.earmark"
        if Path(output).exists():
            raise EarmarkError(f"{output}: it exists. Name it, or another file, with -o.")
    model = earmark.train(
        corpus,
        output,
        method=method,
        finder=finder,
        effort=effort,
        annotated=annotated,
        as_clips=as_clips,
        noise=noise,
        groups=groups,
        background=background,
        model_rate=rate,
        seed=seed,
        progress=True,
    )
    say("\n".join(printing.training_lines(earmark.info(model))))
    say(f"Wrote {output}")


class Style(StrEnum):
    csv = "csv"
    jsonl = "jsonl"
    audacity = "audacity"
    raven = "raven"


def _reader_left(carry_on: bool = False) -> None:
    """A closed pipe ends a filter quietly."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not carry_on:
        sys.exit(128 + signal.SIGPIPE)


@app.command()
def predict(model: ModelArgument, paths: Paths, rate: Rate = 16_000) -> None:
    """Label clips. Prints CSV, with each class's probability."""
    loaded, errors = earmark.Model.load(model), ErrorLog()
    try:
        printing.print_predictions(loaded.classes, predictions(loaded, paths, rate, errors.note))
    except BrokenPipeError:
        _reader_left()
    errors.finish()


@app.command()
def detect(
    model: ModelArgument,
    paths: Paths,
    style: Annotated[Style, Option("--format", help="How to print events.")] = Style.csv,
    threshold: Threshold = None,
    background: BackgroundOption = None,
    merge_gap: MergeGap = None,
    report: Annotated[
        str | None, Option(metavar="PAGE.html", help="Write a page on which to review the events.")
    ] = None,
    clock: Annotated[
        bool, Option("--clock", help="Add the time of day, by the recorder's stamp or live.")
    ] = False,
    start: Annotated[
        str | None,
        Option(help="When the one recording began, as 2027-01-01T23:00. Implies --clock."),
    ] = None,
    clips: Annotated[str | None, Option(help="Save each event as a WAV in this folder.")] = None,
    timelines: Annotated[str | None, Option(help="Draw each recording in this folder.")] = None,
    rate: Rate = 16_000,
    channels: Annotated[int, Option(help="Channels of raw PCM on stdin.")] = 1,
    channel: Annotated[
        int | None, Option(min=1, help="Listen to this channel alone, counting from 1.")
    ] = None,
) -> None:
    """Find events in long recordings or a live stream, which Ctrl-C ends."""
    if style == Style.audacity and (len(paths) > 1 or Path(paths[0]).is_dir()):
        raise EarmarkError("an Audacity label track belongs to one recording. Name a single file.")
    errors, stop, clock = ErrorLog(), Stop(), clock or start is not None
    events = earmark.detect(
        model,
        paths,
        rate=rate,
        channels=channels,
        channel=channel,
        threshold=threshold,
        background=background,
        merge_gap=merge_gap,
        clock=clock,
        start=start,
        report=report,
        clips=clips,
        timelines=timelines,
        on_error=errors.note,
        stop=stop,
    )
    with stop.on_signals(), closing(events):
        try:
            printing.print_events(events, style, clock, channel)
        except BrokenPipeError:
            # The page is still wanted if `head` has seen enough, and Ctrl-C ends our reader too.
            _reader_left(carry_on=bool(report or stop.requested))
            printing.print_events(events, style, clock, channel)
    if stop.cut_short:
        sys.stdout.flush()
        raise typer.Exit(128 + stop.signal)
    errors.finish()


@app.command()
def watch(
    model: ModelArgument,
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="NAME=SOURCE...",
            help="rtsp://..., http://..., alsa:DEVICE, a pipe, - for stdin, or env:VARIABLE.",
        ),
    ] = None,
    notify: Annotated[
        list[str] | None,
        Option(metavar="URL", help="An Apprise URL, or env:VARIABLE. Repeatable."),
    ] = None,
    test: Annotated[bool, Option("--test", help="Send a test notification, and exit.")] = False,
    clips: Annotated[str | None, Option(help="Save each alert's sound in this folder.")] = None,
    clips_limit: Annotated[
        float, Option(metavar="MB", help="Beyond this, the oldest clips are removed.")
    ] = 500,
    threshold: Threshold = None,
    merge_gap: Annotated[float, Option(min=0, help="Seconds of quiet that end a bout.")] = 10,
    rate: Annotated[int, Option(help="Sample rate of raw 16-bit PCM in pipes.")] = 16_000,
    channels: Annotated[int, Option(help="Channels of raw PCM in pipes.")] = 1,
) -> None:
    """Listen to live sources, and alert once as each bout begins. Prints a JSON object a line."""
    if test:
        for service in send_test(model, notify or []):
            say(f"Sent a test to {service}.")
        return
    stop = Stop()
    with stop.on_signals():
        notices = earmark.watch(
            model,
            named_sources(sources or []),
            notify=notify or [],
            clips=clips,
            clips_limit=clips_limit,
            threshold=threshold,
            merge_gap=merge_gap,
            rate=rate,
            channels=channels,
            stop=stop,
        )
        with closing(notices):
            try:
                printing.print_notices(notices, carry_on=bool(notify or clips), stop=stop)
            except BrokenPipeError:
                _reader_left()


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A model, or a CSV of any detector's events.")],
    corpus: CorpusArgument,
    annotated: AllEvents = False,
    as_clips: AsClips = False,
    mistakes: Annotated[
        str | None, Option(help="Write misses and false alarms to this CSV.")
    ] = None,
    merge_gap: MergeGap = None,
    threshold: Threshold = None,
    match: Annotated[
        Literal["iou", "collar", "segment"],
        Option(help="Match by overlap, or as sed_eval's event-based or segment-based scores do."),
    ] = "iou",
) -> None:
    """Score a detector on annotated recordings or labelled clips. Prints CSV."""
    errors = ErrorLog()
    found = earmark.evaluate(
        model,
        corpus,
        annotated=annotated,
        as_clips=as_clips,
        mistakes=mistakes,
        merge_gap=merge_gap,
        threshold=threshold,
        match=match,
        progress=True,
        on_error=errors.note,
    )
    print(as_csv(found.scores.round(4)), end="")
    for warning in found.warnings:
        say(f"Warning: {warning}")
    errors.finish()


@app.command()
def info(model: ModelArgument) -> None:
    """Show a model's classes and thresholds, how it was trained and how it did."""
    printing.print_info(earmark.info(model))


@app.command()
def threshold(
    model: ModelArgument,
    paths: Annotated[list[str], Argument(help="Recordings of the place, free of events.")],
    per_hour: Annotated[float, Option(help="False alarms allowed in an hour.")],
    output: Output,
) -> None:
    """Set a model's thresholds from a budget of false alarms."""
    errors = ErrorLog()
    tuned = earmark.threshold(model, paths, output, per_hour=per_hour, on_error=errors.note)
    printing.print_budget(earmark.info(tuned))
    say(f"Wrote {output}")
    errors.finish()


@app.command()
def adapt(
    model: ModelArgument,
    paths: Annotated[list[str], Argument(help="Unlabelled recordings of the new place.")],
    output: Output,
    corpus: Annotated[
        list[str] | None, Option(help="What trained a robust model. Repeatable.")
    ] = None,
    noise: NoiseOption = None,
    groups: Groups = None,
) -> None:
    """Adapt a model to a new place, unless that would harm it."""
    errors = ErrorLog()
    result = earmark.adapt(
        model,
        paths,
        output,
        corpus=corpus,
        noise=noise,
        groups=groups,
        progress=True,
        on_error=errors.note,
    )
    say(result.message)
    say(f"Wrote {output}" + ("" if result.changed else ", an unchanged copy"))
    errors.finish()


def _print_version(wanted: bool) -> None:
    if wanted:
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
    gc.set_threshold(50_000)  # or loading the libraries is slowed by collecting their objects
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # Or each Python that we start would take a signal.py in this folder for its own.
    os.environ["PYTHONSAFEPATH"] = "1"
    if sys.argv[1:2] in (["predict"], ["detect"], ["evaluate"], ["threshold"], ["watch"]):
        os.environ.update(parallel.ONE_THREAD)  # they use no more, and workers then start sooner
    # Unwinding ends the workers and removes scratch files.
    for stopping in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(stopping) == signal.SIG_DFL:  # not under nohup
            signal.signal(stopping, lambda number, _: sys.exit(128 + number))
    try:
        if sys.argv[1:2] in _NEED_EVERYTHING and not find_spec("snakemake"):
            raise ModuleNotFoundError(name="snakemake")  # now, and not after minutes of work
        app(prog_name="earmark")
    except ModuleNotFoundError as error:
        sys.exit(
            f"earmark: this needs {error.name}, which is not installed. The light install is for "
            "predict, detect and watch. For the rest, run `pip install .` without --no-deps."
        )
    except EarmarkError as error:
        sys.exit(f"earmark: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"earmark: {place}{error.strerror or error}. Fix that, then try again.")
