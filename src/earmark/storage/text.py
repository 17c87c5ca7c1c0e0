"""Users' text files."""

import io
from pathlib import Path

from earmark.errors import EarmarkError

SAVE_AS_UTF8 = 'Save it as UTF-8 (in a spreadsheet, choose "CSV UTF-8").'


def read_text(path: Path, most_megabytes: int, remedy: str) -> str:
    """The text, with every line ending in LF. No more than the limit is ever read."""
    limit = most_megabytes * 10**6
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise EarmarkError(f"{path}: it may be {most_megabytes} MB at most. {remedy}")
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise EarmarkError(f"{path}: it is not UTF-8 text. {SAVE_AS_UTF8}") from None
    except OSError as error:
        raise EarmarkError(f"{path}: {error.strerror}. Correct the path.") from None
