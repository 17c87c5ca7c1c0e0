import hashlib
import shutil
from concurrent.futures import wait

import made
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from safetensors.numpy import save_file

import earmark
from earmark import parallel
from earmark.features import whisper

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


@pytest.fixture
def batches_sent(monkeypatch):
    """Two cores, whose worker is waited for, so that even a small job is shared."""
    sent, send = [], parallel._Pool._sent

    def waiting(pool, *arguments):
        if not pool._rehearsals:
            send(pool, *arguments)
            wait(pool._rehearsals)
        outcome = send(pool, *arguments)
        sent.extend(filter(None, [outcome]))
        return outcome

    monkeypatch.setattr(parallel._Pool, "_sent", waiting)
    monkeypatch.setattr("earmark.audio.sources._BYTES_TO_SHARE", 0)
    monkeypatch.setenv(parallel.CORES_VARIABLE, "2")
    return sent


@pytest.fixture
def whisper_folder(tmp_path_factory, monkeypatch):
    """Stands in for the published weights, so that no test downloads them."""
    path = tmp_path_factory.mktemp("whisper") / whisper.FILE
    save_file(made.whisper_weights(layers=3), path)
    monkeypatch.setattr(whisper, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setenv(whisper.FOLDER_VARIABLE, str(path.parent))
    return path.parent


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens pages in one profile, offline. None may fail, or ask for anything but itself."""
    context, trouble = browser.new_context(offline=True), []

    def opened(path):
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda one: one.url == path.as_uri() or trouble.append(one.url))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert trouble == []
