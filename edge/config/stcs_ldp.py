"""Parameters of the `stcs-ldp` detector. The comments give the paper's symbols."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from edge.config.retraining import AS_PRINTED, MAX_TRAINING_FRAMES, TrainedParameters

Percent = Annotated[float, Meta(ge=0, le=100)]


class StcsLdpParameters(TrainedParameters, frozen=True):
    radius: Annotated[int, Meta(ge=1, le=8)] = 1  # R
    pattern_threshold: Annotated[int, Meta(ge=0, le=255)] = 8  # T_d
    intensity_threshold: Annotated[int, Meta(ge=0, le=765)] = 45  # T_int
    similarity_threshold: Percent = 55.0  # T_desc
    window: Literal[3, 5, 7, 9] = 5
    settle_frames: Annotated[int, Meta(ge=1, le=MAX_TRAINING_FRAMES)] = 30  # B
    settle_similarity: Percent = 80.0  # T_desc, while learning

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": AS_PRINTED
        | {"intensity_threshold": 90, "similarity_threshold": 30, "settle_similarity": 30}
    }

    def __post_init__(self) -> None:
        if self.settle_frames > self.training_frames:
            raise ValueError(
                f"settle_frames ({self.settle_frames}) is more than training_frames; lower it"
            )
