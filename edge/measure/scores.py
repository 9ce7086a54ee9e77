"""CDnet's measures of a mask, and its way of averaging them."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import numpy as np

from edge.picture import Plane

# The labels of a CDnet mask. The last two are not scored.
STATIC, SHADOW, MOVING, OUTSIDE, UNKNOWN = 0, 50, 255, 85, 170
LABELS = (STATIC, SHADOW, MOVING, OUTSIDE, UNKNOWN)

MEASURES = ("recall", "specificity", "fpr", "fnr", "pwc", "precision", "f_measure", "psnr")
# A measure is None where it is undefined, such as the recall of a sequence with nothing in it.
Measures = dict[str, float | None]


class Counts(NamedTuple):
    """Pixels: true and false positives, false and true negatives."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(self, other, strict=True)))

    def measures(self) -> Measures:
        tp, fp, fn, tn = self
        wrong = fp + fn
        values = (
            _ratio(tp, tp + fn),
            _ratio(tn, tn + fp),
            _ratio(fp, fp + tn),
            _ratio(fn, tp + fn),
            _ratio(100 * wrong, sum(self)),
            # Finding nothing scores 0; undefined, it would drop out of the means and raise them.
            0.0 if fn and not tp else _ratio(tp, tp + fp),
            _ratio(2 * tp, 2 * tp + wrong),
            # Each wrong pixel is off by the peak value, which cancels.
            10 * math.log10(sum(self) / wrong) if wrong else None,
        )
        return dict(zip(MEASURES, values, strict=True))


def compare(mask: Plane, truth: Plane) -> Counts:
    moving = truth == MOVING
    still = (truth == STATIC) | (truth == SHADOW)
    found = mask != 0
    tp, fp = int(np.count_nonzero(found & moving)), int(np.count_nonzero(found & still))
    return Counts(tp, fp, int(np.count_nonzero(moving)) - tp, int(np.count_nonzero(still)) - fp)


def mean_of(rows: Iterable[Measures]) -> Measures:
    """Each measure's own mean, so the mean F is not the F of the mean precision and recall."""
    rows = list(rows)
    defined = {key: [v for row in rows if (v := row[key]) is not None] for key in MEASURES}
    return {key: fmean(values) if values else None for key, values in defined.items()}


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
