"""The study on one self-contained page."""

import io
import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from earmark.corpus.annotations import AnnotatedRecording, load_recordings
from earmark.corpus.audit import audit
from earmark.corpus.manifest import Manifest
from earmark.drawing.media import data_uri
from earmark.experiment.metrics import METRICS
from earmark.messages import counted
from earmark.report import appendix, clip_report, event_report, tables
from earmark.report.headlines import Headline, headline, outcome, selection_warnings
from earmark.report.results import CAPTIONS, Results

_MEDIA_BUDGET = 8_500_000  # characters, which keeps the page under 10 MB


@dataclass(frozen=True)
class ExperimentFiles:
    view: dict[str, Any]
    result_tables: dict[str, str]
    figures: str
    trained_on: str  # a corpus


@dataclass(frozen=True)
class StudyFiles:
    page: Path  # where the page will be
    experiments: dict[str, ExperimentFiles]  # in the config's order
    diagnoses: dict[str, Path]  # of the experiments that lead to a recommendation
    builds: dict[str, list[dict[str, str]]]  # for the same experiments
    glossary: dict[str, str]
    manifests: dict[str, Path]  # by corpus, as are the next two
    recordings: dict[str, Path]
    examples: dict[str, Path]
    achieved: list[Path]
    provenance: Path
    logs: Path
    program: str  # a shell's words that start this earmark, whatever is on the PATH


class _Budget:
    """Admits media, in order of asking, while there is room."""

    def __init__(self) -> None:
        self._left, self.refused = _MEDIA_BUDGET, 0

    def admits(self, *encoded: str) -> bool:
        if (size := sum(map(len, encoded))) > self._left:
            self.refused += 1
            return False
        self._left -= size
        return True

    def snippets(self, offered: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [one for one in offered if self.admits(one["sound"], one["picture"])]


def write_report(files: StudyFiles, page: Path, summary: Path) -> None:
    """Write the page, and the few lines that a run ends with."""
    manifests = {name: Manifest.load(file) for name, file in files.manifests.items()}
    recordings = {name: load_recordings(file) for name, file in files.recordings.items()}
    audits = {name: audit(manifest, recordings[name]) for name, manifest in manifests.items()}
    experiments = {
        name: Results(own.view, own.result_tables, manifests[own.view["corpus"]])
        for name, own in files.experiments.items()
    }
    audit_warnings = {
        name: _audit_warnings(manifest, recordings[name]) for name, manifest in manifests.items()
    }
    leads = {name: _headline(files, experiments[name], audit_warnings) for name in files.diagnoses}
    budget = _Budget()
    figures = {name: _figures(Path(own.figures), budget) for name, own in files.experiments.items()}
    answers = [
        _answer(lead, experiments[name], files.diagnoses[name], figures[name], budget)
        for name, lead in leads.items()
    ]
    sections = [_section(results, figures[name]) for name, results in experiments.items()]
    examples_by_corpus = {
        corpus: budget.snippets(json.loads(file.read_text()))
        for corpus, file in files.examples.items()
    }
    provenance = json.loads(files.provenance.read_text())
    synthetic = {results.view.synthetic for results in experiments.values()}
    systems = (cell.system for results in experiments.values() for cell in results.design.cells)
    metrics = (METRICS[name] for results in experiments.values() for name in results.metrics)
    html = _template().render(
        name=provenance["config"]["name"],
        banner=synthetic.pop() if len(synthetic) == 1 else "",
        go_there=shlex.join(["cd", str(Path.cwd())]),
        answers=answers,
        sections=sections,
        tally=_tally(sections),
        glossary={name: files.glossary[name] for name in systems},
        meanings={metric.label: metric.meaning for metric in metrics if metric.meaning},
        examples_by_corpus=examples_by_corpus,
        left_out=budget.refused,
        audits={name: (found, appendix.audit_table(name, found)) for name, found in audits.items()},
        achieved=appendix.achieved_table(files.achieved),
        time=appendix.time_table(files.logs),
        provenance=provenance,
        config=json.dumps(provenance["config"], indent=1, ensure_ascii=False),
    )
    page.write_text(html)
    lines = [*lead.lines() for lead in leads.values()]
    summary.write_text("\n".join([*lines, f"Report: {files.page}", ""]))


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(
        Path(__file__).with_suffix(".html.j2").read_text(),
        {"counted": counted, "PUBLISHED": tables.PUBLISHED},
    )


def _audit_warnings(manifest: Manifest, recordings: Sequence[AnnotatedRecording]) -> list[str]:
    """The audit's warnings, but for clipping, which flatters no result."""
    unclipped = Manifest([replace(clip, clipped=0.0) for clip in manifest.clips])
    return audit(unclipped, recordings).warnings


def _headline(
    files: StudyFiles, results: Results, audit_warnings: Mapping[str, list[str]]
) -> Headline:
    name, tested = results.view.name, results.view.corpus
    warnings = list(audit_warnings[tested])
    if (trained := files.experiments[name].trained_on) != tested:
        warnings += [f"In {trained}, which trained it: {one}" for one in audit_warnings[trained]]
    builds = [
        one | {"command": f"{files.program} {one['arguments']}"} for one in files.builds[name]
    ]
    return headline(results, builds, warnings)


def _answer(
    lead: Headline, results: Results, file: Path, figures: dict[str, Any], budget: _Budget
) -> dict[str, Any]:
    """Takes the figures that it shows out of `figures`."""
    diagnosis = json.loads(file.read_text())
    shown = event_report if results.design.runs_detectors else clip_report
    overview, diagnostic = shown.OVERVIEW, shown.DIAGNOSTIC
    return {
        "lead": lead,
        "view": results.view,
        "finding": diagnosis["finding"],
        "overview": {overview: figures.pop(overview)} if overview in figures else {},
        "figures": {name: figures.pop(name) for name in diagnostic if name in figures},
        "sounds": {name: one for name, one in diagnosis["sounds"].items() if budget.admits(one)},
        "mistakes": {title: budget.snippets(own) for title, own in diagnosis["mistakes"].items()},
        "tables": diagnosis["tables"],
    }


def _section(results: Results, figures: dict[str, Any]) -> dict[str, Any]:
    leading = tables.leading_tables(results)
    return {
        "view": results.view,
        "outcome": outcome(results),
        "warnings": [*selection_warnings(results), *results.data_caveats],
        "claims": tables.checked_claims(results),
        "tables": leading,
        "more": [table for table in tables.all_tables(results) if table not in leading],
        "figures": figures,
    }


def _tally(sections: Sequence[dict[str, Any]]) -> tables.Table:
    """Each paper's comparisons by their verdicts, and those that fail only somewhere."""
    papers: dict[str, Counter[str]] = defaultdict(Counter)
    for section in sections:
        for claim in section["claims"]:
            counts = papers[section["view"].paper or "This study's own"]
            counts[claim.verdict] += 1
            counts["partly"] += bool(claim.crossover) and claim.verdict != "fails"
    kinds = {"holds": "Hold", "undecided": "Undecided", "fails": "Fail"}
    kinds["partly"] = "Fail only in some conditions"
    rows = [[paper, *(str(counts[kind]) for kind in kinds)] for paper, counts in papers.items()]
    note = "The last column counts comparisons that are among the first two on average."
    return tables.Table("Claims", ["Of", *kinds.values()], rows, [note, tables.GAINS])


def _figures(folder: Path, budget: _Budget) -> dict[str, Any]:
    figures = {}
    for name, caption in json.loads((folder / CAPTIONS).read_text()).items():
        with Image.open(folder / f"{name}.png") as image:
            picture, (width, height) = _compact(image), image.size
        figures[name] = {
            "caption": caption,
            "width": width,
            "height": height,
            "picture": picture * budget.admits(picture),
        }
    return figures


def _compact(image: Image.Image) -> str:
    """A chart has few colours, and a palette makes it a third of the size."""
    packed, reduced = io.BytesIO(), image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # Its white comes out a little grey, which would show against the page.
    reduced.putpalette([255 if level > 250 else level for level in reduced.getpalette() or ()])
    reduced.save(packed, "PNG")
    return data_uri("image/png", packed)
