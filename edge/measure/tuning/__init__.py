"""`edge-motion tune`: settings from clips that should fire and clips that should not."""
