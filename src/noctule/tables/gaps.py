"""Converting times in a triggered recording, between gaps restored and gaps left closed."""

from dataclasses import dataclass

import numpy as np

from noctule.audio import Recording
from noctule.audio.triggered import Triggered


@dataclass(frozen=True, slots=True)
class Gaps:
    """The edges of each stretch of sound, in seconds on both clocks."""

    restored_s: list[float]
    closed_s: list[float]

    @classmethod
    def of(cls, recording: Recording) -> Gaps | None:
        if not isinstance(file := recording.storage, Triggered):
            return None
        restored, closed = [0], [0]
        for (start, stop), stored in zip(file.stretches, file.stored_starts, strict=True):
            restored += [start, stop]
            closed += [stored, stored + stop - start]
        restored.append(recording.frames)
        closed.append(closed[-1] + 1)
        rate_hz = recording.sample_rate_hz
        return cls([frame / rate_hz for frame in restored], [frame / rate_hz for frame in closed])

    def close(self, time_s: float) -> float:
        """From true time to time in the stored audio, which is what other programs show."""
        return float(np.interp(time_s, self.restored_s, self.closed_s))

    def restore(self, time_s: float) -> float:
        """From time in the stored audio to true time."""
        return float(np.interp(time_s, self.closed_s, self.restored_s))
