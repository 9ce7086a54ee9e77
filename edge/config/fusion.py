"""Parameters of the `fusion` detector. docs/detectors/fusion.md explains them."""

from typing import Annotated

from msgspec import Meta

from edge.config.section import Section


class FusionParameters(Section, frozen=True):
    min_deviation: Annotated[float, Meta(ge=2, le=64)] = 6.75
    adapt_s: Annotated[float, Meta(ge=0.5, le=30)] = 5.0
    absorb_s: Annotated[float, Meta(ge=1, le=1800)] = 120.0
