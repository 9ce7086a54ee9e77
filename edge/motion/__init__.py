"""From foreground masks to motion events."""
