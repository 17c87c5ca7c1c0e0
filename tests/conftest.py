import made
import pytest
from hypothesis import settings

import earmark

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return made.class_folders(tmp_path_factory.mktemp("corpus"), ("whistle", "hum", "knock"), 10)


@pytest.fixture(scope="session")
def model_file(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.earmark"
    earmark.train(corpus, path, finder="energy")  # tests/detection trains the network
    return path
