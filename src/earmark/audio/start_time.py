"""When a recording began, as its recorder stamped it. File dates change with copying."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

# Year first and to the second, since any shorter form may as well be a serial number.
_DATE = r"(?P<year>20\d\d)[-_.:/]?(?P<month>\d\d)[-_.:/]?(?P<day>\d\d)"
_TIME = r"(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)[-_.:m]?(?P<second>\d\d)"
_ZONE = r"(?P<zone>Z|[+-]\d\d?(?::?\d\d)?)?"
_WORD_END = r"(?![A-Za-z\d])"
_HALF_DAY = rf"[-_.\s]?[AaPp]\.?[Mm]{_WORD_END}"  # may be a 12-hour clock's, or a site's initials
_IN_NAME = re.compile(
    rf"(?<!\d){_DATE}(?:[-_T$ ]| at )?{_TIME}(?!\d|{_HALF_DAY})(?P<zone>Z{_WORD_END})?"
)
_IN_METADATA = (
    rf"GUANO\|Version:.*?\nTimestamp: *{_DATE}[T ]{_TIME}(?P<fraction>\.\d+)?{_ZONE}",
    rf"Recorded at {_TIME} (?P<day>\d\d)/(?P<month>\d\d)/(?P<year>20\d\d) \((?P<utc>UTC){_ZONE}\)",
    rf"\ARI?F.*?bext.{{324}}{_DATE}{_TIME}",  # Broadcast WAV's origination date and time
)
_METADATA_BYTES = 2**16  # at each end of the file


def recorder_stamp(file: Path) -> datetime | None:
    """From the name, or else from the metadata. It has a time zone only if the stamp gives one."""
    named = set(filter(None, map(_moment, _IN_NAME.finditer(file.name))))
    if len(named) == 1:  # of two, neither is known to be the start
        return named.pop()
    return next(filter(None, map(_moment, _in_metadata(file))), None)


def _in_metadata(file: Path) -> Iterator[re.Match[str]]:
    text = ""
    with suppress(OSError), file.open("rb") as content:  # a bad sector must not end the search
        text = content.read(_METADATA_BYTES).decode("latin-1")
        content.seek(max(len(text), content.seek(0, os.SEEK_END) - _METADATA_BYTES))
        text += content.read(_METADATA_BYTES).decode("latin-1")
    return filter(None, (re.search(pattern, text, re.DOTALL) for pattern in _IN_METADATA))


def _moment(match: re.Match[str]) -> datetime | None:
    parts = match.groupdict()
    text = "{year}-{month}-{day}T{hour}:{minute}:{second}".format_map(parts)
    try:
        moment = datetime.fromisoformat(text + (parts.get("fraction") or ""))
        return moment.replace(tzinfo=_zone(parts.get("zone") or parts.get("utc")))
    except ValueError:  # digits that only looked like a date
        return None


def _zone(text: str | None) -> timezone | None:
    if offset := re.fullmatch(r"([+-])(\d\d?):?(\d\d)?", text or ""):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-shift if offset[1] == "-" else shift)
    return UTC if text else None
