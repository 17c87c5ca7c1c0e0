from job_support import job

from earmark.corpus.manifest import Manifest
from earmark.report.results import Results
from earmark.report.tables import all_tables, as_latex, as_markdown, flat_table, leading_tables
from earmark.storage.csv_files import write_frame

with job(snakemake) as (settings, output):
    given = snakemake.input
    results = Results(settings.view, dict(given.items()), Manifest.load(given.manifest))
    tables = all_tables(results)
    write_frame(output.csv, flat_table(results))
    output.markdown.write_text("\n".join(map(as_markdown, tables)))
    output.latex.write_text("\n".join(map(as_latex, tables)))
    output.summary.write_text("\n".join(map(as_markdown, leading_tables(results))))
