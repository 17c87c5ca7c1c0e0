"""The report's supporting tables: the audit, achieved conditions and time."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from earmark.corpus.audit import Audit
from earmark.report.tables import Table
from earmark.storage.csv_files import read_csv


def audit_table(corpus: str, found: Audit) -> Table:
    rows = [[str(value) for value in row.values()] for row in found.classes]
    return Table(f"Audit of {corpus}", list(found.classes[0]), rows, [found.contents])


def achieved_table(records: Sequence[Path]) -> Table:
    def span(values: list[float], digits: int) -> str:
        return f"{min(values):.{digits}f} to {max(values):.{digits}f}" if values else ""

    rows = []
    for file in records:
        clips = read_csv(file)
        snrs = [round(float(clip["snr_db"]), 2) + 0.0 for clip in clips if clip["snr_db"] != "inf"]
        rt60s = [float(clip["rt60_s"]) for clip in clips if float(clip["rt60_s"])]
        rows.append(
            [file.parent.name, file.stem.removesuffix(".test"), span(snrs, 2), span(rt60s, 3)]
        )
    return Table(
        "Achieved SNR and RT60", ["Corpus", "Test condition", "SNR (dB)", "RT60 (s)"], rows, [], 2
    )


def time_table(logs: Path) -> Table:
    usage = pd.DataFrame(
        [json.loads(file.read_text()) for file in logs.rglob("[!.]*.json")],
        columns=["rule", "cpu_seconds", "peak_megabytes"],
    )
    stages = usage.groupby("rule").agg(
        jobs=("rule", "size"), seconds=("cpu_seconds", "sum"), peak=("peak_megabytes", "max")
    )
    rows = [
        [stage, str(jobs), f"{seconds:.1f}", f"{peak:.0f}"]
        for stage, jobs, seconds, peak in stages.sort_values("seconds")[::-1].itertuples()
    ]
    note = "From the latest run of every job that has a log in this study's folder."
    return Table(
        "Time per stage", ["Stage", "Jobs", "CPU time (s)", "Peak memory (MB)"], rows, [note]
    )
