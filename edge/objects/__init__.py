"""From pictures and their masks to tracks, and the state of the view."""
