"""Parameters of the `cpb` detector. The comments give the paper's symbols."""

from typing import Annotated, Any, ClassVar

from msgspec import Meta

from edge.config.retraining import AS_PRINTED, TrainedParameters

BlockSide = Annotated[int, Meta(ge=1, le=64)]
Levels = Annotated[float, Meta(ge=0, le=255)]


class CpbParameters(TrainedParameters, frozen=True):
    block_width: BlockSide = 8  # m
    block_height: BlockSide = 8  # n
    supporters: Annotated[int, Meta(ge=1, le=64)] = 8  # K
    deviations: Annotated[float, Meta(gt=0, le=20)] = 3.6  # eta
    vote_share: Annotated[float, Meta(ge=0, lt=1)] = 0.5  # lambda

    hod: bool = True
    spares: Annotated[int, Meta(ge=1, le=32)] = 4
    noise_neighbours: Annotated[int, Meta(ge=5, le=8)] = 8

    colour: bool = True
    luma_floor: Levels = 5.5
    chroma_floor: Levels = 2.5
    spread_supporters: bool = True
    reject_outliers: bool = True
    max_candidates: Annotated[int, Meta(ge=64, le=16384)] = 1536
    refresh_s: Annotated[float, Meta(ge=0, le=86400)] = 600.0

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": AS_PRINTED
        | {
            "supporters": 20,
            "deviations": 2.5,
            "colour": False,
            "luma_floor": 0,
            "chroma_floor": 0,
            "spread_supporters": False,
            "reject_outliers": False,
            "max_candidates": 640 * 480 // 64,
        }
    }
