"""From tracks to motion events. A rule sees no pixels."""
