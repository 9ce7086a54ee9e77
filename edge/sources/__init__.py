"""Cameras, streams, files and image folders, as timestamped frames."""
