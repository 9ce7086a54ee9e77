"""Parameters of the `cpb` detector."""

from edge.config.section import Section


class CpbParameters(Section, frozen=True):
    pass
