"""The long-running service: the one owner of threads, signals, start-up and shutdown order."""
