"""Parameters of the `stcs-ldp` detector."""

from edge.config.section import Section


class StcsLdpParameters(Section, frozen=True):
    pass
