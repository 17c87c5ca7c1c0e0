import numpy as np
import pytest

from earmark.features.fourier import FoldedFFT

LENGTHS = [1, 2, 5, 27, 250, 1125, 4096, 44_001]  # odd and even numbers of rows and columns


@pytest.mark.parametrize("length", LENGTHS)
def test_gains_act_as_they_do_on_the_plain_spectrum(length):
    rng, fft = np.random.default_rng(length), FoldedFFT(length)
    signal, gains = rng.standard_normal(length, np.float32), rng.random(fft.size // 2 + 1)
    expected = np.fft.irfft(np.fft.rfft(signal.astype(float), fft.size) * gains, fft.size)
    filtered = fft.inverse(fft.forward(signal) * fft.fold(gains))
    assert filtered.dtype == np.float32
    np.testing.assert_allclose(filtered, expected, atol=5e-6)


@pytest.mark.parametrize("length", LENGTHS)
def test_a_product_of_spectra_is_a_convolution(length):
    rng = np.random.default_rng(length)
    signal, response = rng.standard_normal(length), rng.standard_normal(9)
    expected = np.convolve(signal, response)
    fft = FoldedFFT(len(expected))
    wet = fft.inverse(fft.forward(signal) * fft.forward(response))
    np.testing.assert_allclose(wet[: len(expected)], expected, atol=2e-5)
