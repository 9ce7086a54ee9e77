"""Regenerates the figures in docs/performance.md."""
