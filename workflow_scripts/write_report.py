from pathlib import Path

from job_support import job

from earmark.report.study_page import ExperimentFiles, StudyFiles, write_report

with job(snakemake) as (settings, output):
    given = snakemake.input
    files = StudyFiles(
        page=Path(snakemake.output.page),
        experiments={
            name: ExperimentFiles(**settings.experiments[name]) for name in settings.order
        },
        diagnoses={Path(file).stem: Path(file) for file in given.diagnoses},
        builds=settings.builds,
        glossary=settings.glossary,
        manifests={Path(file).parent.name: Path(file) for file in given.manifests},
        recordings={Path(file).parent.name: Path(file) for file in given.recordings},
        examples={Path(file).stem: Path(file) for file in given.examples},
        achieved=[Path(file) for file in given.achieved],
        provenance=Path(given.provenance),
        logs=Path(snakemake.log[0]).parent,
        program=settings.program,
    )
    write_report(files, output.page, output.headlines)
