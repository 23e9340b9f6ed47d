"""Whether a person's pace is more like a reader's, or like that of someone who does not read."""

from dataclasses import dataclass

import numpy as np

from earnest.measures.arrays import Floats

FEWEST_TIMED = 30
CARELESS_SPEED = 2
CARELESS_SPREAD = 2
DEGREES_OF_FREEDOM = 4
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Pace:
    """A person's pace is the median, over items or pages, of log(their time / the sample's median time there).

    Readers' paces follow a t distribution with 4 degrees of freedom, with the sample's median and robust spread.
    Those who do not read are taken to be twice as fast and twice as spread out, since some rush and some are doing
    something else. So haste is strong evidence, great slowness is weak evidence, and one long break is none.

    A time that is not positive is missing. An item or page counts once 30 people have a time for it.
    """

    usual: Floats
    centre: float
    spread: float

    @classmethod
    def fit(cls, times: Floats) -> "Pace | None":
        logs = _logs(times)
        usual = np.where(np.isfinite(logs).sum(0) >= FEWEST_TIMED, _medians(logs.T), np.nan)
        if np.isnan(usual).all():
            return None
        paces = _medians(logs - usual)
        centre = float(np.nanmedian(paces))
        spread = _MAD_TO_SD * float(np.nanmedian(np.abs(paces - centre)))
        return cls(usual, centre, spread) if spread > 1e-9 else None

    def slowness(self, times: Floats) -> Floats:
        return _medians(_logs(times) - self.usual) - self.centre

    def evidence(self, slowness: Floats) -> Floats:
        """The log-likelihood ratio of not reading to reading."""
        careless = _log_density(slowness + np.log(CARELESS_SPEED), CARELESS_SPREAD * self.spread)
        return careless - _log_density(slowness, self.spread)


def _logs(times: Floats) -> Floats:
    return np.log(np.where((times > 0) & np.isfinite(times), times, np.nan))


def _medians(rows: Floats) -> Floats:
    # np.nanmedian is several times slower, and warns of empty rows.
    count = np.isfinite(rows).sum(1, keepdims=True)
    middle: Floats = np.take_along_axis(np.sort(rows), np.hstack([(count - 1) // 2, count // 2]), 1).mean(1)
    return middle


def _log_density(distance: Floats, spread: float) -> Floats:
    density: Floats = -(DEGREES_OF_FREEDOM + 1) / 2 * np.log1p((distance / spread) ** 2 / DEGREES_OF_FREEDOM)
    return density - float(np.log(spread))
