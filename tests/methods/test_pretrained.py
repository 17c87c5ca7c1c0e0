"""The pretrained encoder: where its weights come from, and that a model needs none but its own."""

import os

import huggingface_hub
import made
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.detection.network import verifier
from earmark.errors import EarmarkError
from earmark.features import whisper
from earmark.features.embedding import embed
from earmark.features.whisper import FILE, FOLDER_VARIABLE, Encoder, published_encoder

RANDOM = Encoder(
    {name.removeprefix("model.encoder."): one for name, one in made.whisper_weights().items()}
    | {"bank": np.random.default_rng(0).random((201, 80))}
)


def test_a_model_needs_no_weights_but_its_own(corpus, whisper_folder, tmp_path, monkeypatch):
    path, sound = tmp_path / "model.earmark", made.take("whistle", 50)
    model = earmark.train(corpus, path, method="pretrained", finder="energy")
    expected, features = earmark.predict(model, [sound]), model.features(sound - sound.mean())
    assert expected[0].label == "whistle"
    assert features.shape == (1, 666 + 2 * 64)

    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "gone"))
    assert earmark.predict(path, [sound]) == expected
    second_stage = verifier.describer(earmark.Model.load(path))
    np.testing.assert_allclose(second_stage(sound), features, atol=1e-4)


def test_a_fold_model_leaves_the_encoder_to_the_download(corpus, whisper_folder, tmp_path):
    whole, lean, sound = tmp_path / "whole", tmp_path / "lean", made.take("whistle", 50)
    model = earmark.train(corpus, whole, method="pretrained", finder="energy")
    model.save(lean, standalone=False)
    weights = sum(array.nbytes for array in published_encoder().weights.values())
    assert lean.stat().st_size < whole.stat().st_size - weights
    assert earmark.predict(lean, [sound]) == earmark.predict(whole, [sound])


@given(st.sampled_from([1, 399, 400, 481, 160_000, 160_160, 330_000]), st.sampled_from([0, 1]))
def test_any_length_gives_one_finite_vector(length, gain):
    signal = gain * np.random.default_rng(length).normal(0, 0.05, length).astype(np.float32)
    vector = embed(signal, RANDOM)
    assert vector.shape == (2 * 64,)
    assert np.isfinite(vector).all()


def test_an_event_counts_wherever_it_lies_in_a_long_clip():
    first, last, other = (
        embed(made.scene(25, [(at, made.take(kind, 50))], 0.001), RANDOM)
        for at, kind in ((2, "whistle"), (23, "whistle"), (2, "hum"))
    )
    assert np.linalg.norm(first - last) < 0.5 * np.linalg.norm(first - other)


def test_other_weights_and_missing_ones_are_refused_by_name(whisper_folder, tmp_path, monkeypatch):
    with (whisper_folder / FILE).open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"x")
    with pytest.raises(EarmarkError, match=f"{FILE}: it is damaged"):
        published_encoder()
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(EarmarkError, match=f"{FILE}: No such file.*{FOLDER_VARIABLE}"):
        published_encoder()


def test_offline_it_says_what_to_do(corpus, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setenv(FOLDER_VARIABLE, "")
    with pytest.raises(EarmarkError, match=f"could not be downloaded.*{FOLDER_VARIABLE}"):
        earmark.train(corpus, method="pretrained")


@pytest.mark.skipif("EARMARK_TEST_WHISPER" not in os.environ, reason="downloads the model")
def test_the_encoder_agrees_with_transformers():
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    signal, ours = made.scene(3, [(1, made.take("whistle", 50))], 0.01), published_encoder()
    log_mel = WhisperFeatureExtractor()(signal, sampling_rate=made.RATE, padding="longest")
    log_mel = torch.tensor(np.array(log_mel["input_features"]))
    np.testing.assert_allclose(ours.log_mel(signal).T, log_mel[0], atol=1e-3)

    theirs = WhisperModel.from_pretrained(whisper.REPOSITORY).encoder
    positions = theirs.config.max_source_positions = log_mel.shape[-1] // 2
    theirs.embed_positions = torch.nn.Embedding.from_pretrained(
        theirs.embed_positions.weight[:positions]
    )
    with torch.no_grad():
        expected = theirs(log_mel, output_hidden_states=True).hidden_states[1:]
    found = list(ours.states(ours.log_mel(signal)))
    assert len(found) == whisper.LAYERS
    for state, other in zip(found, expected, strict=False):
        assert np.linalg.norm(state - other[0].numpy()) < 0.005 * np.linalg.norm(state)
