"""From an experiment's config to its cells and claims."""

from collections.abc import Iterable, Iterator
from itertools import product

from earmark.arrays import SAMPLE_RATE
from earmark.errors import EarmarkError, raise_all, unknown
from earmark.experiment.design import Cell, Claim, Design
from earmark.experiment.metrics import Task, metrics_of, tabled
from earmark.scenes.conditions import AUGMENTED, MATCHED, Condition
from earmark.study.catalogue import Catalogue
from earmark.study.config import ClaimConfig, ExperimentConfig, Study
from earmark.study.inventory import Inventory


def design(
    experiment: ExperimentConfig, study: Study, systems: Catalogue, inventory: Inventory
) -> Design:
    for corpus in filter(None, (experiment.corpus, experiment.split.test_corpus)):
        if corpus not in study.corpora:
            raise EarmarkError(unknown("corpus", corpus, study.corpora))
    target = study.corpora[experiment.corpus].target
    compared = [*systems.named(name) for name in experiment.systems]
    cells = list(
        dict.fromkeys(
            Cell(system, used := systems[system].train or train, used if test == MATCHED else test)
            for system in compared
            for train in experiment.train
            for test in experiment.test
        )
    )
    tests = {cell.test for cell in cells}
    trains = {train for cell in cells for _, train in systems.trainings(cell.system, cell.train)}
    if AUGMENTED in tests or MATCHED in trains:
        raise EarmarkError(f"`{AUGMENTED}` is only for training, and `{MATCHED}` only for testing.")
    for name in sorted((trains | tests) - {AUGMENTED}):
        require_sources(Condition.parse(name), study)
    test_noises = {cell.test: Condition.parse(cell.test).noise for cell in cells}
    noises_used = {cell: systems.training_noises(cell.system, cell.train) for cell in cells}
    _keep_held_out(experiment, study, inventory, noises_used.values(), test_noises.values())

    annotated = inventory.is_annotated(experiment.split.test_corpus or experiment.corpus)
    task: Task = experiment.task or ("events" if annotated or experiment.detection else "clips")
    detects = task == "events"
    in_scenes = detects and not annotated
    if in_scenes and not all(test_noises.values()):
        raise EarmarkError("scenes are clips laid in a noise. Name one in every test condition.")
    if detects and (experiment.split.shots or any(systems[system].stream for system in compared)):
        raise EarmarkError("an experiment on events takes no shots or adapting systems.")
    for system in compared if detects else ():
        systems.require_storable(system, "look for events")
    for system in () if detects else compared:
        if systems[system].rate not in (None, SAMPLE_RATE):
            raise EarmarkError(
                f"{system} has a `rate`, but an experiment on clips hears at {SAMPLE_RATE} Hz. "
                "Look for events with it, or deploy it."
            )
    return Design(
        task=task,
        cells=cells,
        target=target,
        pooled=not experiment.split.shots,
        matched=experiment.test == [MATCHED],
        noisy_tests=[test for test, noise in test_noises.items() if noise],
        seen=[cell for cell in cells if test_noises[cell.test] in noises_used[cell]],
        claims=[*_claims(claim, cells, task, target, systems) for claim in experiment.claims],
        in_scenes=in_scenes,
        sweeps={name: systems.sweeps[name] for name in compared if name in systems.sweeps},
    )


def _keep_held_out(
    experiment: ExperimentConfig,
    study: Study,
    inventory: Inventory,
    noises_used: Iterable[list[str]],
    tested: Iterable[str | None],
) -> None:
    """Training may not use a held-out noise, nor its files under another name."""
    noises = {*names for names in noises_used}
    sources = [("corpora", experiment.corpus), *(("noises", name) for name in noises)]
    trained = {*inventory.files[source] for source in sources}
    for name in sorted({*noises, *filter(None, tested)}):
        shared = sorted(trained.intersection(inventory.files["noises", name]))
        if study.noises[name].held_out and (name in noises or shared):
            raise EarmarkError(
                f"the noise {name} is held out, but training would hear "
                f"{shared[0] if shared else 'it'}. Take it out of one or the other."
            )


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


def _claims(
    claim: ClaimConfig, cells: list[Cell], task: Task, target: str | None, systems: Catalogue
) -> Iterator[Claim]:
    metric = claim.metric or tabled(task, target)[0]
    valid = [name for name, one in metrics_of(task, target).items() if not one.is_detail]
    if metric not in valid:
        raise EarmarkError(
            f"the claim '{claim.claim}' uses {metric}, but this experiment has only "
            f"{', '.join(valid)}. Choose one of those, or give the corpus a target."
        )
    rivals = [*_each_variant(rival, systems) for rival in claim.than]
    for favourite, rival in product(_each_variant(claim.better, systems), rivals):
        if favourite == rival and rival not in claim.than:  # one variant against the rest
            continue
        better, worse = _select(favourite, cells), _select(rival, cells)
        shared = [test for test in better if test in worse]
        tests = claim.test or shared
        if not tests or set(tests) - set(shared):
            raise EarmarkError(
                f"the claim '{claim.claim}' names a condition that {favourite} and {rival} "
                "are not both tested in. Add it to the experiment's `test`."
            )
        pairs = [(better[test], worse[test]) for test in tests]
        yield Claim(claim.claim, favourite, rival, metric, pairs)


def _each_variant(selector: str, systems: Catalogue) -> list[str]:
    system, at, train = selector.partition("@")
    return [f"{one}{at}{train}" for one in systems.named(system)]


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
