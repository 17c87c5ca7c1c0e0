"""Snakemake's log records, turned into a progress bar and the real cause of a failure."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from earmark.messages import ProgressBar


class JobProgress(logging.Filter):
    """Watches records as a filter, because Snakemake replaces its logger's handlers."""

    def __init__(self, folder: Path, targets: Sequence[str] = (), shown: bool = True) -> None:
        super().__init__()
        self._folder, self._targets = folder, targets
        self._bar = ProgressBar("Jobs", shown=shown)
        self._started = False
        self._job_errors: list[str] = []
        self._other_errors: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._bar.close()

    def filter(self, record: logging.LogRecord) -> bool:
        # A record's details are not a public interface. If they change, only the bar is lost.
        with suppress(LookupError, TypeError, AttributeError):
            self._observe(record)
        return True

    def _observe(self, record: logging.LogRecord) -> None:
        details = vars(record)
        event = str(details.get("event"))
        if event == "run_info":
            self._started = True
            self._bar.update(0, details["stats"]["total"])
        elif event == "progress":
            self._bar.update(details["done"], details["total"])
        elif event == "job_info":
            self._bar.activity = details["rule_name"].replace("_", " ")
        elif event in ("job_error", "group_error"):
            for job in details.get("job_error_info", [details]):
                self._job_errors += self._logged_errors(job["log"])
        elif details.get("exception") == "MissingRuleException":
            self._other_errors += [
                f"'{target}' is no experiment, survey or target. Check its name in the config."
                for target in self._targets
                if target in record.getMessage().split()
            ] or [record.getMessage().strip()]
        elif record.levelno >= logging.ERROR:
            self._other_errors.append(record.getMessage().strip())

    def failure(self) -> str:
        causes = list(dict.fromkeys(self._job_errors or self._other_errors))
        if not self._job_errors and (self._started or not causes):
            causes.append("The run was interrupted or failed. Run it again to carry on.")
        return "\n".join(causes)

    def _logged_errors(self, logs: list[str]) -> list[str]:
        files = (self._folder / log for log in logs[:1])
        texts = (file.read_text(errors="replace").strip() for file in files if file.is_file())
        return [
            text for text in texts if text and not text.splitlines()[-1].startswith("finished in")
        ]
