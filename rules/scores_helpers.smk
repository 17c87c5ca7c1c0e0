"""Functions for scores.smk."""


def test_features(w, tests):
    return feature_files(w, tested_corpus(w), [version_in(test, "test") for test in tests])


def tests_of(w):
    """Every condition in which any experiment tests one training, alone or in a fusion."""
    return sorted(
        {
            cell.test
            for name, one in study.experiments.items()
            if (one.corpus, one.split.name) == (w.corpus, w.split)
            for cell in plan.designs[name].cells
            if (w.system, w.train) in plan.systems.trainings(cell.system, cell.train)
        }
    )


def fused_scores(w):
    parts = plan.systems.parts(w.system, w.train)
    return [layout.scores.format(**{**w, "system": one, "train": train}) for one, train in parts]


def spreads(w):
    """For each part of a fusion that standardises, the files of its scores' spread."""
    if not plan.systems[w.system].spec["standardise"]:
        return []
    return [
        [f"{part}.csv" for part in parts_in("spreads", w.corpus, w.split, *one)]
        for one in plan.systems.trainings(w.system, w.train)
    ]


def test_places(w):
    return audio_places(tested_corpus(w), filter(None, [Condition.parse(w.test).noise]))


def is_held_out(test):
    noise = Condition.parse(test).noise
    return bool(noise and study.noises[noise].held_out)
