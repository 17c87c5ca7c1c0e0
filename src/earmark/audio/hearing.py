"""The rate at which a model hears.

Audio is resampled to that rate and then treated as if it were at SAMPLE_RATE, like a tape played
slowly. Only times on their way in or out are converted.
"""

from dataclasses import dataclass

from earmark.arrays import SAMPLE_RATE
from earmark.errors import EarmarkError


@dataclass(frozen=True)
class Hearing:
    rate: int = SAMPLE_RATE
    lowest: int = 0  # the least rate of a recording that holds the model's band

    @property
    def slowdown(self) -> float:
        """Heard seconds in each true one."""
        return self.rate / SAMPLE_RATE

    @property
    def decimals(self) -> int:
        """Of a time in seconds, that tell one frame from the next."""
        return 3 if self.slowdown <= 1 else 4 if self.slowdown <= 10 else 5

    def require(self, rate: int) -> None:
        if rate < self.lowest:
            raise EarmarkError(
                f"its sample rate, {rate} Hz, is too low for a model that hears at {self.rate} Hz. "
                f"Record at {self.lowest} Hz or more, or train with a lower --rate."
            )


SPEECH_BAND = Hearing()
