"""The periods and distances from the wound in which the walk is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellabc.tracks.pairs import Pairs

Span = tuple[float, float] | None
ALL = "all"
ROUND_NUMBERS = np.outer(10.0 ** np.arange(-3, 7), [1, 1.5, 2, 2.5, 4, 5, 7.5]).ravel()


@dataclass(frozen=True)
class Window:
    """Spans that include their start but not their end; None is no limit."""

    period_h: Span = None
    distance_um: Span = None

    @property
    def labels(self) -> dict[str, str]:
        spans = {"period": (self.period_h, "h"), "window": (self.distance_um, "µm")}
        return {
            name: f"{span[0]:g}–{span[1]:g} {unit}" if span else ALL for name, (span, unit) in spans.items()
        }

    def holds(self, time: np.ndarray, distance: np.ndarray) -> np.ndarray:
        inside = np.ones(len(time), bool)
        for span, values in ((self.period_h, time), (self.distance_um, distance)):
            if span:
                inside &= (span[0] <= values) & (values < span[1])
        return inside

    def select(self, pairs: Pairs) -> Pairs:
        """The pairs whose pivot lies inside. That is settled before the second step, so it cannot bias it."""
        return pairs[self.holds(pairs.time, pairs.distance)] if self.period_h or self.distance_um else pairs


def list_windows(
    periods: Sequence[Sequence[float]], distances: Sequence[Sequence[float]]
) -> tuple[Window, ...]:
    """Everything at once, then each period as a whole and by distance."""
    times: list[Span] = [(start, end) for start, end in periods] or [None]
    spans: list[Span] = [None, *((near, far) for near, far in distances)]
    return tuple(dict.fromkeys([Window(), *(Window(period, span) for period in times for span in spans)]))


def covering(reaches: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """About seven windows with round ends, each overlapping the last by half, over the films' distances."""
    if not reaches:
        return []
    near, far = min(near for near, _ in reaches), max(far for _, far in reaches)
    stride = float(ROUND_NUMBERS[np.abs(np.log(ROUND_NUMBERS / max((far - near) / 8, 1e-3))).argmin()])
    first, last = int(near // stride), round(far / stride)
    return [(start * stride, (start + 2) * stride) for start in range(first, max(last - 1, first + 1))]
