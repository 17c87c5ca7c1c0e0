import numpy as np
import pytest

from earmark.arrays import SAMPLE_RATE
from earmark.features.focus import without_hum


@pytest.mark.parametrize("hertz", [20, 50, 120, 270])
@pytest.mark.parametrize("higher_hertz", [400, 1000, 5000])
def test_hum_is_turned_down_as_soon_as_it_is_louder_than_the_rest(hertz, higher_hertz):
    phases = 2 * np.pi * np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    hum, rest = np.sin(np.outer([hertz, higher_hertz], phases)).astype(np.float32)
    fainter, louder = 0.95 * hum + rest, 1.05 * hum + rest
    assert without_hum(fainter) is fainter
    assert without_hum(louder).var() < louder.var()
