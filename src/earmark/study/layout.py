"""Where the workflow and a study's files lie. Each pattern's fields are wildcards of the rules."""

from pathlib import Path

from earmark.scenes.conditions import CLEAN

RESERVED_NAMES = ("deploy", "listen", "logs", "work")  # folders beside the experiments' own
RESULT_TABLES = ("metrics", "details", "ranking", "differences", "cost", "cells")
TRAINING = "{corpus}/{split}/{system}/{train}"

_PACKAGE = Path(__file__).parents[1]
_PACKAGED = _PACKAGE / "workflow"

WORKFLOW = _PACKAGED if (_PACKAGED / "Snakefile").is_file() else _PACKAGE.parents[1]
DEMO = WORKFLOW / "config.yaml"


class Layout:
    """Files are named for what they hold, not for who asked, so experiments share them."""

    def __init__(self, study: str) -> None:
        self.root = root = f"results/{study}"
        self.work = work = f"{root}/work"
        self.logs = f"{root}/logs"
        self.stamp = f".snakemake/earmark/{study}"
        self.digests = f"{self.stamp}.digests/{{section}}/{{source}}.json"

        self.fetched = f"{work}/fetched/{{section}}/{{source}}"
        self.weights = f"{work}/fetched/weights"
        self.synthetic = f"{work}/synthetic/{{corpus}}"
        self.manifest = f"{work}/corpora/{{corpus}}/manifest.csv"
        self.recordings = f"{work}/corpora/{{corpus}}/events.csv"
        self.signals = f"{work}/corpora/{{corpus}}/audio.npy"
        self.noise = f"{work}/noises/{{noise}}.npy"
        self.room = f"{work}/rooms/{{room}}.{{side}}.npz"
        self.features = f"{work}/features/{{corpus}}/{{front_end}}/{{version}}.npy"
        self.achieved = f"{work}/achieved/{{corpus}}/{{version}}.csv"
        self.scores = f"{work}/scores/{TRAINING}/{{test}}.csv"
        self.detections = f"{work}/detections/{TRAINING}/{{test}}{{scenes}}.csv"
        self.examples = f"{work}/examples/{{corpus}}.json"
        self.diagnosis = f"{work}/diagnoses/{{experiment}}.json"
        self.batches = f"{work}/surveys/{{survey}}/batches.json"
        self.candidates = f"{work}/surveys/{{survey}}/{{batch}}.jsonl"
        self.cards = f"{work}/surveys/{{survey}}/cards.json"

        self.listen = f"{root}/listen/{{corpus}}/{{condition}}"
        self.deployed = f"{root}/deploy/{{corpus}}/{{system}}.earmark"
        self.provenance = f"{root}/provenance.json"
        self.page = f"{root}/report.html"
        self.headlines = f"{root}/headlines.txt"

    def models(self, folder: str) -> str:
        """One job's part of the fold models in `folder`."""
        return f"{self.work}/{folder}/{TRAINING}/{{part}}of{{parts}}"

    def of_experiment(self, name: str) -> str:
        return f"{self.root}/{{experiment}}/{name}"

    def of_survey(self, name: str) -> str:
        return f"{self.root}/{{survey}}/{name}"

    def result_tables(self) -> dict[str, str]:
        return {name: self.of_experiment(f"{name}.csv") for name in RESULT_TABLES}

    def log(self, job: str) -> str:
        return f"{self.logs}/{job}.log"


def version_in(condition: str, side: str) -> str:
    """The version of a corpus that one side of a split uses. Clean audio serves both."""
    return CLEAN if condition == CLEAN else f"{condition}.{side}"


def default_config(folder: Path) -> Path:
    """The folder's own study, or else the demo."""
    own = (folder / name for name in ("config.yaml", "config.yml"))
    # A link whose target has gone is a study that is missing, not a wish for the demo.
    return next((file for file in own if file.exists() or file.is_symlink()), DEMO)
