"""The study on one self-contained page."""

import base64
import io
import json
from collections import defaultdict
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from earmark.corpus.audit import contents
from earmark.corpus.manifest import Manifest
from earmark.corpus.recordings import load_recordings
from earmark.report import records
from earmark.report.headlines import headlines
from earmark.report.results import CAPTIONS, Results
from earmark.report.tables import claims_table, leading_tables, metric_tables

_MEDIA_BUDGET = 8_500_000  # characters, which keeps the page under 10 MB


@dataclass(frozen=True)
class ExperimentFiles:
    view: dict[str, Any]
    sheets: dict[str, str]
    figures: str
    featured_output: str


@dataclass(frozen=True)
class StudyFiles:
    page: Path  # where the page will be
    experiments: list[ExperimentFiles]
    manifests: dict[str, Path]  # by corpus, as are the next two
    recordings: dict[str, Path]
    examples: dict[str, Path]
    achieved: list[Path]
    provenance: Path
    logs: Path


class _Budget:
    """Admits media, in order of asking, until the page is full."""

    def __init__(self) -> None:
        self._left = _MEDIA_BUDGET

    def admits(self, *encoded: str) -> bool:
        self._left -= sum(map(len, encoded))
        return self._left >= 0


def write_report(files: StudyFiles, page: Path, summary: Path) -> None:
    """Write the page, and the few lines that a run ends with."""
    corpora = {
        name: (Manifest.load(file), load_recordings(files.recordings[name]))
        for name, file in files.manifests.items()
    }
    experiments = [
        Results(own.view, own.sheets, corpora[own.view["corpus"]][0]) for own in files.experiments
    ]
    leads = headlines(experiments, {name: contents(*corpus) for name, corpus in corpora.items()})
    provenance, budget = json.loads(files.provenance.read_text()), _Budget()
    sections, closer_looks = [], defaultdict(list)
    for results, own in zip(experiments, files.experiments, strict=True):
        sections.append(_section(results, Path(own.figures), budget))
        if any(lead.experiment == own.view["name"] for lead in leads):
            table = import_module(results.task.presentation).closer_look(
                results, own.featured_output
            )
            closer_looks[own.view["corpus"]].append(table)
    listening = {
        corpus: [
            one
            for one in json.loads(file.read_text())
            if budget.admits(one["sound"], one["picture"])
        ]
        for corpus, file in files.examples.items()
    }
    template = jinja2.Template(
        Path(__file__).with_suffix(".html.j2").read_text(encoding="utf-8"),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    html = template.render(
        name=provenance["config"]["name"],
        headlines=leads,
        claims=[table for table in map(claims_table, experiments) if table.rows],
        sections=sections,
        listening=listening,
        closer_looks=closer_looks,
        audits=[records.audit_table(name, *corpus) for name, corpus in corpora.items()],
        achieved=records.achieved_table(files.achieved),
        time=records.time_table(files.logs),
        provenance=provenance,
        config=json.dumps(provenance["config"], indent=1, ensure_ascii=False),
    )
    page.write_text(html, encoding="utf-8")
    lines = [line for lead in leads for line in lead.lines()]
    summary.write_text("\n".join([*lines, f"Report: {files.page}", ""]), encoding="utf-8")


def _section(results: Results, folder: Path, budget: _Budget) -> dict[str, Any]:
    figures = []
    for name, caption in json.loads((folder / CAPTIONS).read_text()).items():
        picture = _compact(folder / f"{name}.png")
        figures.append(
            {"name": name, "caption": caption, "picture": picture if budget.admits(picture) else ""}
        )
    tables = [table for table in metric_tables(results) if table != claims_table(results)]
    shown = len(leading_tables(results))
    return {**results.view, "tables": tables[:shown], "more": tables[shown:], "figures": figures}


def _compact(file: Path) -> str:
    """A chart has few colours, and a palette makes it a third of the size."""
    packed = io.BytesIO()
    with Image.open(file) as image:
        image.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(packed, "PNG")
    return base64.b64encode(packed.getvalue()).decode()
