"""Parameters of the `fusion` detector."""

from edge.config.section import Section


class FusionParameters(Section, frozen=True):
    pass
