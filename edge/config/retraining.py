"""Parameters that `stcs-ldp` and `cpb` share. Both are trained on a sample, and never updated."""

from typing import Annotated, Literal

from msgspec import Meta

from edge.config.section import Section

MAX_TRAINING_FRAMES = 1000


class TrainedParameters(Section, frozen=True):
    preset: Literal["default", "paper"] = "default"
    training_frames: Annotated[int, Meta(ge=2, le=MAX_TRAINING_FRAMES)] = 100
    median_size: Literal["auto", 1, 3, 5, 7, 9] = "auto"
    retrain: bool = True
    absorb_s: Annotated[float, Meta(ge=1, le=86400)] = 90.0


# Neither paper updates its background or cleans its mask.
AS_PRINTED = {"median_size": 1, "retrain": False}
