"""Error analysis of an experiment's best system, as each task hands it to the page."""

from dataclasses import dataclass, field

from earmark.report.formats import Table
from earmark.report.snippets import Snippet

MISTAKES_PER_KIND = 4


@dataclass(frozen=True)
class Diagnosis:
    finding: str  # a sentence or two
    mistakes: dict[str, list[Snippet]]  # under their headings
    tables: list[Table] = field(default_factory=list)
    sounds: dict[str, str] = field(default_factory=dict)  # of figures, by their names
