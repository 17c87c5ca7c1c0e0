"""From an experiment's config to its cells and claims."""

from collections.abc import Iterator

from earmark.errors import EarmarkError, raise_all, unknown
from earmark.evaluation.design import Cell, Claim, Design, headline_metric
from earmark.scenes.names import AUGMENTED, Condition
from earmark.study import config
from earmark.study.catalogue import Catalogue
from earmark.study.config import MATCHED, Experiment, Study


def design(experiment: Experiment, study: Study, systems: Catalogue) -> Design:
    for corpus in filter(None, (experiment.corpus, experiment.split.test_corpus)):
        if corpus not in study.corpora:
            raise EarmarkError(unknown("corpus", corpus, study.corpora))
    target = study.corpora[experiment.corpus].target
    cells = list(
        dict.fromkeys(
            Cell(system, used := systems[system].train or train, used if test == MATCHED else test)
            for system in experiment.systems
            for train in experiment.train
            for test in experiment.test
        )
    )
    if any(cell.test == AUGMENTED or cell.train == MATCHED for cell in cells):
        raise EarmarkError(f"`{AUGMENTED}` is only for training, and `{MATCHED}` only for testing.")
    for name in sorted({name for cell in cells for name in (cell.train, cell.test)} - {AUGMENTED}):
        require_sources(Condition.parse(name), study)
    test_noises = {cell.test: Condition.parse(cell.test).noise for cell in cells}
    if experiment.detection and not (
        target
        and all(test_noises.values())
        and not (experiment.claims or experiment.split.shots)
        and not any(systems[system].stream for system in experiment.systems)
    ):
        raise EarmarkError(
            "detection needs a corpus with a target and a noise in every test condition. "
            "It takes no claims, shots or adapting systems."
        )
    return Design(
        cells=cells,
        target=target,
        pooled=not experiment.split.shots,
        matched=experiment.test == [MATCHED],
        noisy_tests=[test for test, noise in test_noises.items() if noise],
        seen=[cell for cell in cells if test_noises[cell.test] in noises_in(cell.train, study)],
        claims=[one for claim in experiment.claims for one in _claims(claim, cells, target)],
    )


def noises_in(train: str, study: Study) -> list[str]:
    if train == AUGMENTED:
        return sorted(study.augmentation.noises)
    return [noise] if (noise := Condition.parse(train).noise) else []


def require_sources(condition: Condition, study: Study) -> None:
    needs = (
        ("noise", condition.noise, study.noises),
        ("room", condition.measured_room, study.rooms),
    )
    raise_all(
        [
            f"{condition.name}: {unknown(kind, name, known)} Define it under `{kind}s`."
            for kind, name, known in needs
            if name and name not in known
        ]
    )


def _claims(claim: config.Claim, cells: list[Cell], target: str | None) -> Iterator[Claim]:
    metric = claim.metric or headline_metric(target)
    if not target and metric in ("eer", "min_dcf"):
        raise EarmarkError(f"the claim '{claim.claim}' uses {metric}. Give the corpus a target.")
    for rival in claim.than:
        better, worse = _select(claim.better, cells), _select(rival, cells)
        shared = [test for test in better if test in worse]
        tests = claim.test or shared
        if not tests or set(tests) - set(shared):
            raise EarmarkError(
                f"the claim '{claim.claim}' names a condition that {claim.better} and {rival} "
                "are not both tested in. Add it to the experiment's `test`."
            )
        pairs = [(better[test], worse[test]) for test in tests]
        yield Claim(claim.claim, claim.better, rival, metric, pairs)


def _select(selector: str, cells: list[Cell]) -> dict[str, Cell]:
    """The cells of `system` or `system@training_condition`, by test condition."""
    system, _, train = selector.partition("@")
    train = train if train in ("", AUGMENTED) else Condition.parse(train).name
    chosen = [cell for cell in cells if cell.system == system and train in ("", cell.train)]
    if not chosen:
        valid = {name for cell in cells for name in (cell.system, f"{cell.system}@{cell.train}")}
        raise EarmarkError(f"claims: {unknown('system', selector, valid)}")
    if len({cell.test for cell in chosen}) < len(chosen):
        raise EarmarkError(
            f"claims: {system} has several trainings. Name one: {system}@{chosen[0].train}."
        )
    return {cell.test: cell for cell in chosen}
