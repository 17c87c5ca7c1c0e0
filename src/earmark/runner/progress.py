"""Snakemake's log records, turned into a progress bar and the real cause of a failure."""

import logging
import re
from pathlib import Path
from types import TracebackType
from typing import Self

from earmark.console import Bar


class JobProgress(logging.Filter):
    """Watches records as a filter, because Snakemake replaces its logger's handlers."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._bar = Bar("Jobs")
        self._interrupted = False
        self._job_errors: list[str] = []
        self._other_errors: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._bar.close()

    def filter(self, record: logging.LogRecord) -> bool:
        details = vars(record)
        event = str(details.get("event"))
        if event == "run_info":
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
        return True

    def failure(self) -> str:
        causes = self._job_errors or self._other_errors
        if self._interrupted or not causes:
            return "the run was interrupted. Run it again to carry on."
        text = "\n".join(dict.fromkeys(causes))
        if target := re.search(r"No rule to produce (\S+)", text):
            return f"'{target[1]}' is no experiment or target. Check its name in the config."
        return text

    def _logged_errors(self, logs: list[str]) -> list[str]:
        files = (self._folder / log for log in logs[:1])
        texts = (file.read_text(errors="replace").strip() for file in files if file.is_file())
        return [text for text in texts if text and not text.endswith("MB")]
