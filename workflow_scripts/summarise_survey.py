from pathlib import Path

from job_support import job

from earmark.model.model import Model
from earmark.review.review_page import Page
from earmark.survey.batches import Batches
from earmark.survey.outputs import SurveyOutputs
from earmark.survey.sites import sites_of

with job(snakemake) as (settings, output):
    model = Model.load(settings.model_file).with_threshold(settings.threshold)
    batches, folder = Batches.load(Path(settings.batches)), Path(settings.shown_folder)
    sites = sites_of(batches.recordings, folder, settings.sites)
    SurveyOutputs(model, folder, batches, sites).write(
        output,
        {Path(file).stem: file for file in snakemake.input.candidates},
        settings.verdicts and Path(settings.verdicts),
        Page(Path(snakemake.output.page), snakemake.wildcards.survey, settings.model_name),
        Path(settings.cards),
    )
