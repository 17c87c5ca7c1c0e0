"""The site of each recording in a survey."""

import re
from collections.abc import Sequence
from pathlib import Path

from earmark.audio.discovery import first_folder
from earmark.corpus.labels import composed
from earmark.errors import EarmarkError
from earmark.survey.batches import Listed


def sites_of(recordings: Sequence[Listed], folder: Path, pattern: str | None) -> list[str]:
    """What `pattern`, or its first group, finds in each path; without one, the first folder."""
    return [_site(composed(one.path), folder, pattern) for one in recordings]


def _site(path: str, folder: Path, pattern: str | None) -> str:
    if pattern is None:
        return first_folder(path, folder)
    match = re.search(pattern, path)
    if not (site := match and match[min(1, match.re.groups)]):
        raise EarmarkError(
            f"{folder}: the pattern '{pattern}' finds no site in {path}. Correct `sites`, or "
            "rename the recording."
        )
    return site
