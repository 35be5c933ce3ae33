"""A model's input: a recording on disk or an array in memory."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noctule.errors import NoctuleError


class Sound(Protocol):
    @property
    def sample_rate_hz(self) -> int: ...
    @property
    def frames(self) -> int: ...
    @property
    def channels(self) -> int: ...
    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Samples shaped (frames, channels), as int16 or float32."""


@dataclass(frozen=True, slots=True)
class ArraySound:
    samples: NDArray[Any]
    sample_rate_hz: int

    @classmethod
    def of(cls, samples: ArrayLike, sample_rate_hz: int) -> ArraySound:
        """Take samples shaped (frames,) or (frames, channels), of any number type."""
        array = np.asarray(samples)
        if array.ndim == 1:
            array = array[:, None]
        if array.ndim != 2 or not 1 <= array.shape[1] <= 64:
            raise NoctuleError(
                f"The samples are shaped {array.shape}. Give (frames,) or (frames, channels), "
                "with at most 64 channels; an array with channels first needs .T"
            )
        if array.dtype != np.int16:
            array = array.astype(np.float32, copy=False)
            if not np.isfinite(array).all():
                raise NoctuleError("The samples hold NaN or infinity. Replace those with zero.")
            peak = np.abs(array).max(initial=0)
            # At far scales, power would leave the range of float32. Any other is left as it is,
            # since BAT hears a sound's level against the zeros that pad it.
            if not 2**-15 < peak <= 2**15:
                array = np.ldexp(array, -np.frexp(peak)[1])
        return cls(array, int(sample_rate_hz))

    @property
    def frames(self) -> int:
        return self.samples.shape[0]

    @property
    def channels(self) -> int:
        return self.samples.shape[1]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        return self.samples[start:stop]
