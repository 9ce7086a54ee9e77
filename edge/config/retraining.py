"""Parameters that `stcs-ldp` and `cpb` share. Both are trained on a sample of frames."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.config.section import Section

MAX_TRAINING_FRAMES = 1000


class TrainedParameters(Section, frozen=True):
    preset: Literal["default", "paper"] = "default"
    training_frames: Annotated[int, Meta(ge=2, le=MAX_TRAINING_FRAMES)] = 100
    median_size: Literal["auto", 1, 3, 5, 7, 9] = "auto"
    follow_light: bool = True
    retrain: bool = True
    absorb_s: Annotated[float, Meta(ge=1, le=86400)] = 90.0

    def median_size_for(self, height: int, width: int) -> int:
        if self.median_size != "auto":
            return self.median_size
        # A median erases whatever is thinner than half of it, so a small view needs a small one.
        shorter = min(height, width)
        return 3 if shorter < 160 else 5 if shorter < 240 else 7


# Neither paper updates its background or cleans its mask.
AS_PRINTED = {"median_size": 1, "follow_light": False, "retrain": False}
