"""Faults that a user can mend. Each message is one line: the cause, then the remedy."""


class EdgeMotionError(Exception):
    """The job failed."""

    exit_status = 1


class ConfigError(EdgeMotionError, ValueError):
    """A setting, flag or parameter is wrong."""

    exit_status = 2


class SourceError(EdgeMotionError):
    """A camera, stream or file gives no frames."""
