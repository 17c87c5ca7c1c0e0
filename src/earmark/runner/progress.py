"""Snakemake's log records, turned into a progress bar and the real cause of a failure."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from earmark.console import ProgressBar


class JobProgress(logging.Filter):
    """Watches records as a filter, because Snakemake replaces its logger's handlers."""

    def __init__(self, folder: Path, on_start: Callable[[], None], shown: bool = True) -> None:
        """`on_start` is called once Snakemake has locked the folder, before the first job."""
        super().__init__()
        self._folder, self._on_start = folder, on_start
        self._bar = ProgressBar("Jobs", shown=shown)
        self._interrupted = False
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
            self._on_start()
            self._bar.update(0, details["stats"]["total"])
        elif event == "progress":
            self._bar.update(details["done"], details["total"])
        elif event == "job_info":
            self._bar.activity = details["rule_name"].replace("_", " ")
        elif event in ("job_error", "group_error"):
            for job in details.get("job_error_info", [details]):
                self._job_errors += self._logged_errors(job["log"])
        elif re.search("on user request|^Will exit after", record.getMessage()):
            self._interrupted = True
        elif record.levelno >= logging.ERROR:
            self._other_errors.append(record.getMessage().strip())

    def failure(self) -> str:
        causes = self._job_errors or self._other_errors
        if self._interrupted:
            return "the run was interrupted. Run it again to carry on."
        if not causes:
            return "the run was interrupted or failed. Run it again, with --verbose to see why."
        text = "\n".join(dict.fromkeys(causes))
        if target := re.search(r"No rule to produce (\S+)", text):
            return f"'{target[1]}' is no experiment or target. Check its name in the config."
        return text

    def _logged_errors(self, logs: list[str]) -> list[str]:
        files = (self._folder / log for log in logs[:1])
        texts = (file.read_text(errors="replace").strip() for file in files if file.is_file())
        return [text for text in texts if text and not text.endswith("MB")]
